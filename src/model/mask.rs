//! Hides the secrets in code before a model sees it. Every line keeps its number.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::source::decode;
use crate::text::pattern;

pub const MASK: &str = "[masked]";

/// A name under which a secret is kept.
const NAME: &str = "(?i:pass(?:word|wd|phrase)|pwd|_pass|secret|token|credentials?|(?:api|access|private|signing|\
                    encryption|auth|license|master|secret)[_-]?key|(?-i:_KEY))(?i:[_-]?(?:base|value|hex))?";

/// In each, the first group is the secret.
static SECRETS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let literal = |quote: char| format!(r#"(?:[bru@]?{quote}([^\s"'`][^{quote}\n]{{2,}}){quote})"#);
    let literal = ['"', '\'', '`'].map(literal).join("|");
    let patterns = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:[^\-\n]|\n|-\w){32,}?)-----END",
        r"\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
        r"\b((?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|hf_|pypi-)[\w-]{20,})",
        r#"://[^\s/:@"']*:([^\s/@"']+)@"#,
        r"\b(?:Bearer|Basic) ([\w.+/=~-]{16,})",
        &format!(r"<[\w.]*{NAME}>([^<\n]+)</"),
        // As in `password = "…"`, `"token": "…"`, `secret: str = "…"` and `define("DB_PASSWORD", "…")`.
        &format!(r#"{NAME}(?:["'\]]* *(?::=|=>|(?:: *\w+ *| string +)?={{1,3}}|:)|["'],|\() *(?:{literal})"#),
        // As in Gradle's `storePassword "…"`.
        &format!(r"(?m)^[ \t]*\w*{NAME} +(?:{literal})"),
    ];
    let ascii = |pattern: &str| pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[[:word:]]");
    patterns.iter().map(|source| pattern(&ascii(source))).collect()
});

/// In a file of settings a value needs no quotes, and may go on after a backslash.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(?m)^[ \t#!;]*\S*?(?:{NAME}|\.key)[ \t]*[=:][ \t]*(\S(?:.*\\\n)*.*)"))
});

/// What stands where a secret would, and is a flow that the model has to see.
static COMPUTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:[$#]?\{.*\}|\$[A-Za-z_]+(?:\[.*\]|->\w+)*|%(?:\(\w+\))?[sv]|[+.].*[+.])$")
});

pub fn mask(code: &str) -> String {
    SECRETS.iter().fold(code.to_owned(), |code, pattern| pattern.replace_all(&code, hide).into_owned())
}

/// As [`mask`], for the whole of a file.
pub fn mask_file(path: &str, bytes: &[u8]) -> String {
    let text = mask(&decode(bytes));
    if path.ends_with(".properties") || path.ends_with(".cfg") {
        SETTING.replace_all(&text, hide).into_owned()
    } else {
        text
    }
}

fn hide(found: &Captures) -> String {
    let whole = found.get_match();
    let secret = found.iter().skip(1).flatten().next().expect("one group matches");
    if COMPUTED.is_match(secret.as_str()) {
        return whole.as_str().to_owned();
    }
    let (before, rest) = whole.as_str().split_at(secret.start() - whole.start());
    let lines = "\n".repeat(secret.as_str().matches('\n').count());
    [before, MASK, &lines, &rest[secret.len()..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_lines_stay() {
        let body = "QUJD".repeat(16);
        for code in [
            "DB_PASSWORD = 'hunter2 x'".to_owned(),
            r#"{"apiKey": "hunter2"}"#.to_owned(),
            r#"secret_key: str = b"hunter2""#.to_owned(),
            "define('DB_PASSWORD', 'hunter2');".to_owned(),
            r#"if (token == "hunter2") source.setPassword("hunter2");"#.to_owned(),
            "BILLING_KEY = 'hunter2'".to_owned(),
            "signing {\n  storePassword 'hunter2'\n}".to_owned(),
            "<db.password>hunter2</db.password>".to_owned(),
            "url = 'postgres://shop:hunter2@db/shop'".to_owned(),
            format!("connect('ghp_hunter2{body}')"),
            format!(
                "k = '''-----BEGIN RSA PRIVATE KEY-----\nhunter2\n{body}\n-----END RSA PRIVATE KEY-----'''"
            ),
        ] {
            let masked = mask(&code);
            assert!(masked.contains(MASK) && !masked.contains("hunter2"), "{masked}");
            assert_eq!(masked.lines().count(), code.lines().count());
        }
    }

    #[test]
    fn a_settings_secret_needs_no_quotes() {
        let settings = "db.password = hunter2 x\r\n#jwt.key:hunter2\\\n  hunter2\ntoken.hash=MD5\npwd=${PWD}\nsecret=\nuser=ann";
        let masked =
            "db.password = [masked]\n#jwt.key:[masked]\n\ntoken.hash=MD5\npwd=${PWD}\nsecret=\nuser=ann";
        assert_eq!(mask_file("app.properties", settings.as_bytes()), masked);
        assert_eq!(mask_file("app.py", b"password = given"), "password = given");
    }

    #[test]
    fn a_flow_through_a_password_is_left_alone() {
        for code in [
            r#"run("WHERE password = '" + given + "'")"#,
            r#"get("/login?token="+given+"&x=1")"#,
            r#"run(f"WHERE password = '{given}'")"#,
            r#"query("WHERE password = '$given'");"#,
            "get(`https://${user}:${given}@host/`)",
            "token = request.args['token']",
        ] {
            assert_eq!(mask(code), code);
        }
    }
}
