//! Replies that Amazon or another server gives, and MinIO does not. A scripted server on loopback gives them here.

use std::collections::BTreeMap;
use std::sync::Mutex;

use itertools::Itertools;

use super::rows::alert;
use super::store::Store;
use crate::models::server::{Request, Response, Server};
use crate::workspace::Run;

fn refusal(status: u16, code: &str) -> Response {
    Response::Raw(status, "", format!("<Error><Code>{code}</Code><Message>No.</Message></Error>"))
}

fn reply(body: &str) -> Response {
    Response::Raw(200, "", body.to_owned())
}

/// A bucket that lists one key on each page. `quirk` sees each request first, and may change or answer it.
fn bucket(quirk: impl Fn(&mut Request) -> Option<Response> + Send + Sync + 'static) -> (Store, Server) {
    let objects = Mutex::new(BTreeMap::<String, String>::new());
    let server = Server::start(move |request| {
        let mut request = request.clone();
        quirk(&mut request).unwrap_or_else(|| serve(&request, &mut objects.lock().unwrap()))
    });
    (Store::served_at(server.url.clone()), server)
}

fn serve(request: &Request, objects: &mut BTreeMap<String, String>) -> Response {
    let route = percent_encoding::percent_decode_str(&request.route).decode_utf8_lossy();
    let (path, query) = route.split_once('?').unwrap_or((&route, ""));
    let parameter = |name| query.split('&').find_map(|pair| pair.strip_prefix(name)).unwrap_or_default();
    let key = path.splitn(3, '/').nth(2).unwrap_or_default();
    let tag = objects.get(key).map(|text| blake3::hash(text.as_bytes()).to_string());
    let header = |name| request.headers.get(name).map(|value| value.trim_matches('"'));
    match (request.method.as_str(), tag.as_deref()) {
        ("GET", _) if key.is_empty() => {
            let (prefix, last) = (parameter("prefix="), parameter("continuation-token="));
            let next = objects.keys().find(|key| key.starts_with(prefix) && key.as_str() > last);
            let page = next.map(|key| {
                let more = format!(
                    "<IsTruncated>true</IsTruncated><NextContinuationToken>{key}</NextContinuationToken>"
                );
                format!("{more}<Contents><Key>{key}</Key><Size>1</Size></Contents>")
            });
            reply(&format!("<ListBucketResult>{}</ListBucketResult>", page.unwrap_or_default()))
        }
        ("PUT", tag)
            if header("if-none-match").and(tag).is_some()
                || header("if-match").is_some_and(|it| Some(it) != tag) =>
        {
            refusal(412, "PreconditionFailed")
        }
        ("PUT", _) => {
            objects.insert(key.to_owned(), request.text.clone());
            reply("")
        }
        (_, None) => refusal(404, "NoSuchKey"),
        ("DELETE", _) => reply(&objects.remove(key).map(|_| String::new()).unwrap_or_default()),
        (_, Some(tag)) => Response::Raw(200, format!("etag: \"{tag}\"").leak(), objects[key].clone()),
    }
}

/// Adds to one object twice, makes another, and reads all three rows back.
#[track_caller]
fn assert_keeps_rows(store: &Store) {
    store.ingest(&[alert("shop", "f"), alert("wiki", "f")]);
    store.ingest(&[alert("shop", "g")]);
    assert_eq!(store.rows("").len(), 3);
}

fn try_ingest(store: &Store) -> Run {
    store.write("rows.jsonl", &[alert("shop", "f")]);
    store.run("memory ingest rows.jsonl")
}

#[test]
fn a_conflict_a_throttle_and_a_broken_body_are_each_tried_again() {
    let seen = Mutex::new(Vec::new());
    let (store, _server) = bucket(move |request| {
        let (mut seen, name) = (seen.lock().unwrap(), (request.method.clone(), request.route.clone()));
        seen.push(name.clone());
        match (name.0.as_str(), seen.iter().filter(|other| **other == name).count()) {
            _ if !name.1.contains("index.jsonl") => None,
            ("GET", 1) => Some(Response::Drop),
            ("PUT", 1) => Some(refusal(409, "ConditionalRequestConflict")),
            ("PUT", 2) => Some(refusal(429, "TooManyRequests")),
            ("PUT", 3) => Some(refusal(503, "SlowDown")),
            ("PUT", 5) => Some(refusal(404, "NoSuchKey")),
            _ => None,
        }
    });
    assert_keeps_rows(&store);
    store.run("memory verify").exits(0).says("3 rows in 3 deliveries");
}

