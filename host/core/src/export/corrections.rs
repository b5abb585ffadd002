//! What a reading shows to be wrong in the stored rows of one harness.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use parquet::data_type::ByteArray;

use crate::analysis::Time;
use crate::scan::{Renaming, Retraction};
use crate::store::column::{CellValue, position};
use crate::store::id::Id;
use crate::store::partition::Month;
use crate::store::stored_row::StoredRow;

const SESSION: usize = position("session_id");
const AGENT: usize = position("agent_id");
const SOURCE: [usize; 3] =
    [position("source_path"), position("source_line"), position("source_pointer")];
const RELATIVES: [usize; 2] = [position("parent_agent_id"), position("child_agent_id")];

/// A session's id and an agent's, which is empty for the main agent.
type Owner = (Vec<u8>, Vec<u8>);

fn owner(session: &str, agent: Option<&str>) -> Owner {
    (session.into(), agent.unwrap_or_default().into())
}

#[derive(Default)]
pub struct Corrections {
    /// Rows that go, unless this run has an event with their id.
    removed: HashSet<Id>,
    /// Rows that take this run's values, even lower ones.
    replaced: HashSet<Id>,
    /// The usage reports among those two, each with its month.
    pub usage_reports: BTreeMap<Id, Month>,
    new_owners: HashMap<Owner, Owner>,
}

impl Corrections {
    pub fn add_retraction(&mut self, id: Id, retraction: &Retraction<'_>) {
        if retraction.is_replaced {
            self.replaced.insert(id);
        } else {
            self.removed.insert(id);
        }
        if retraction.is_usage_report {
            self.usage_reports.insert(id, Month::containing(retraction.time.map(Time)));
        }
    }

    pub fn add_renaming(&mut self, renaming: &Renaming<'_>) {
        let former = owner(&renaming.former.session_id, renaming.former.agent_id.as_deref());
        let new = owner(renaming.session_id, renaming.agent_id);
        if former != new {
            self.new_owners.insert(former, new);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.replaced.is_empty() && self.new_owners.is_empty()
    }

    pub fn removes(&self, id: &Id) -> bool {
        self.removed.contains(id)
    }

    pub fn retracts(&self, id: &Id) -> bool {
        self.removed.contains(id) || self.replaced.contains(id)
    }

    /// Gives a stored row the present names of its session and agents. Returns whether any changed.
    ///
    /// Its path may hold the former name too, so it takes that of this run's `copy`.
    pub fn rename(&self, row: &mut StoredRow, copy: Option<&StoredRow>) -> bool {
        if self.new_owners.is_empty() {
            return false;
        }
        let session = row.0[SESSION].bytes().to_vec();
        let mut changed = false;
        for at in RELATIVES {
            if !row.0[at].is_null()
                && let Some((_, agent)) = self.new_owner(&session, &row.0[at])
            {
                changed |= row.set(at, name(agent));
            }
        }
        if let Some((session, agent)) = self.new_owner(&session, &row.0[AGENT]) {
            changed |= row.set(SESSION, name(session));
            changed |= row.set(AGENT, name(agent));
            if let Some(copy) = copy {
                for at in SOURCE {
                    changed |= row.set(at, copy.0[at].clone());
                }
            }
        }
        changed
    }

    fn new_owner(&self, session: &[u8], agent: &CellValue) -> Option<&Owner> {
        self.new_owners.get(&(session.into(), agent.bytes().into()))
    }
}

fn name(bytes: &[u8]) -> CellValue {
    if bytes.is_empty() { CellValue::Null } else { CellValue::Bytes(ByteArray::from(bytes)) }
}
