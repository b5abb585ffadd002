//! Keys that are the same for a record and for its copies.
//!
//! A fork or subagent copies its parent's records under new times, may leave some out, and need
//! not mark where the copy ends. So a key is made from the best of these that the record has:
//!
//! 1. Its own id, if that is long enough to be unique.
//! 2. The id of its turn, what it says, and how often the turn has said that before. This holds
//!    whatever else a copy leaves out.
//! 3. Before turns had ids, a running hash of the conversation. Those releases copy everything.
//!    It starts at the oldest thread of the family, and again at every unique id, so that a
//!    damaged line changes only the next few keys.

use std::collections::HashMap;

use harnesslens_adapter_api::{Key, Text};

/// Codex and OpenAI make random ids longer than this. Other providers may count: `call_0`.
const UNIQUE_LENGTH: usize = 20;

pub(crate) struct KeyChain {
    scope: Scope,
    /// How often each thing has been said in this scope.
    said: HashMap<Key, u64>,
    former: Option<Box<Former>>,
}

/// The chain as it would be without [`KeyChain::reroot`], and the keys in which it has differed.
struct Former {
    chain: KeyChain,
    keys: Vec<Key>,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Nothing but `session_meta` has been read.
    Family(Key),
    Conversation(Key),
    Turn(Key),
}

impl KeyChain {
    pub fn new(thread: &str) -> Self {
        Self { scope: Scope::Family(Key::new(thread)), said: HashMap::new(), former: None }
    }

    /// Notes an older thread whose history this one continues.
    pub fn descends_from(&mut self, thread: &str) {
        if let Scope::Family(_) = self.scope {
            self.scope = Scope::Family(Key::new(thread));
        }
    }

    /// Whether the next key would depend on which thread is the oldest of the family.
    pub fn is_at_root(&self) -> bool {
        matches!(self.scope, Scope::Family(_))
    }

    /// Does what [`Self::descends_from`] does, and keeps the keys that this changes.
    pub fn reroot(&mut self, thread: &str) {
        let chain = Self { scope: self.scope, said: self.said.clone(), former: None };
        self.former = Some(Box::new(Former { chain, keys: Vec::new() }));
        self.descends_from(thread);
    }

    pub fn take_former_keys(&mut self) -> Vec<Key> {
        self.former.as_mut().map(|former| std::mem::take(&mut former.keys)).unwrap_or_default()
    }

    pub fn enter_turn(&mut self, id: Option<&str>) {
        if let Some(turn) = unique(id) {
            self.former = None;
            self.enter(Scope::Turn(turn));
        }
    }

    /// The key of a part of the conversation. `content` is asked for only if `id` will not do.
    pub fn step(&mut self, id: Option<&str>, content: impl FnOnce() -> Key) -> Key {
        let key = match unique(id) {
            Some(key) => {
                self.former = None;
                key
            }
            None => {
                let content = content();
                if let Some(former) = &mut self.former {
                    former.keys.push(former.chain.step_again(id, content));
                }
                self.next(content.and(id.unwrap_or_default()))
            }
        };
        if !matches!(self.scope, Scope::Turn(_)) {
            self.enter(Scope::Conversation(key));
        }
        key
    }

    /// Not generic, because [`Self::step`] could otherwise not call itself.
    fn step_again(&mut self, id: Option<&str>, content: Key) -> Key {
        self.step(id, || content)
    }

    /// The key of a record beside the conversation, on which no later key depends.
    pub fn aside(&mut self, id: Option<&str>, name: &str) -> Key {
        if let (None, Some(former)) = (unique(id), &mut self.former) {
            former.keys.push(former.chain.aside(id, name));
        }
        unique(id).unwrap_or_else(|| self.next(Key::new(name))).and(name)
    }

    fn next(&mut self, content: Key) -> Key {
        let (Scope::Family(scope) | Scope::Conversation(scope) | Scope::Turn(scope)) = self.scope;
        let times = self.said.entry(content).or_default();
        *times += 1;
        scope.with(content).nth(*times)
    }

    fn enter(&mut self, scope: Scope) {
        if self.scope != scope {
            self.scope = scope;
            self.said.clear();
        }
    }
}

/// What `speaker` said, as content for [`KeyChain::step`].
pub(crate) fn saying(speaker: &str, text: Option<&Text<'_>>) -> Key {
    Key::new(speaker).and(&text.map(Text::decode).unwrap_or_default())
}

fn unique(id: Option<&str>) -> Option<Key> {
    id.filter(|id| id.len() >= UNIQUE_LENGTH).map(Key::new)
}
