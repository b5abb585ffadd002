//! The `file:` URIs that newer releases write in place of some paths.

use harnesslens_adapter_api::Str;

/// The path that `location` names, as the system that recorded it would write it.
pub(crate) fn path(location: &str) -> Str<'_> {
    let Some(rest) = location.strip_prefix("file://") else { return location.into() };
    let rest = rest.strip_prefix("localhost").filter(|path| path.starts_with('/')).unwrap_or(rest);
    let path = unescaped(rest);
    match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => {
            path[1..].replace('/', "\\").into()
        }
        [b'/', ..] | [] => path.into(),
        // It begins with the host of a Windows share.
        _ => format!(r"\\{}", path.replace('/', "\\")).into(),
    }
}

fn unescaped(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, after @ ..] = rest {
        if let [b'%', high, low, after @ ..] = rest
            && let Some(high) = char::from(*high).to_digit(16)
            && let Some(low) = char::from(*low).to_digit(16)
        {
            bytes.push((high * 16 + low) as u8);
            rest = after;
        } else {
            bytes.push(*first);
            rest = after;
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
