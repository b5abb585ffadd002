//! MCP servers: the local ones, then those of each `.mcp.json`, then the user's.

use std::collections::HashSet;
use std::path::PathBuf;

use harnesslens_adapter_api::assets::config::{Config, Node, Syntax};
use harnesslens_adapter_api::assets::{Asset, Fault, Flaw, Scope};

use super::settings::{Settings, project_states};

pub(super) fn list(config: &mut Config<'_, '_>, projects: &[PathBuf], settings: &Settings) {
    let mut servers: Vec<Asset> = Vec::new();
    let mut local_names = HashSet::new();
    for spelling in settings.state.iter().flat_map(|state| project_states(state, projects)) {
        for mut server in servers_of(config, spelling) {
            server.scope = Scope::Local;
            // A server under two spellings of one folder does not shadow itself.
            if local_names.insert(server.name.clone()) {
                servers.push(server);
            }
        }
    }
    let workspace = config.inventory().workspace().to_owned();
    for (above, folder) in workspace.ancestors().enumerate() {
        // A file above the repository applies too, but the project does not share it.
        let scope = if above < projects.len() { Scope::Project } else { Scope::Local };
        if let Some(file) = config.open(scope, &folder.join(".mcp.json"), Syntax::Json) {
            servers.extend(servers_of(config, &file));
        }
    }
    if let Some(state) = &settings.state {
        servers.extend(servers_of(config, state));
    }
    config.add_ranked(servers.into_iter().map(|server| settings.applied_to(server)));
}

fn servers_of(config: &mut Config<'_, '_>, parent: &Node) -> Vec<Asset> {
    let mut servers = config.mcp_servers(parent, "mcpServers");
    for server in servers.iter_mut().filter(|_| config.is_checking()) {
        let table = parent.get("mcpServers").and_then(|all| all.get(&server.name));
        let has = |key| table.is_some_and(|table| table.get(key).is_some());
        if has("url") && !has("type") && !has("command") {
            let flaw = Flaw::new(Fault::NoServerType, server.path.clone());
            server.flaws.push(flaw.line(server.line));
        }
    }
    servers
}
