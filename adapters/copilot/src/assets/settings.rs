//! The files of settings, and what they switch off.

use std::collections::HashSet;
use std::path::Path;

use harnesslens_adapter_api::assets::config::{Config, Node, Syntax};
use harnesslens_adapter_api::assets::{Asset, Kind, Scope};

const PROJECT_SETTINGS: [(Scope, &str); 4] = [
    (Scope::Local, ".github/copilot/settings.local.json"),
    (Scope::Project, ".github/copilot/settings.json"),
    (Scope::Local, ".claude/settings.local.json"),
    (Scope::Project, ".claude/settings.json"),
];

pub(super) struct Settings {
    project: Vec<Node>,
    pub user: Option<Node>,
    disabled_skills: HashSet<String>,
    disabled_servers: HashSet<String>,
}

impl Settings {
    pub fn read(config: &mut Config<'_, '_>, home: &Path, root: &Path) -> Self {
        let project: Vec<_> = PROJECT_SETTINGS
            .iter()
            .filter_map(|(scope, path)| config.open(*scope, &root.join(path), Syntax::Jsonc))
            .collect();
        let user = config.open(Scope::User, &home.join("settings.json"), Syntax::Jsonc);
        let joined = |key| {
            project.iter().chain(&user).flat_map(|file| file.texts(key)).map(String::from).collect()
        };
        let (disabled_skills, disabled_servers) =
            (joined("disabledSkills"), joined("disabledMcpServers"));
        Self { project, user, disabled_skills, disabled_servers }
    }

    /// The one that wins comes first.
    pub fn files(&self) -> impl Iterator<Item = &Node> {
        self.project.iter().chain(&self.user)
    }

    /// `asset`, switched off if these settings say so.
    pub fn applied_to(&self, asset: Asset) -> Asset {
        // A plugin's asset is named without its plugin.
        let name = asset.plugin.as_ref().and_then(|_| asset.name.split_once(':'));
        let name = name.map_or(&*asset.name, |(_, own)| own);
        let is_off = match asset.kind {
            Kind::Hook => self.disables_hooks(),
            Kind::Skill | Kind::Command => self.disabled_skills.contains(name),
            Kind::McpServer => self.disabled_servers.contains(name),
            _ => false,
        };
        asset.off_if(is_off)
    }

    /// In the user's settings, and in a file of hooks, the key covers only that file.
    fn disables_hooks(&self) -> bool {
        self.project.iter().find_map(|file| file.get("disableAllHooks")?.flag()) == Some(true)
    }
}
