//! The user's rules for a changed format, applied to a record before its adapter sees it.

mod node;
mod rule;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use self::node::Node;
pub use self::rule::{Repair, RepairAction, Step, StepKind};
use crate::{At, Sink};

/// The reason for which a record that a rule says holds nothing is skipped.
const HOLDS_NOTHING: &str = "repair_rule";
/// How deep a rule for any depth looks. Each level is another pass over the text.
const SEARCHED_DEPTH: usize = 32;

impl Sink<'_> {
    /// Whether the user has rules for this harness.
    #[inline]
    pub fn has_repairs(&self) -> bool {
        !self.repairs.is_empty()
    }

    /// The `json` of the record `at`, as the user's rules for its `family` make it. `None` if one
    /// says that it holds nothing: it is then accounted for.
    ///
    /// [`Self::lines`] and [`Self::document`] call this themselves. A [store](Self::store) calls it
    /// for each row, before [`Self::native`].
    #[inline]
    pub fn repair<'j>(&mut self, at: At, family: &str, json: &'j str) -> Option<Cow<'j, str>> {
        if self.has_repairs() { self.apply_repairs(at, family, json) } else { Some(json.into()) }
    }

    #[inline(never)]
    fn apply_repairs<'j>(&mut self, at: At, family: &str, json: &'j str) -> Option<Cow<'j, str>> {
        let Some(repaired) = apply(&self.repairs, family, json) else { return Some(json.into()) };
        self.repaired_records += 1;
        for json in &repaired.dropped {
            self.check_unread(at, json);
        }
        if repaired.record.is_none() {
            self.skip(at, HOLDS_NOTHING);
        }
        repaired.record.map(Cow::Owned)
    }
}

struct Repaired {
    /// `None` if it holds nothing.
    record: Option<String>,
    /// What holds nothing: items of lists, or the record.
    dropped: Vec<String>,
}

/// `None` if no rule changes the record.
fn apply(rules: &[Repair], family: &str, json: &str) -> Option<Repaired> {
    let mut record = Node::Raw(json);
    let mut effect = Effect::default();
    for rule in rules.iter().filter(|rule| rule.family.as_ref().is_none_or(|own| own == family)) {
        if json.contains(&rule.new) && effect.visit(rule, &rule.steps, &mut record, SEARCHED_DEPTH)
        {
            effect.dropped.push(record.to_string());
            return Some(Repaired { record: None, dropped: effect.dropped });
        }
    }
    effect
        .is_changed
        .then(|| Repaired { record: Some(record.to_string()), dropped: effect.dropped })
}

/// What the rules have done to one record.
#[derive(Default)]
struct Effect {
    is_changed: bool,
    /// The items that were taken out of lists.
    dropped: Vec<String>,
}

impl Effect {
    /// Applies `rule` to all that `steps` lead to from `node`. Returns whether `node` holds nothing,
    /// so that the nearest item of a list, or else the record, is to be dropped.
    fn visit(&mut self, rule: &Repair, steps: &[Step], node: &mut Node<'_>, depth: usize) -> bool {
        if matches!(node, Node::Raw(json) if !json.contains(&rule.new)) {
            return false;
        }
        let Some((step, rest)) = steps.split_first() else { return self.act(rule, node) };
        match step.kind {
            StepKind::Key | StepKind::Type => {
                follow(node, step).is_some_and(|next| self.visit(rule, rest, next, depth))
            }
            StepKind::AnyKey => {
                let mut values = node.members().into_iter().flatten();
                values.any(|(_, value)| self.visit(rule, rest, value, depth))
            }
            StepKind::Items => {
                if let Some(items) = node.items() {
                    let empty = items.extract_if(.., |item| self.visit(rule, rest, item, depth));
                    let empty: Vec<_> = empty.map(|item| item.to_string()).collect();
                    self.dropped.extend(empty);
                }
                false
            }
            StepKind::AnyDepth => {
                if depth > 0 {
                    for child in node.children() {
                        self.visit(rule, steps, child, depth - 1);
                    }
                }
                self.visit(rule, rest, node, depth)
            }
            StepKind::Other => false,
        }
    }

    fn act(&mut self, rule: &Repair, object: &mut Node<'_>) -> bool {
        let is_done = match rule.action {
            RepairAction::Rename => rename(rule, object),
            RepairAction::Retype => retype(rule, object),
            RepairAction::Skip => Some(()),
            RepairAction::Other => None,
        };
        self.is_changed |= is_done.is_some();
        rule.action == RepairAction::Skip
    }
}

/// The one value that `step` leads to.
fn follow<'n, 'j>(node: &'n mut Node<'j>, step: &Step) -> Option<&'n mut Node<'j>> {
    let key = step.key.as_deref()?;
    if step.kind == StepKind::Key {
        return node.get(key);
    }
    if node.get(key)?.word()? == step.value.as_deref()? { Some(node) } else { None }
}

fn follow_all<'n, 'j>(mut node: &'n mut Node<'j>, steps: &[Step]) -> Option<&'n mut Node<'j>> {
    for step in steps {
        node = follow(node, step)?;
    }
    Some(node)
}

fn rename(rule: &Repair, object: &mut Node<'_>) -> Option<()> {
    let old = rule.old.as_deref()?;
    let target = follow_all(object, &rule.to)?;
    if target.members().is_none() || target.get(old).is_some() {
        return None;
    }
    // A value cannot be moved into itself.
    let is_on_the_way = |key: &String| rule.to.iter().any(|step| step.key.as_ref() == Some(key));
    if is_on_the_way(&rule.new) {
        return None;
    }
    let value = object.take(&rule.from, &rule.new, &is_on_the_way)?;
    follow_all(object, &rule.to)?.members()?.push((old.to_owned().into(), value));
    Some(())
}

/// The last step is the one that has found the new type.
fn retype(rule: &Repair, object: &mut Node<'_>) -> Option<()> {
    object.get(rule.steps.last()?.key.as_deref()?)?.set_word(rule.old.as_deref()?);
    Some(())
}
