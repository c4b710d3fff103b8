//! One name for a repository, however its URL is spelt.

use percent_encoding::percent_decode_str;

/// `host/owner/name`, in lower case and without credentials. A name with no slash, which is a plain folder's
/// case id, stays as it is.
pub fn canonical(repo: &str) -> String {
    let repo = repo.trim();
    let (host, path) = match repo.split_once("://") {
        Some((_, rest)) => split_url(rest),
        None => match repo.split_once(':') {
            Some((host, path)) if !host.contains('/') && repo.contains(['/', '@']) => {
                // `host:path` as scp writes it, unless the colon belongs to `user:password@host/path`.
                if path.contains('@') { split_url(repo) } else { (after_credentials(host), path) }
            }
            _ if repo.contains('/') => split_url(repo),
            _ => return repo.to_owned(),
        },
    };
    let host = host.to_lowercase();
    let host = host.trim_end_matches('.').trim_start_matches("www.").trim_start_matches("ssh.");
    let path = path.split(['?', '#']).next().unwrap_or_default();
    let path = percent_decode_str(path).decode_utf8_lossy().to_lowercase();

    let mut parts = vec![if host.is_empty() { "localhost" } else { host }];
    for part in path.split('/') {
        match part {
            ".." if parts.len() > 1 => drop(parts.pop()),
            "" | "." | ".." | ".git" => {}
            // Azure DevOps adds one of these to an HTTPS URL, and the other to an SSH one.
            "_git" | "v3" if host == "dev.azure.com" => {}
            _ => parts.push(part),
        }
    }
    parts.join("/").trim_end_matches(".git").to_owned()
}

/// The host, without credentials or port, and the path.
fn split_url(url: &str) -> (&str, &str) {
    let authority = url.split('/').next().unwrap_or_default();
    let slash_in_password = !authority.contains('@')
        && authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let url = if slash_in_password { after_credentials(url) } else { url };
    let (authority, path) = url.split_once('/').unwrap_or((url, ""));
    let host = after_credentials(authority);
    (host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or(host, |(host, _port)| host), path)
}

fn after_credentials(authority: &str) -> &str {
    authority.rsplit('@').next().unwrap_or(authority)
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn every_spelling_of_a_url_gives_one_name_without_credentials() {
        for spelling in [
            "https://example.org/acme/shop",
            "https://Example.org/ACME/Shop.git/",
            "http://www.example.org:8080//acme/./shop/.git",
            "https://user:p@ss@example.org/acme/shop.git?token=secret#main",
            "https://user:pa/ss@example.org/acme/shop.git",
            "user:pass@example.org/acme/shop",
            "git@example.org:acme/shop.git",
            "example.org:/acme/shop",
            "git+ssh://git@ssh.example.org:443/acme/other/../sh%6Fp.git",
            "example.org/acme/shop",
        ] {
            assert_eq!(canonical(spelling), "example.org/acme/shop", "{spelling}");
        }
        assert_eq!(
            canonical("git@ssh.dev.azure.com:v3/acme/web/shop"),
            canonical("https://acme@dev.azure.com/acme/web/_git/shop")
        );
    }

    #[test]
    fn a_case_id_is_left_alone() {
        assert_eq!(canonical("shop-2020-1.x"), "shop-2020-1.x");
    }
}
