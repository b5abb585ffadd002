//! Copilot's agent in VS Code, which writes the same records into the editor's storage.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Home, Listing, Sink, Str, json, path_in_url};
use serde::Deserialize;

const STORAGE: &str = "workspaceStorage";
const EXTENSION: &str = "GitHub.copilot-chat";
const TRANSCRIPTS: &str = "transcripts";
const WORKSPACE_FILE_BYTES: usize = 64 << 10;

/// `workspace.json`, which says by URI what a window had open.
#[derive(Deserialize)]
struct Window<'a> {
    #[serde(borrow)]
    folder: Option<Str<'a>>,
    /// For several folders, the file that lists them.
    workspace: Option<Str<'a>>,
}

/// One home for each editor: stable, Insiders and the open builds, their Flatpaks and servers.
pub(crate) fn homes() -> impl Iterator<Item = Home> {
    let desktops = ["Code*", "VSCodium*"]
        .into_iter()
        .flat_map(|editor| Home::in_app_data(&format!("{editor}/User/{STORAGE}")));
    let others = [
        ".var/app/com.visualstudio.code*/config/Code*",
        ".vscode-server*/data",
        ".vscode-remote/data",
    ];
    let others = others.map(|data| Home::new(&format!("{data}/User/{STORAGE}")));
    desktops.chain(others).map(Home::sessions_only)
}

pub(crate) fn is_home(folder: &Path) -> bool {
    folder.ends_with(STORAGE)
}

/// The folders of transcripts. The rest of the storage is other extensions', and is no root.
pub(crate) fn roots(listing: &mut Listing<'_>) -> Vec<PathBuf> {
    let home = listing.home().to_owned();
    let mut roots = Vec::new();
    for entry in listing.walk(&home, 2) {
        if entry.name().eq_ignore_ascii_case(EXTENSION) {
            let folder = entry.path.join(TRANSCRIPTS);
            if listing.exists(&folder) {
                roots.push(listing.root(folder.strip_prefix(&home).unwrap_or(&folder)));
            }
        }
    }
    roots
}

/// The folder that was open in the window, if `file` is still in the editor's storage.
pub(crate) fn workspace(file: &Path, out: &mut Sink<'_>) -> Option<String> {
    let extension = file.parent().filter(|folder| folder.ends_with(TRANSCRIPTS))?.parent()?;
    if !extension.file_name()?.eq_ignore_ascii_case(EXTENSION) {
        return None;
    }
    let path = extension.with_file_name("workspace.json");
    let mut peek = out.consult(&path)?;
    let text = peek.head(WORKSPACE_FILE_BYTES);
    let Ok(Window { folder, workspace }) = json::parse(&text) else {
        out.unreadable(&path, "it does not describe a workspace");
        return None;
    };
    if let Some(folder) = folder {
        return path_of(&folder);
    }
    let list = path_of(&workspace?)?;
    let (folder, name) = list.rsplit_once(['/', '\\'])?;
    name.ends_with(".code-workspace").then(|| folder.to_owned())
}

/// The path in a `file:` or `vscode-remote:` URI, as the system that has the folder writes it.
fn path_of(uri: &str) -> Option<String> {
    if let Some(remote) = uri.strip_prefix("vscode-remote://") {
        let path = &remote[remote.find('/')?..];
        return Some(path_in_url(&format!("file://{path}")).into_owned());
    }
    uri.starts_with("file://").then(|| path_in_url(uri).into_owned())
}
