//! The plugins that are installed for the user or for this project.

use std::path::{Path, PathBuf};

use harnesslens_adapter_api::assets::config::{Config, Node, PluginLayout, Syntax, is_same_path};
use harnesslens_adapter_api::assets::{Asset, Kind, Scope};

use super::settings::Settings;

pub(super) fn list(config: &mut Config<'_, '_>, projects: &[PathBuf], settings: &Settings) {
    let folder = config.inventory().home().join("plugins");
    let index = config.open(Scope::User, &folder.join("installed_plugins.json"), Syntax::Json);
    for (id, entry) in index.iter().filter_map(|it| it.get("plugins")).flat_map(Node::entries) {
        // The first version of the file has one installation where the second has a list.
        let installs = if entry.is_table() { std::slice::from_ref(entry) } else { entry.items() };
        let applying =
            installs.iter().filter_map(|install| Some((scope(install, projects)?, install)));
        let Some((scope, install)) = applying.max_by_key(|(scope, _)| *scope) else { continue };
        let is_on = settings.entry("enabledPlugins", id).and_then(Node::flag) == Some(true);
        let mut plugin = install.asset(Kind::Plugin, id).enabled(Some(is_on));
        plugin.scope = scope;
        if let Some(root) = install.get("installPath").and_then(Node::text).filter(|_| is_on) {
            let assets = assets_of(config, &plugin, install, &folder.join(root));
            config.add(assets.into_iter().map(|asset| settings.applied_to(asset)));
        }
        config.add([plugin]);
    }
}

/// Several plugins may share their marketplace's own folder. The skills that an entry declares
/// are then its only ones.
fn assets_of(
    config: &mut Config<'_, '_>,
    plugin: &Asset,
    install: &Node,
    root: &Path,
) -> Vec<Asset> {
    let marketplace =
        config.open(Scope::User, &root.join(".claude-plugin/marketplace.json"), Syntax::Jsonc);
    let name = plugin.name.split('@').next();
    let listed = marketplace.as_ref().and_then(|file| {
        let entries = file.get("plugins")?.items();
        entries.iter().find(|entry| entry.get("name").and_then(Node::text) == name)
    });
    let entry = install.get("entryDeclarations").or(listed);
    let source = entry.and_then(|it| it.get("relativeSource").or(it.get("source"))?.text());
    let shares_folder = matches!(source, Some("." | "./"));

    let mut layout = PluginLayout::default();
    layout.entry = entry;
    layout.keeps_skills_folder =
        !(shares_folder && entry.is_some_and(|it| it.get("skills").is_some()));
    config.plugin_assets(plugin, root, layout)
}

/// `None` for an installation that belongs to another project.
fn scope(install: &Node, projects: &[PathBuf]) -> Option<Scope> {
    let scope = match install.get("scope").and_then(Node::text) {
        Some("project") => Scope::Project,
        Some("local") => Scope::Local,
        _ => return Some(Scope::User),
    };
    let project = install.get("projectPath")?.text()?;
    if projects.iter().any(|own| is_same_path(project, own)) { Some(scope) } else { None }
}
