//! A model server on loopback that speaks both protocols, and replies as a test's script says.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use serde_json::{Value, json};

pub const PROVIDERS: [&str; 2] = ["openai", "anthropic"];

/// What every reply says that it used: 1,000 tokens in, of which 400 were cached, and 100 out.
pub const USAGE: [u64; 3] = [1000, 400, 100];

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub route: String,
    pub headers: BTreeMap<String, String>,
    pub text: String,
    /// The text, if it is JSON.
    pub body: Value,
    /// How many came before it.
    pub number: usize,
}

pub enum Response {
    Say(String),
    /// A reply that stopped at `max_tokens`.
    Cut(String),
    /// A status with perhaps a header, and a body.
    Raw(u16, &'static str, String),
    /// Nothing, until the client gives up.
    Stall,
    /// Half of a body, and then the connection ends.
    Drop,
}

type Script = Arc<dyn Fn(&Request) -> Response + Send + Sync>;

pub struct Server {
    pub url: String,
    state: Arc<Mutex<(Script, Vec<Request>)>>,
}

impl Server {
    pub fn start(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url, state: Arc::new(Mutex::new((Arc::new(script), Vec::new()))) };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || serve(&stream, &state));
            }
        });
        server
    }

    pub fn follow(&self, script: impl Fn(&Request) -> Response + Send + Sync + 'static) {
        self.state.lock().unwrap().0 = Arc::new(script);
    }

    pub fn calls(&self) -> usize {
        self.state.lock().unwrap().1.len()
    }

    /// The requests since this was last asked.
    pub fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().1)
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<(Script, Vec<Request>)>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, _> =
        headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let (method, route) = head.first()?.split(' ').map(str::to_owned).next_tuple()?;
    let (text, body) =
        (String::from_utf8_lossy(&body).into(), serde_json::from_slice(&body).unwrap_or_default());
    let (script, request) = {
        let (script, requests) = &mut *state.lock().unwrap();
        requests.push(Request { method, route, headers, text, body, number: requests.len() });
        (script.clone(), requests.last()?.clone())
    };
    let (status, header, body, missing) = match script(&request) {
        Response::Say(text) => (200, "", request.completion(&text, false), 0),
        Response::Cut(text) => (200, "", request.completion(&text, true), 0),
        Response::Raw(status, header, body) => (status, header, body, 0),
        Response::Drop => (200, "", "{\"choices\": [".to_owned(), 100),
        Response::Stall => return reader.read(&mut [0]).ok().map(drop),
    };
    let (length, end) = (body.len() + missing, if header.is_empty() { "" } else { "\r\n" });
    let head =
        format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n{header}{end}");
    stream.write_all(format!("{head}\r\n{body}").as_bytes()).ok()
}

impl Request {
    fn completion(&self, text: &str, is_cut: bool) -> String {
        let [input, cached, output] = USAGE;
        let body = match self.route.as_str() {
            "/v1/chat/completions" => json!({
                "choices": [{"message": {"content": text}, "finish_reason": if is_cut { "length" } else { "stop" }}],
                "usage": {
                    "prompt_tokens": input, "completion_tokens": output,
                    "prompt_tokens_details": {"cached_tokens": cached},
                },
            }),
            "/v1/messages" => json!({
                "content": [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": text}],
                "stop_reason": if is_cut { "max_tokens" } else { "end_turn" },
                "usage": {"input_tokens": input - cached, "cache_read_input_tokens": cached, "output_tokens": output},
            }),
            other => panic!("no such route: {other}"),
        };
        body.to_string()
    }

    /// The user's and the model's, in turn.
    pub fn turns(&self) -> Vec<&str> {
        let messages = self.body["messages"].as_array().unwrap().iter().filter(|it| it["role"] != "system");
        messages.map(|it| it["content"].as_str().or(it["content"][0]["text"].as_str()).unwrap()).collect()
    }

    pub fn pass(&self) -> char {
        let questions = [("on origin", 'a'), ("on defence", 'b'), ("to break a tie", 'c')];
        questions.into_iter().find(|(words, _)| self.turns()[0].contains(words)).map_or('-', |(_, pass)| pass)
    }

    /// A true citation of each candidate's operation, in order.
    pub fn operations(&self) -> Vec<Value> {
        let opening = self.turns()[0];
        let cite = |line: &str| {
            let (path, line) = line.strip_prefix("- ")?.strip_suffix(" THE OPERATION")?.rsplit_once(':')?;
            let file = opening.split_once(&format!("# {path}\n"))?.1;
            let quote = file.lines().find_map(|text| text.strip_prefix(&format!("{line}|")))?;
            Some(json!({"path": path, "line": line.parse::<u32>().ok()?, "quote": quote}))
        };
        opening.lines().filter_map(cite).collect()
    }

    /// An answer on each candidate. `judge` gives its `weakness` from its citation, which it may change.
    pub fn rule(&self, judge: impl Fn(&mut Value) -> Value) -> String {
        let ruling = |(mut citation, number): (Value, usize)| {
            let weakness = judge(&mut citation);
            json!({"candidate": number, "citations": [citation], "reason": "So it seems.", "weakness": weakness})
        };
        json!({"answer": Vec::from_iter(self.operations().into_iter().zip(1..).map(ruling)), "look": null})
            .to_string()
    }

    pub fn say(&self, weakness: bool) -> Response {
        Response::Say(self.rule(|_| weakness.into()))
    }
}

pub fn look(looks: Value) -> Response {
    Response::Say(json!({"answer": null, "look": looks}).to_string())
}
