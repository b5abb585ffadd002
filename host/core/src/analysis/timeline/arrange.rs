//! Puts one agent's steps in order, and tells each what only the others can.

use super::{Response, Step, StepKind};

pub(super) fn arrange(mut steps: Vec<Step>) -> Vec<Step> {
    // A step without a time keeps its place after the step before it.
    steps.sort_by_cached_key(|step| step.sort_time);
    for index in 0..steps.len() {
        if steps[index].kind.is_reply() {
            move_before_its_parts(&mut steps[..=index]);
        }
    }
    forget_incomplete_contexts(&mut steps);
    relate_compactions(&mut steps);
    steps
}

/// Moves the last of `steps`, a response, before its own text and tool calls, which an adapter may
/// emit first. Parts that follow another response of the same time belong to that one, and stay.
fn move_before_its_parts(steps: &mut [Step]) {
    let Some((response, before)) = steps.split_last() else { return };
    let mut first_part = before.len();
    for step in before.iter().rev() {
        if step.timestamp != response.timestamp {
            break;
        }
        if matches!(step.kind, StepKind::ModelResponse(_) | StepKind::UnrecordedCall { .. }) {
            return;
        }
        if !step.kind.is_part_of_response() {
            break;
        }
        first_part -= 1;
    }
    steps[first_part..].rotate_right(1);
}

/// A reading knows the lanes of earlier calls. This adds those of later ones.
fn forget_incomplete_contexts(steps: &mut [Step]) {
    let mut later = [false; 3];
    for call in steps.iter_mut().rev().filter_map(conversation_call) {
        let lanes = [call.usage.input, call.usage.cache_read, call.usage.cache_creation];
        for (is_recorded, lane) in later.iter_mut().zip(lanes) {
            if *is_recorded && lane.is_none() {
                call.context_tokens = None;
                call.context_delta = None;
            }
            *is_recorded |= lane.is_some();
        }
    }
}

fn relate_compactions(steps: &mut [Step]) {
    let mut context = None;
    let mut since_last_call = Vec::new();
    for step in steps {
        match &mut step.kind {
            StepKind::Compaction(compaction) => {
                compaction.context_before = context;
                since_last_call.push(compaction);
            }
            StepKind::ModelResponse(call) if call.purpose.is_none() => {
                context = call.context_tokens;
                call.after_compaction = !since_last_call.is_empty();
                for compaction in since_last_call.drain(..) {
                    compaction.context_after = context;
                }
            }
            _ => {}
        }
    }
}

fn conversation_call(step: &mut Step) -> Option<&mut Response> {
    match &mut step.kind {
        StepKind::ModelResponse(call) if call.purpose.is_none() => Some(call),
        _ => None,
    }
}
