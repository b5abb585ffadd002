//! `file://` URLs, in which the harness records most paths.

/// The path that a `file://` URL stands for, on the system that wrote it. A path is left alone.
pub(crate) fn to_path(recorded: &str) -> String {
    let Some(url) = recorded.strip_prefix("file://") else { return recorded.to_owned() };
    let url = percent_decoded(
        url.strip_prefix("localhost").filter(|rest| rest.starts_with('/')).unwrap_or(url),
    );
    let rooted = url.strip_prefix('/');
    match rooted.unwrap_or(&url) {
        drive if matches!(drive.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', ..]) => {
            drive.replace('/', r"\")
        }
        share if rooted.is_none() && !share.is_empty() => {
            format!(r"\\{}", share.replace('/', r"\"))
        }
        _ => url.clone(),
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let escape = piece.split_at_checked(2).filter(|(hex, _)| !hex.starts_with('+'));
        let escape = escape.and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)));
        let (byte, rest) = escape.unwrap_or((b'%', piece));
        bytes.push(byte);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