#[test]
fn a_server_that_takes_an_entity_tag_only_without_quotes_will_do() {
    let is_quoted =
        |request: &Request| request.headers.get("if-match").is_some_and(|tag| tag.starts_with('"'));
    assert_keeps_rows(
        &bucket(move |request| is_quoted(request).then(|| refusal(412, "PreconditionFailed"))).0,
    );
}

#[test]
fn a_server_that_ignores_either_condition_is_refused() {
    for header in ["if-match", "if-none-match"] {
        let (store, _server) = bucket(move |request| request.headers.remove(header).and(None));
        try_ingest(&store).exits(2).says("ignores conditional writes");
        assert!(store.rows("").is_empty());
    }
}

#[test]
fn a_server_with_no_conditions_serves_as_a_shared_cache_but_not_as_a_store() {
    let is_conditional = |request: &Request| request.headers.keys().any(|name| name.starts_with("if-"));
    let (store, server) =
        bucket(move |request| is_conditional(request).then(|| refusal(501, "NotImplemented")));
    try_ingest(&store).exits(2).says("lacks conditional writes");
    store.run("doctor --remote-cache s3://team/cache").says("s3://team/cache/ can be read and written");
    assert!(
        server
            .take()
            .iter()
            .any(|it| it.method == "PUT" && it.route.contains("catalogs") && !is_conditional(it))
    );
}

#[test]
fn each_refusal_names_its_own_remedy() {
    for (status, code, remedy) in [
        (400, "ExpiredToken", "renew the AWS_* keys"),
        (403, "AccessDenied", "s3:ListBucket"),
        (403, "RequestTimeTooSkewed", "clock"),
        (301, "PermanentRedirect", "set S3_REGION=eu-west-2"),
        (400, "AuthorizationHeaderMalformed", "set S3_REGION=eu-west-2"),
    ] {
        let region = if remedy.contains("REGION") { "eu-west-2" } else { "us-east-1" };
        let body = format!("<Error><Code>{code}</Code></Error>");
        let (store, _server) = bucket(move |_| {
            Some(Response::Raw(status, format!("x-amz-bucket-region: {region}").leak(), body.clone()))
        });
        store.run("memory rows").exits(2).says(code).says(remedy);
        store.workspace.targets("a: {outputs: [out], inputs: [loop.yaml], run: touch out}");
        store.run("build --remote-cache s3://team/cache").exits(0).says(remedy);
    }
}

#[test]
fn a_session_token_goes_only_with_the_keys_that_it_came_with() {
    let (mut store, server) = bucket(|_| None);
    store
        .workspace
        .write(".env", "AWS_ACCESS_KEY_ID=old\nAWS_SECRET_ACCESS_KEY=old\nAWS_SESSION_TOKEN=theirs\n");
    let token = |store: &Store| {
        store.rows("");
        server.take().remove(0).headers.remove("x-amz-security-token")
    };
    assert_eq!(token(&store), None);
    store.variables.retain(|(name, _)| !name.contains("ACCESS_KEY"));
    assert_eq!(token(&store).unwrap(), "theirs");
}

#[test]
fn a_proxy_carries_only_what_is_encrypted() {
    let ((mut store, server), proxy) = (bucket(|_| None), Server::start(|_| refusal(403, "")));
    store.variables.extend(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, proxy.url.clone())));
    assert!(store.rows("").is_empty() && proxy.calls() == 0);
    store.variables.push(("S3_ENDPOINT", server.url.replace("http:", "https:")));
    store.run("memory rows").exits(2);
    let asked = proxy.take().into_iter().map(|it| format!("{} http://{}", it.method, it.route)).unique();
    assert_eq!(asked.collect_vec(), [format!("CONNECT {}", server.url)]);
}

#[test]
fn a_new_lifecycle_rule_keeps_the_size_under_which_objects_stay() {
    const SIZE: &str = "x-amz-transition-default-minimum-object-size";
    let rules = || {
        Response::Raw(
            200,
            format!("{SIZE}: varies_by_storage_class").leak(),
            "<LifecycleConfiguration/>".into(),
        )
    };
    let (mut store, server) = bucket(move |request| request.route.contains("?lifecycle").then(rules));
    store.url += "?expire_runs=7";
    try_ingest(&store).exits(0);
    let put = server.take().into_iter().find(|it| it.method == "PUT" && it.route.contains("?lifecycle"));
    assert_eq!(put.unwrap().headers[SIZE], "varies_by_storage_class");
}

#[test]
fn a_prefix_that_leaves_no_room_for_keys_is_refused_before_any_request() {
    let (mut store, server) = bucket(|_| None);
    store.url = format!("s3://team/{}", "p".repeat(240));
    try_ingest(&store).exits(2).says("more than 240 bytes");
    assert_eq!(server.calls(), 0);
    store.url.pop();
    assert_keeps_rows(&store);
}
