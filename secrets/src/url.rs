//! The credentials before the host in a URL or a connection string.

use crate::name::Holds;
use crate::word::{is_in, is_word_byte, leading, trailing};
use crate::{Found, line, look};

/// A token in a URL can be much longer than a password.
const MAX_CREDENTIAL_BYTES: usize = 2048;

pub fn credentials<'t>(text: &'t str, found: &mut Found<'t>) {
    let mut searched = 0;
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        if at < searched {
            continue;
        }
        let start = at - trailing(&text[searched..at], is_in_address).len();
        let address = leading(&text[start..], is_in_address);
        searched = start + address.len();
        search_address(address, found);
    }
}

fn is_in_address(byte: u8) -> bool {
    !byte.is_ascii_control() && !b" \"`".contains(&byte)
}

/// `text` has an `@` and no white space. It may be a list of URLs.
fn search_address<'t>(text: &'t str, found: &mut Found<'t>) {
    let mut pieces = text.split("://");
    let mut previous = pieces.next().unwrap_or_default();
    without_scheme(previous, found);
    for piece in pieces {
        let is_web = previous.ends_with("http") || previous.ends_with("https");
        if let Some(credentials) = before_host(piece, is_web) {
            user_and_password(credentials, found);
        }
        previous = piece;
    }
}

/// What stands between `://` and the `@` before the host. A password may hold a raw `/` or `@`.
fn before_host(rest: &str, is_web: bool) -> Option<&str> {
    let rest = &rest[..rest.floor_char_boundary(MAX_CREDENTIAL_BYTES)];
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host_and_port = authority.rsplit('@').next().unwrap_or_default();
    let ends_in_host = match host_and_port.rsplit_once(':') {
        Some((_, port)) => is_port(port) && (is_web || authority.contains('@')),
        None => true,
    };
    let searched = if ends_in_host { authority } else { rest };
    searched.rsplit_once('@').map(|(credentials, _host)| credentials)
}

/// A port, a variable that stands for one, or the end of an IPv6 address.
fn is_port(text: &str) -> bool {
    let text = text.trim_end_matches(['\'', ',', ';', ')']);
    text.parse::<u16>().is_ok() || text.ends_with(']') || look::is_reference(text)
}

fn user_and_password<'t>(credentials: &'t str, found: &mut Found<'t>) {
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    if Holds::Possible.accepts(user) {
        found.add(user);
    }
    if !look::is_reference(password) {
        found.add(password);
    }
}

/// `user:password@host`, as in a remote of git or a Go program's connection string.
fn without_scheme<'t>(text: &'t str, found: &mut Found<'t>) {
    let Some((credentials, host)) = line::near(text).rsplit_once('@') else { return };
    let Some((before, password)) = credentials.split_once(':') else { return };
    let user = trailing(before, is_word_byte);
    // An image's digest, a package's version and a mail address are written in the same way.
    let is_other = user.is_empty()
        || host.starts_with("sha256:")
        || password.contains([':', '/'])
        || is_in(user, "mailto npm sip xmpp user group serviceAccount from to cc");
    let is_connection = host.starts_with("tcp(") || host.starts_with("unix(");
    let has_path = host.contains([':', '/']) && !host.starts_with(|c: char| c.is_ascii_digit());
    let holds = if has_path { Holds::Password } else { Holds::Likely };
    if (is_connection || !is_other) && holds.accepts(password) {
        found.add(password);
    }
}
