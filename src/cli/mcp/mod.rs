//! `ousast mcp`: serves the [`tools`] over the Model Context Protocol, on standard input and output.

mod tools;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::tools::Folder;
use super::flags::EngineFlags;
use super::surroundings::INTERRUPT;
use crate::error::{Context, Exit, Result};

/// How soon a signal is noticed.
const HEARTBEAT: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    engine: EngineFlags,
}

struct Server(Arc<Folder>);

impl Args {
    pub fn run(self) -> Result<Exit> {
        let server = Server(Folder::here(self.engine)?.into());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
        let runtime = runtime.or_failed(|| "cannot start the server")?;
        let serve = async {
            let service = server.serve(rmcp::transport::stdio()).await.or_input(|| "no client connected")?;
            service.waiting().await.map(|_| Exit::Done).or_failed(|| "the server stopped")
        };
        let interrupted = async {
            while !INTERRUPT.load(Relaxed) {
                tokio::time::sleep(HEARTBEAT).await;
            }
        };
        let exit = runtime.block_on(async {
            tokio::select! { exit = serve => exit, () = interrupted => Ok(Exit::Interrupted) }
        });
        // A call that is still at work has nobody to answer, and keeps what it has finished.
        INTERRUPT.store(true, Relaxed);
        runtime.shutdown_timeout(HEARTBEAT * 3);
        exit
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("ousast", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let describe = |tool: &tools::Tool| {
            let (description, schema) = tool.describe();
            let hints =
                ToolAnnotations::new().read_only(tool.is_read_only).destructive(false).open_world(false);
            Tool::new(tool.name, description, schema).with_annotations(hints)
        };
        Ok(ListToolsResult::with_all_items(tools::ALL.iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None);
        let tool = tools::ALL.iter().find(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let (folder, arguments) = (self.0.clone(), request.arguments.unwrap_or_default());
        let called = tokio::task::spawn_blocking(move || (tool.call)(arguments.into(), &folder)).await;
        let result = match called.map_err(|error| ErrorData::internal_error(error.to_string(), None))? {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.with_remedy())]),
        };
        Ok(result.into())
    }
}
