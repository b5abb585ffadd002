//! Turns a rule's shape into the steps that lead to it, so that adapters need no baseline.

use harnesslens_adapter_api::wire::{Repair, RepairAction, Step, StepKind};

use super::file::{NewType, Rename};
use crate::drift::baseline::Baseline;

/// A shape that starts with this is any object, at any depth of any record.
pub(super) const ANYWHERE: &str = "**";
/// Rules are applied by recursion.
const MAX_STEPS: usize = 64;

pub(super) fn rename(rule: &Rename, baseline: &Baseline) -> Result<Repair, String> {
    let (family, mut steps) = steps(&rule.shape, baseline)?;
    let mut from: Vec<_> = rule.new.split('/').collect();
    let mut to = Vec::new();
    while from.len() > 1 && from[0] == ".." {
        from.remove(0);
        let last = steps.iter().rposition(|step| step.kind != StepKind::Type);
        let Some(last) = last.filter(|&last| steps[last].kind == StepKind::Key) else {
            return Err(format!("`{}` leads out of a list or of the record", rule.new));
        };
        to.splice(..0, steps.drain(last..));
    }
    if rule.old.is_empty() || from.len() > MAX_STEPS || from.iter().any(|key| key.is_empty()) {
        return Err("`old` must be a key, and `new` a key or keys with `/` between them".into());
    }
    let repair = Repair::new(RepairAction::Rename, from.pop().unwrap_or_default());
    Ok(repair.old(Some(&rule.old)).family(family).steps(steps).from(from).to(to))
}

pub(super) fn new_type(rule: &NewType, baseline: &Baseline) -> Result<Repair, String> {
    let action = match (&rule.old, rule.holds_nothing) {
        (Some(_), false) => RepairAction::Retype,
        (None, true) => RepairAction::Skip,
        _ => return Err("give either `old`, the known type, or `holds_nothing = true`".into()),
    };
    let shape = format!("{}({})", rule.shape, rule.new);
    let (family, steps) = steps(&shape, baseline)?;
    Ok(Repair::new(action, &rule.new).old(rule.old.as_ref()).family(family).steps(steps))
}

/// How far into a record `repair` acts.
pub(super) fn depth(repair: &Repair) -> usize {
    if repair.family.is_none() { usize::MAX } else { repair.steps.len() + repair.to.len() }
}

/// The family of records that `shape` is in, and the way to it.
fn steps<'s>(shape: &'s str, baseline: &Baseline) -> Result<(Option<&'s str>, Vec<Step>), String> {
    let malformed = || format!("`{shape}` is no shape, such as `transcript(assistant).message`");
    let (family, mut rest) = split_name(shape);
    let mut steps = Vec::new();
    if family == ANYWHERE {
        steps.push(Step::new(StepKind::AnyDepth));
    } else if !baseline.vocabulary.is_empty() && !baseline.has_family(family) {
        return Err(format!("the harness has no records called `{family}`"));
    }
    while !rest.is_empty() && steps.len() < MAX_STEPS {
        let outer = &shape[..shape.len() - rest.len()];
        let step;
        (step, rest) = first_step(outer, rest, baseline).ok_or_else(malformed)?;
        steps.push(step);
    }
    if family.is_empty() || !rest.is_empty() {
        return Err(malformed());
    }
    Ok((Some(family).filter(|&family| family != ANYWHERE), steps))
}

/// The step from the shape `outer` that `rest` starts with, and what follows it.
fn first_step<'s>(outer: &str, rest: &'s str, baseline: &Baseline) -> Option<(Step, &'s str)> {
    if let Some(rest) = rest.strip_prefix("[]") {
        return Some((Step::new(StepKind::Items), rest));
    }
    if let Some(rest) = rest.strip_prefix('(') {
        let (value, rest) = rest.split_once(')')?;
        let key = baseline.rules.discriminator(outer).map_or("type".into(), |it| it.key);
        return Some((Step::new(StepKind::Type).key(Some(key)).value(Some(value)), rest));
    }
    match split_name(rest.strip_prefix('.')?) {
        ("", _) => None,
        ("*", rest) => Some((Step::new(StepKind::AnyKey), rest)),
        (key, rest) => Some((Step::new(StepKind::Key).key(Some(key)), rest)),
    }
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(['.', '[', '(']).unwrap_or(text.len()))
}
