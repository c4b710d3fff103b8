//! Tells what kind of weakness another scanner's rule is about, from its name.

use crate::finding::Family;

/// The family of one of Bandit's (`B608`) or gosec's (`G201`) numbered checks.
pub fn family_of_code(code: &str) -> Option<Family> {
    let (tool, number) = code.split_at_checked(1)?;
    Some(match (tool, number.parse::<u32>().ok()?) {
        ("B", 608 | 610 | 611) | ("G", 201 | 202 | 701) => Family::Sql,
        ("B", 601..=607 | 609) | ("G", 204 | 702) => Family::Command,
        ("B", 102 | 307) => Family::Code,
        ("B", 202) | ("G", 111 | 304 | 305 | 703) => Family::Path,
        ("B", 308 | 701..=704) | ("G", 203 | 705) => Family::Xss,
        ("B", 310) | ("G", 107 | 704) => Family::Ssrf,
        ("B", 301 | 302 | 506 | 614) => Family::Deserialization,
        ("B", 313..=320) => Family::Xxe,
        ("B", 303..=305 | 324 | 505) | ("G", 401 | 403 | 405 | 406) => Family::Crypto,
        ("B", 311) | ("G", 404) => Family::Random,
        ("B", 323 | 501..=504 | 507) | ("G", 106 | 402) => Family::Tls,
        _ => return None,
    })
}

/// The family that the words of a rule's name point to. The more telling words are tried first.
pub fn family_of_name(name: &str) -> Option<Family> {
    const WORDS: &[(Family, &[&str])] = &[
        (Family::Xpath, &["xpath"]),
        (Family::Ldap, &["ldap"]),
        (Family::Xxe, &["xxe", "doctype"]),
        (Family::Ssrf, &["ssrf", "urllib", "urlopen"]),
        (Family::Xss, &["xss", "html", "innerhtml", "dangerouslysetinnerhtml", "autoescape", "markup"]),
        (Family::Sql, &["sql", "sqli", "nosql", "nosqli"]),
        (
            Family::Deserialization,
            &["deserialization", "deserialize", "unserialize", "pickle", "marshal", "yaml", "pyyaml"],
        ),
        (Family::Command, &["command", "cmd", "subprocess", "shell", "system", "spawn", "process", "popen"]),
        (Family::Code, &["eval", "exec", "ssti", "code"]),
        (Family::Redirect, &["redirect"]),
        (Family::Path, &["traversal", "path", "filename", "zipslip"]),
        (Family::Prototype, &["prototype"]),
        (Family::Cookie, &["cookie"]),
        (Family::Tls, &["tls", "ssl", "cert", "certificate"]),
        (Family::Random, &["random"]),
        (Family::Crypto, &["md5", "sha1", "des", "cipher", "hash", "hashlib", "crypto"]),
    ];
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(|character: char| !character.is_alphanumeric()).collect();
    WORDS
        .iter()
        .find(|(_, telling)| telling.iter().any(|word| words.contains(word)))
        .map(|(family, _)| *family)
}
