use std::path::Path;

/// No shell sees the path, so `&` and `%` in it mean nothing.
pub fn open_in_browser(page: &Path) -> Result<(), String> {
    open::that_detached(page).map_err(|error| format!("Windows could not open it: {error}"))
}

/// Every new file takes the access list of its folder.
pub fn use_ordinary_permissions(_: &mut tempfile::Builder<'_, '_>) {}
