//! Where sessions are: `sessions/<workspace>/<session>/agents/<agent>/wire.jsonl`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harnesslens_adapter_api::{Entry, Key, Listing, Peek, Source, Timestamp, json, walk};

use crate::record::State;

pub const MAIN_AGENT: &str = "main";
pub const STATE: &str = "state.json";
/// The `part` of a source that the older program, kimi-cli, wrote.
pub const LEGACY: &str = "legacy";
/// The `part` of a source that is one wire, without the others of its session.
pub const ONE_WIRE: &str = "one-wire";

const WIRE: &str = "wire.jsonl";
const WIRE_DEPTH: usize = 5;
const STATE_BYTES: usize = 4 << 20;

pub fn discover(listing: &mut Listing<'_>) {
    let root = listing.root("sessions");
    let mut sessions = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for entry in listing.walk(&root, WIRE_DEPTH) {
        if let Some(folder) = session_folder(&entry.path) {
            sessions.entry(folder.to_owned()).or_default().push(entry.path);
        } else if is_legacy(&entry) {
            listing.add(Peek::open(&entry.path).source().part(Some(LEGACY)).path_as_input());
        }
    }
    listing.add_each(&Vec::from_iter(sessions.into_values()), |wires| source(wires.clone()));
}

pub fn identify(file: &Path) -> Option<Source> {
    Peek::open(file).sniff(|line| {
        let key = match &*json::find_str(line, &["type"])? {
            "turn.prompt" => "origin",
            "context.append_loop_event" => "event",
            "context.append_message" => "message",
            "profile.bind" => "systemPrompt",
            _ => return None,
        };
        json::has(line, &[key]).then_some(())
    })?;
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    match session_folder(&file) {
        Some(folder) if agent_id(&file) == MAIN_AGENT => {
            source(wires(walk(&folder.join("agents"), 2).entries))
        }
        _ => Some(source(vec![file])?.part(Some(ONE_WIRE))),
    }
}

/// The folder of the session, if `wire` is where the harness put it.
pub fn session_folder(wire: &Path) -> Option<&Path> {
    let agents = wire.parent()?.parent()?;
    agents.parent().filter(|_| wire.ends_with(WIRE) && agents.ends_with("agents"))
}

pub fn agent_id(wire: &Path) -> String {
    if session_folder(wire).is_some() {
        return wire.parent().and_then(name).unwrap_or_default();
    }
    let recorded =
        Peek::open(wire).sniff(|line| json::find_str(line, &["agentId"]).map(Into::into));
    recorded.unwrap_or_else(|| MAIN_AGENT.to_owned())
}

/// The wires among `entries`, each after that of the agent which started it.
pub fn wires(entries: Vec<Entry>) -> Vec<PathBuf> {
    let paths = entries.into_iter().map(|entry| entry.path);
    let mut wires: Vec<_> = paths.filter(|path| session_folder(path).is_some()).collect();
    sort(&mut wires);
    wires
}

/// Subagents are numbered as they start, and `agent-9` must come before `agent-10`.
fn sort(wires: &mut [PathBuf]) {
    wires.sort_by_cached_key(|wire| {
        let id = agent_id(wire);
        (id != MAIN_AGENT, id.len(), id)
    });
}

fn is_legacy(entry: &Entry) -> bool {
    match entry.depth {
        2 => entry.name().ends_with(".jsonl"),
        3 => matches!(entry.name(), WIRE | "context.jsonl"),
        _ => false,
    }
}

fn source(mut wires: Vec<PathBuf>) -> Option<Source> {
    sort(&mut wires);
    let first = wires.first()?;
    let created = Peek::open(first)
        .sniff(|line| json::find(line, &["created_at"])?.parse::<Timestamp>().ok());
    let folder = session_folder(first);
    let state_file = folder.map(|folder| folder.join(STATE));
    let text = state_file.as_deref().map(|it| Peek::open(it).head(STATE_BYTES).into_owned());
    let state: State<'_> = text.as_deref().and_then(|it| json::parse(it).ok()).unwrap_or_default();

    // A wire does not name its session, so one that was moved is named by its start.
    let id = (state.id.map(String::from).or(folder.and_then(name)))
        .unwrap_or_else(|| format!("session_{}", created.map_or(0, Timestamp::millis)));
    let home = state.forked_from.as_ref().and(folder).and_then(|it| it.ancestors().nth(3));
    let sizes = wires.iter().filter_map(|wire| Some(wire.metadata().ok()?.len()));
    let source = Source::new(first)
        .started(state.created_at.max(created))
        .bytes(Some(sizes.fold(0, u64::saturating_add)))
        .copied_from_home(home)
        .lineage([Key::new(&id)])
        .lineage(state.forked_from.map(|parent| Key::new(&parent)))
        // Forks at any depth keep the first line, which links them even if one between is deleted.
        .lineage(created.map(|time| Key::new(&time.to_string())))
        .session_id(Some(id));
    Some(source.inputs(wires).inputs(state_file))
}

fn name(folder: &Path) -> Option<String> {
    Some(folder.file_name()?.to_string_lossy().into_owned())
}
