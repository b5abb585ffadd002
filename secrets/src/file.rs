//! The files in which programs keep credentials.

use std::path::Path;

/// Names in lower case, without a leading dot or any extension.
const STEMS: [&str; 13] = [
    "auth",
    "auth-profiles",
    "credentials",
    "env",
    "git-credentials",
    "id_ecdsa",
    "id_ed25519",
    "id_rsa",
    "mcp-auth",
    "netrc",
    "oauth_creds",
    "secrets",
    "tokens",
];
const EXTENSIONS: [&str; 3] = ["key", "p12", "pem"];

/// Whether the name of `file` is one under which credentials are usually kept.
///
/// ```
/// # use harnesslens_secrets::is_credentials_file;
/// assert!(is_credentials_file("runs/1/.credentials.json".as_ref()));
/// assert!(is_credentials_file(".env.local".as_ref()));
/// assert!(!is_credentials_file("fix-auth.json".as_ref()));
/// assert!(!is_credentials_file("auth.jsonl".as_ref()));
/// ```
pub fn is_credentials_file(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut parts = name.trim_start_matches('.').split('.');
    let stem = parts.next().unwrap_or_default();
    match parts.next_back() {
        // A run is often named after its task.
        Some("jsonl" | "log") => false,
        Some(extension) if EXTENSIONS.contains(&extension) => true,
        _ => STEMS.contains(&stem),
    }
}
