//! What discovery has learnt about a source, carried to reading in `Source::part`.

/// No path or folder name can hold it.
const SEPARATOR: char = '\0';

/// A conversation with its subagents at any depth.
#[derive(Default)]
pub(crate) struct Family {
    pub workspaces: Vec<String>,
    /// Whether the first member names a descendant as its parent.
    pub is_cycle: bool,
    /// Each parent before its children.
    pub members: Vec<Member>,
}

pub(crate) struct Member {
    pub id: String,
    /// `None` for a top-level conversation.
    pub parent: Option<String>,
}

impl Family {
    pub fn encode(&self) -> String {
        let workspaces = self.workspaces.iter().map(|path| format!("workspace={path}{SEPARATOR}"));
        let members = self.members.iter().map(|Member { id, parent }| {
            format!("member={}/{id}{SEPARATOR}", parent.as_deref().unwrap_or_default())
        });
        let cycle = self.is_cycle.then(|| format!("cycle{SEPARATOR}"));
        workspaces.chain(cycle).chain(members).collect()
    }

    pub fn decode(part: &str) -> Self {
        let mut family = Self::default();
        for field in part.split(SEPARATOR) {
            if let Some(path) = field.strip_prefix("workspace=") {
                family.workspaces.push(path.to_owned());
            } else if let Some(member) = field.strip_prefix("member=")
                && let Some((parent, id)) = member.split_once('/')
            {
                let parent = (!parent.is_empty()).then(|| parent.to_owned());
                family.members.push(Member { id: id.to_owned(), parent });
            } else if field == "cycle" {
                family.is_cycle = true;
            }
        }
        family
    }
}
