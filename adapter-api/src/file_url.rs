//! `file:` URLs, which some harnesses write in place of paths.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

/// The path in a `file:` URL, as the system that recorded it would write it. Other text is
/// returned as it is.
///
/// ```
/// use harnesslens_adapter_api::path_in_url;
///
/// assert_eq!(path_in_url("file:///home/dev/my%20shop"), "/home/dev/my shop");
/// assert_eq!(path_in_url("file://localhost/srv/100%"), "/srv/100%");
/// assert_eq!(path_in_url("file:///c%3A/Users/dev"), r"c:\Users\dev");
/// assert_eq!(path_in_url("file://C:/shop"), r"C:\shop");
/// assert_eq!(path_in_url("file://files/team"), r"\\files\team");
/// assert_eq!(path_in_url("src/a%20b.rs"), "src/a%20b.rs");
/// ```
pub fn path_in_url(location: &str) -> Cow<'_, str> {
    let Some(rest) = location.strip_prefix("file://") else { return location.into() };
    let rest = rest.strip_prefix("localhost").filter(|path| path.starts_with('/')).unwrap_or(rest);
    let path = percent_decode_str(rest).decode_utf8_lossy();
    let unrooted = path.strip_prefix('/').unwrap_or(&path);
    if matches!(unrooted.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic()) {
        unrooted.replace('/', r"\").into()
    } else if path.is_empty() || path.starts_with('/') {
        path
    } else {
        // It begins with the host of a Windows share.
        format!("//{path}").replace('/', r"\").into()
    }
}
