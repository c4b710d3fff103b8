//! Naming and reaching a server: URLs, keys, TLS, headers and instances.

use super::servers::{Process, free_port, program};
use super::*;

const COPY: &str = "copy: {inputs: [in], outputs: [out], run: cp in out}";

fn copy() -> Workspace {
    project(COPY, &[("in", "text")])
}

#[test]
fn a_bad_url_is_refused_and_not_repeated() {
    let workspace = copy();
    for (flags, cause) in [
        ("--remote-cache https://hidden@127.0.0.1", "of no known kind"),
        ("--remote-cache s3://", "names no bucket"),
        ("--remote-cache s3://user:hidden@bucket", "holds credentials"),
        ("--remote-cache s3://bucket", "there are no keys for the shared cache"),
        ("--executor s3://bucket", "of no known kind"),
        ("--executor grpc://user:hidden@127.0.0.1", "OUSAST_EXECUTOR_HEADERS"),
        ("--executor grpc://127.0.0.1:hidden", "bad host or port"),
        ("--executor grpc://", "bad host or port"),
        ("--executor grpc://127.0.0.1:1/a/blobs", "the protocol forbids"),
    ] {
        let run = workspace.run(&format!("build {flags}")).exits(2).says(cause);
        assert!(!run.stderr.contains("hidden") && !workspace.exists("out"), "{}", run.stderr);
    }
}

#[test]
fn an_executor_that_cannot_be_reached_is_an_error_and_a_cache_is_not() {
    // It holds the port, and hangs up on every caller.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (workspace, url) = (copy(), format!("grpc://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let run =
        commands().run(&format!("build --keep-going --executor {url}")).exits(2).says("1 failed, 6 skipped");
    assert_eq!(run.stderr.matches(&format!("cannot reach {url}")).count(), 1);
    workspace.run(&format!("doctor --remote-cache {url}")).exits(2).says("fault  shared cache: cannot reach");
    let run = workspace.build(&format!("--remote-cache {url}")).says("went on without the shared cache");
    assert_eq!(run.ran(), ["copy"]);
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn doctor_tries_the_bucket_with_its_keys() {
    let server = Server::start(Kind::Minio);
    let mut machine = Machine::sharing(copy(), &server);
    machine.run("doctor").exits(0).says("s3://team/cache/ can be read and written");
    machine.variables.push(("AWS_SECRET_ACCESS_KEY", "mistaken".into()));
    machine.run("doctor").exits(2).says("check the AWS_* keys");
    assert_eq!(machine.build("").says("SignatureDoesNotMatch").ran(), ["copy"]);
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_server_behind_tls_takes_a_certificate_a_header_and_an_instance() {
    let server = Server::start_with(Kind::Buildbox, &["--local-server-instance=team/main"]);
    let (place, port) = (Workspace::default(), free_port());
    let (new, openssl) = ("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes", program("openssl"));
    place.sh(&format!(
        "{openssl} {new} -subj /CN=authority -keyout ca.key -out ca.pem
        {openssl} {new} -subj /CN=holder -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \\
          -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
    ));
    let folders =
        ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map(|name| format!("{name}_temp_path temp;"));
    let configuration = format!(
        r#"daemon off; master_process off; user root; pid pid; events {{}}
        http {{ {} access_log off; server {{
            listen 127.0.0.1:{port} ssl; http2 on; client_max_body_size 0;
            ssl_certificate cert.pem; ssl_certificate_key key.pem; ssl_client_certificate ca.pem; ssl_verify_client on;
            location / {{
                if ($http_authorization != "Bearer token") {{ return 401; }}
                grpc_pass 127.0.0.1:{};
        }} }} }}"#,
        folders.concat(),
        server.port
    );
    place.write("nginx.conf", configuration);
    let mut nginx = place.program(program("nginx"));
    nginx.args(["-e", "stderr", "-p", place.root.as_str(), "-c", "nginx.conf"]);
    let _nginx = Process::start(nginx, &place, port);

    let build = |flag: &str, instance: &str, left_out: &str| {
        let (workspace, prefix) = (commands(), format!("OUSAST_{}", flag.to_uppercase().replace('-', "_")));
        let files = [("CA", "ca.pem"), ("CERT", "cert.pem"), ("KEY", "key.pem")];
        let settings = files.map(|(name, file)| (name, place.path(file).into_string()));
        let settings = settings.into_iter().chain([("HEADERS", "Authorization: Bearer token".into())]);
        let lines = settings
            .filter(|it| it.0 != left_out)
            .map(|(name, value)| format!("{prefix}_{name}='{value}'\r\n"));
        workspace.write(".env", lines.collect::<String>());
        workspace.run(&format!("build --json --{flag} grpcs://127.0.0.1:{port}/{instance}"))
    };
    assert_eq!(build("executor", "team/main", "").exits(0).at("remote").len(), NODES);
    build("remote-cache", "team/main", "").exits(0).has_no_note();
    assert_eq!(build("remote-cache", "team/main", "").exits(0).at("shared-cache").len(), NODES);
    build("executor", "team/main", "HEADERS")
        .exits(2)
        .says("401 Unauthorized")
        .says("OUSAST_EXECUTOR_HEADERS");
    build("remote-cache", "team/main", "CA").exits(0).says("went on without").says("certificate");
    build("remote-cache", "team/other", "").exits(0).says("went on without");
}

#[test]
#[cfg_attr(not(servers), ignore = "OUSAST_TEST_SERVERS names no folder")]
fn a_server_with_other_digests_is_refused() {
    let server = Server::start_with(Kind::Buildbox, &["--digest-function=SHA512"]);
    Machine::executing(copy(), &server).run("build").exits(2).says("does not offer SHA-256 digests");
}
