//! Takes the credentials out of a repository's address.

use std::borrow::Cow;

/// A repository's path or URL, without the credentials and query that a URL may carry.
pub fn without_credentials(recorded: &str) -> Cow<'_, str> {
    let Some((scheme, rest)) = recorded.split_once("://") else {
        return without_password(recorded).into();
    };
    let place = from_host(rest);
    format!("{scheme}://{}", place.split(['?', '#']).next().unwrap_or_default()).into()
}

/// What follows `://` in a URL, from its host on.
///
/// An `@` after the first `/` is in the path, as in `host/shop@v2`. But a password may hold a raw
/// `/`, so where `name:` is not followed by a port, all up to the last `@` is dropped.
fn from_host(rest: &str) -> &str {
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host_and_port = authority.rsplit('@').next().unwrap_or_default();
    let is_host = match host_and_port.rsplit_once(':') {
        Some((_, port)) => port.parse::<u16>().is_ok() || port.ends_with(']'),
        None => true,
    };
    if is_host {
        return &rest[authority.len() - host_and_port.len()..];
    }
    rest.rsplit('@').next().unwrap_or_default()
}

/// `host:path` for git's short form `user:password@host:path`. A user alone stays.
fn without_password(remote: &str) -> &str {
    let Some((user, rest)) = remote.split_once(':') else { return remote };
    let is_user = !user.contains(['@', '/', '\\']) && !rest.starts_with(['/', '\\']);
    match rest.rsplit_once('@') {
        Some((_, place)) if is_user && place.contains([':', '/']) => place,
        _ => remote,
    }
}

#[cfg(test)]
mod tests {
    use super::without_credentials;

    #[test]
    fn a_remote_loses_its_credentials() {
        for (recorded, shown) in [
            ("https://me:p@ss@git.example/a.git?t=1", "https://git.example/a.git"),
            ("https://me:p/ss@git.example/a.git", "https://git.example/a.git"),
            ("ssh://git@git.example:22/a@v2", "ssh://git.example:22/a@v2"),
            ("me:p@ss@git.example:a/b.git", "git.example:a/b.git"),
            ("me:p/ss@git.example/a/b.git", "git.example/a/b.git"),
        ] {
            assert_eq!(without_credentials(recorded), shown);
        }
    }

    #[test]
    fn a_remote_without_credentials_stays() {
        for plain in [
            "git@git.example:a.git",
            "git.example:shop@v2.git",
            "https://git.example/shop@v2.git",
            "ssh://[::1]/a@b",
            "C:/work/@team/shop",
            "/work/a:b/@team/shop",
        ] {
            assert_eq!(without_credentials(plain), plain);
        }
    }
}
