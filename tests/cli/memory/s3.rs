//! What is particular to the S3 store. `curl` makes the buckets, and checks what the server holds.

use itertools::Itertools;
use serde_json::json;

use super::cases::{MARSHAL, add_case, promising};
use super::rows::{alert, noisy, parse, with};
use super::store::Store;
use crate::workspace::Run;

const KEY: &str = "dummykey";
const SECRET: &str = "dummysecret";
const SHOP: &str = "team/repos/example.org__acme__shop/1111.jsonl";

/// `curl` and the binary both get their keys from here, and never from the machine.
fn endpoint() -> String {
    let endpoint = std::env::var("OUSAST_TEST_S3").expect("OUSAST_TEST_S3 names a server");
    let port = endpoint.strip_prefix("http://127.0.0.1:").and_then(|port| port.parse::<u16>().ok());
    assert!(port.is_some(), "OUSAST_TEST_S3 must be http://127.0.0.1:PORT");
    endpoint
}

impl Store {
    /// In a new bucket that keeps versions and can lock them.
    pub fn bucket() -> Self {
        let store = Self::served_at(endpoint());
        store.request("", &["-X", "PUT", "-H", "x-amz-bucket-object-lock-enabled: true"]).exits(0);
        store
    }

    pub fn served_at(endpoint: String) -> Self {
        let mut store = Self::files();
        store.url = format!("s3://{}/team", store.bucket_name());
        store.variables = vec![
            ("S3_ENDPOINT", endpoint),
            ("AWS_ACCESS_KEY_ID", KEY.into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET.into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
        ];
        store
    }

    fn bucket_name(&self) -> String {
        format!("test-{:.16}", blake3::hash(self.workspace.home.as_str().as_bytes()).to_hex().as_str())
    }

    fn request(&self, path: &str, arguments: &[&str]) -> Run {
        let (url, user) =
            (format!("{}/{}/{path}", endpoint(), self.bucket_name()), format!("{KEY}:{SECRET}"));
        let signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"];
        self.curl(&[&signing[..], &["--user", &user, &url], arguments].concat())
    }
}

#[test]
#[cfg_attr(not(s3_server), ignore = "OUSAST_TEST_S3 names no server")]
fn objects_carry_tags_and_metadata() {
    let store = Store::bucket();
    store.ingest(&noisy());
    store.ingest(&[with(alert("shop", "h"), &json!({"family": "path", "run": "second (é)"}))]);
    let tags = store.request(&format!("{SHOP}?tagging="), &[]).exits(0).stdout;
    let headers = store.request(SHOP, &["--head"]).exits(0).stdout.to_lowercase();
    for (name, value) in [
        ("repo", "example.org/acme/shop"),
        ("pin", "1111"),
        ("kind", "alert verdict"),
        ("family", "path sql"),
        ("run", "second ___"),
        ("population", "development"),
        ("split", "train"),
    ] {
        assert!(tags.contains(&format!("<Key>{name}</Key><Value>{value}</Value>")), "{name} in {tags}");
        assert!(headers.contains(&format!("x-amz-meta-{name}: {value}\r\n")), "{name} in {headers}");
    }
}

#[test]
#[cfg_attr(not(s3_server), ignore = "OUSAST_TEST_S3 names no server")]
fn select_is_used_where_the_server_has_it_and_its_absence_is_noted_once() {
    let mut store = Store::bucket();
    store.ingest(&noisy());
    let notices = |store: &Store| {
        store.run("memory rows --kind alert").exits(0).stderr.matches("filtered here").count()
    };
    let lacks_select = std::env::var_os("OUSAST_TEST_S3_LACKS_SELECT").is_some();
    assert_eq!(notices(&store), usize::from(lacks_select));

    // A row that the server has parsed comes back without the spaces that it was stored with.
    let key = SHOP.strip_prefix("team/").unwrap();
    store.put(key, &store.get(key).unwrap().replace("\"kind\":", "\"kind\":  "));
    assert_eq!(store.run("memory rows --kind alert").stdout.contains("\"kind\":  "), lacks_select);
    store.url += "?select=off";
    assert_eq!(notices(&store), 1);
    store.run("memory rows --kind alert").says("\"kind\":  ");
}

#[test]
#[cfg_attr(not(s3_server), ignore = "OUSAST_TEST_S3 names no server")]
fn the_lifecycle_rule_expires_runs_and_leaves_other_rules_alone() {
    let mut store = Store::bucket();
    let url = store.url.clone();
    for (number, suffix) in ["-b?expire_runs=7", "?expire_runs=14", "?expire_runs=30"].into_iter().enumerate()
    {
        store.url = format!("{url}{suffix}");
        store.ingest(&[alert("shop", &format!("f{number}"))]);
    }
    let rules = store.request("?lifecycle=", &[]).exits(0).stdout;
    let rules = rules.split("<Rule>").skip(1).collect_vec();
    assert_eq!(rules.len(), 2);
    for (prefix, days) in [("team-b/runs/", 7), ("team/runs/", 30)] {
        let parts = [format!("<Prefix>{prefix}</Prefix>"), format!("<Days>{days}</Days>")];
        assert!(rules.iter().any(|rule| parts.iter().all(|part| rule.contains(part))), "{rules:?}");
    }
}

#[test]
#[cfg_attr(not(s3_server), ignore = "OUSAST_TEST_S3 names no server")]
fn a_locked_proposal_cannot_be_deleted_and_its_rows_outlive_an_overwrite() {
    let mut store = Store::bucket();
    store.ingest(&noisy());
    store.url += "?lock_proposals=1";
    let key = format!("proposals/{}.json", store.propose()[0]["id"].as_str().unwrap());
    let headers = store.request(&format!("team/{key}"), &["--head"]).exits(0).stdout;
    let mut headers = headers.lines().filter_map(|line| line.split_once(": "));
    let (_, version) = headers.find(|(name, _)| name.eq_ignore_ascii_case("x-amz-version-id")).unwrap();
    assert_ne!(store.request(&format!("team/{key}?versionId={version}"), &["-X", "DELETE"]).code, Some(0));

    let cited = parse(&store.get(&key).unwrap())[0]["evidence"][0].clone();
    let [id, key, version] = ["id", "key", "version"].map(|field| cited[field].as_str().unwrap());
    store.put(key, "\n");
    store.request(&format!("team/{key}?versionId={version}"), &[]).exits(0).says(id);
}

#[test]
#[cfg_attr(not(s3_server), ignore = "OUSAST_TEST_S3 names no server")]
fn a_missing_bucket_and_wrong_or_absent_keys_each_name_the_remedy() {
    let mut store = Store::bucket();
    let url = std::mem::replace(&mut store.url, "s3://no-such-bucket".into());
    store.run("memory rows").exits(2).says("create the bucket");
    store.url = url;
    store.variables.push(("AWS_SECRET_ACCESS_KEY", "hunter2".into()));
    assert!(!store.run("memory rows").exits(2).says("check the AWS_* keys").stderr.contains("hunter2"));
    store.variables.push(("AWS_SECRET_ACCESS_KEY", String::new()));
    store.run("memory rows").exits(2).says("set AWS_ACCESS_KEY_ID");
    store.workspace.write(".env", format!("AWS_SECRET_ACCESS_KEY={SECRET}\n"));
    store.run("memory rows").exits(0);
}

#[test]
#[cfg_attr(not(s3_server), ignore = "OUSAST_TEST_S3 names no server")]
fn the_whole_loop_delivers_to_a_bucket_and_its_second_build_writes_nothing() {
    let mut store = Store::bucket();
    store.workspace = promising();
    add_case(&store.workspace, "wiki", "holdout", Some(502), &[MARSHAL], &[]);
    store.run("build").exits(0).says("accepted");
    let index = store.get("index.jsonl");
    assert_eq!(store.run("build --json").exits(0).ran(), [] as [&str; 0]);
    assert_eq!(store.get("index.jsonl"), index);
    store.run("memory verify").exits(0).says("4 deliveries, 2 facts objects, 1 proposals, 0 faults");
}
