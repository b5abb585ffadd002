//! Skill activations, whose text is spread over up to three records.
//!
//! The first activation holds the skill's body, and later ones its hash. The base directory and
//! the list of files come afterwards, in the delivery record, so an activation waits for that.

use std::collections::{HashMap, VecDeque};

use harnesslens_adapter_api::event::System;
use harnesslens_adapter_api::{Emitter, Sink, Str, Text};
use sha2::{Digest, Sha256};

use crate::injected;
use crate::record::{Skill, SkillDelivery};

/// The bodies that a session has logged, by their `contentId`.
#[derive(Default)]
pub(crate) struct Bodies(HashMap<String, String>);

impl Bodies {
    fn add(&mut self, body: &Text<'_>) -> String {
        let body = body.decode();
        let id = format!("sha256:{:x}", Sha256::digest(body.as_bytes()));
        self.0.insert(id.clone(), body.into_owned());
        id
    }

    fn get(&self, id: Option<&str>) -> Option<&str> {
        self.0.get(id?).map(String::as_str)
    }
}

/// One agent's activations that have not been delivered yet.
#[derive(Default)]
pub(crate) struct Activations(VecDeque<Activation>);

struct Activation {
    emitter: Emitter<'static>,
    event: System<'static>,
    content_id: Option<String>,
}

impl Activation {
    fn is_delivered_by(&self, delivery: &SkillDelivery<'_>) -> bool {
        match &delivery.content_id {
            Some(id) => self.content_id.as_deref() == Some(id),
            None => {
                let skill = delivery.source.as_ref().and_then(|name| name.strip_prefix("skill-"));
                self.event.skill.as_deref() == skill
            }
        }
    }
}

impl Activations {
    pub(crate) fn invoke(
        &mut self,
        emitter: Emitter<'static>,
        name: &str,
        skill: Skill<'_>,
        bodies: &mut Bodies,
    ) {
        let logged = skill.content.map(|body| bodies.add(&body));
        let content_id = logged.or(skill.content_id.map(String::from));
        let event = System::new(name.to_owned()).skill(skill.name.map(Str::into_owned));
        self.0.push_back(Activation { emitter, event, content_id });
    }

    pub(crate) fn deliver(
        &mut self,
        emitter: Emitter<'static>,
        name: &str,
        delivery: &SkillDelivery<'_>,
        bodies: &Bodies,
        out: &mut Sink<'_>,
    ) {
        let mut text = delivered(delivery, bodies).map(|text| injected::in_wanted_form(text, out));
        let index = self.0.iter().position(|waiting| waiting.is_delivered_by(delivery));
        if let Some(activation) = index.and_then(|index| self.0.remove(index)) {
            activation.emitter.emit(activation.event, text.take(), out);
        }
        emitter.emit(System::new(name), text, out);
    }

    /// Emits the waiting activations with their body alone. Early releases record no delivery.
    pub(crate) fn flush(&mut self, bodies: &Bodies, out: &mut Sink<'_>) {
        for Activation { emitter, event, content_id } in self.0.drain(..) {
            emitter.emit(event, bodies.get(content_id.as_deref()).map(Text::from), out);
        }
    }
}

fn delivered<'a>(delivery: &'a SkillDelivery<'_>, bodies: &Bodies) -> Option<Text<'a>> {
    if let Some(whole) = delivery.content.as_deref() {
        return Some(whole.into());
    }
    let body = bodies.get(delivery.content_id.as_deref())?;
    let prefix = delivery.prefix.as_deref().unwrap_or_default();
    let suffix = delivery.suffix.as_deref().unwrap_or_default();
    Some([prefix, body, suffix].concat().into())
}
