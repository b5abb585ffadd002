//! Compares one record with a baseline.
//!
//! Nothing is looked for below an unknown key or type: no rule says yet which part is user data.

use std::rc::Rc;

use foldhash::HashMap;
use harnesslens_adapter_api::wire::tokens_within;

use super::baseline::Baseline;
use super::change::{Change, ChangeKind, WITHHELD};
use super::field::JsonType;
use super::known_field::KnownField;
use super::object::{self, ANY_KEY, Member, Object};
use super::record_changes::{OnChange, RecordChanges};
use super::renames;
use super::rules::{Discriminator, Inside};
use super::shape::{Shape, ShapeField};

pub struct Comparer<'b> {
    baseline: &'b Baseline,
    /// The known families that were met.
    families: HashMap<String, Rc<Shape<'b>>>,
}

impl<'b> Comparer<'b> {
    pub fn new(baseline: &'b Baseline) -> Self {
        Self { baseline, families: HashMap::default() }
    }

    pub fn record<'o>(&mut self, family: &str, json: &str, on_change: &'o mut OnChange<'o>) {
        let mut changes = RecordChanges::new(on_change);
        match (Object::parse(json.trim_start()), self.shape(family)) {
            (None, _) => {}
            (Some(Err(_)), _) => changes.add(Change::new(ChangeKind::OverLimit), json),
            (Some(Ok(object)), Some(shape)) => compare_object(shape, &object, &mut changes),
            (Some(Ok(_)), None) => {
                let family = if object::is_word(family) { family } else { WITHHELD };
                changes.add(Change::new(ChangeKind::UnknownType).found(family), json);
            }
        }
        changes.pass_on();
    }

    fn shape(&mut self, family: &str) -> Option<Rc<Shape<'b>>> {
        if let Some(shape) = self.families.get(family) {
            return Some(Rc::clone(shape));
        }
        let shape = Shape::new(self.baseline, family.to_owned())?;
        self.families.insert(family.to_owned(), Rc::clone(&shape));
        Some(shape)
    }
}

fn compare_object<'j>(
    mut shape: Rc<Shape<'_>>,
    object: &Object<'j>,
    changes: &mut RecordChanges<'j, '_>,
) {
    while let Some(Discriminator { key, is_subtype, state_without }) = &shape.discriminator {
        let name = &shape.name;
        let Some(value) = object.get(key) else {
            if shape.fields.is_some() {
                break;
            }
            return changes.add(Change::at(ChangeKind::MissingField, name, key), object.json);
        };
        let Some(variant) = shape.variant(value) else {
            let is_text = JsonType::from_json(value) == JsonType::String;
            let is_state = state_without
                .as_ref()
                .is_some_and(|keys| !keys.iter().any(|key| object.holds(key)));
            let kind = if is_text && (*is_subtype || is_state) {
                ChangeKind::NewValue
            } else {
                ChangeKind::UnknownType
            };
            let word = object::word(value);
            let change = Change::at(kind, name, key).found(word.as_deref().unwrap_or(WITHHELD));
            if let Some(tokens) =
                tokens_within(object.json).filter(|_| kind == ChangeKind::NewValue)
            {
                changes.add_uncounted(name, key, object.json, tokens);
            }
            return changes.add(change, object.json);
        };
        shape = variant;
    }
    compare_members(&shape, object, changes);
}

fn compare_members<'j>(
    shape: &Shape<'_>,
    object: &Object<'j>,
    changes: &mut RecordChanges<'j, '_>,
) {
    let Some(fields) = &shape.fields else { return };
    let mut unknown_keys = Vec::new();
    for (key, value) in object.members() {
        match fields.get(key) {
            Some(field) => compare_value(shape, field, value, object, changes),
            None if object::is_key(key) => unknown_keys.push((key, value)),
            None => {}
        }
    }
    if !unknown_keys.is_empty() && object.looks_like_a_map() {
        unknown_keys.clear();
    }
    unknown_keys.sort_by_key(|(key, _)| *key);
    let mut absent: Vec<_> = (fields.expected.iter())
        .filter(|key| object.get(key).is_none())
        .filter_map(|key| Some(KnownField::new(shape, fields.get(key)?)))
        .collect();
    renames::pair(&mut absent, &mut unknown_keys, object, changes);
    for known in absent {
        if let Some(change) = known.change_if_absent(object) {
            changes.add(change, object.json);
        }
    }
    if let Some(((key, value), tokens)) = token_counts(&unknown_keys) {
        let key = if fields.is_open { ANY_KEY } else { key };
        changes.add_uncounted(&shape.name, key, value, tokens);
    }
    if fields.is_open {
        return;
    }
    for (key, value) in unknown_keys {
        changes.add(Change::at(ChangeKind::NewField, &shape.name, key), value);
    }
}

/// The first of `members` that holds token counts or is one, and their sum.
fn token_counts<'k, 'j>(members: &[Member<'k, 'j>]) -> Option<(Member<'k, 'j>, u64)> {
    let mut numbers = String::new();
    let mut first_number = None;
    for &(key, value) in members {
        match JsonType::from_json(value) {
            JsonType::Number => {
                numbers += &format!("\"{key}\":{value},");
                first_number = first_number.or(Some((key, value)));
            }
            JsonType::Object | JsonType::Array => {
                if let Some(tokens) = tokens_within(value) {
                    return Some(((key, value), tokens));
                }
            }
            _ => {}
        }
    }
    first_number.zip(tokens_within(&numbers))
}

/// Compares the `value` that a field has in `object`, and all that it holds.
fn compare_value<'b, 'j>(
    shape: &Shape<'b>,
    field: &ShapeField<'b>,
    value: &'j str,
    object: &Object<'_>,
    changes: &mut RecordChanges<'j, '_>,
) {
    KnownField::new(shape, field).check(value, object, changes);
    changes.has_known_counts |= field.is_count;
    let Some(below) = shape.below(field, value) else { return };
    for object in Object::all_in(value) {
        let Ok(object) = object else {
            changes.add(Change::new(ChangeKind::OverLimit), value);
            continue;
        };
        if field.rules.inside == Inside::Shapes {
            compare_object(Rc::clone(below), &object, changes);
        } else if let Some(any) = below.fields.as_ref().and_then(|fields| fields.get(ANY_KEY)) {
            for (_, value) in object.members() {
                compare_value(below, any, value, &object, changes);
            }
        }
    }
}
