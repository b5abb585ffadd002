//! Compares one record with a baseline.
//!
//! Nothing is looked for below an unknown key or type: no rule says yet which part is user data.

use std::rc::Rc;

use foldhash::HashMap;

use super::baseline::Baseline;
use super::change::{Change, ChangeKind, WITHHELD};
use super::field::{Field, JsonType};
use super::object::{self, ANY_KEY, Object};
use super::rules::{Discriminator, FieldRules, Inside, Requirement};
use super::shape::{Shape, ShapeField};

/// Takes a change, and the part of the record that shows it.
pub type OnChange<'n> = dyn FnMut(Change, &str) + 'n;

pub struct Comparer<'b> {
    baseline: &'b Baseline,
    /// The known families that were met.
    families: HashMap<String, Rc<Shape<'b>>>,
}

impl<'b> Comparer<'b> {
    pub fn new(baseline: &'b Baseline) -> Self {
        Self { baseline, families: HashMap::default() }
    }

    pub fn record(&mut self, family: &str, json: &str, on_change: &mut OnChange<'_>) {
        let Some(object) = Object::parse(json.trim_start()) else { return };
        let Ok(object) = object else { return on_change(Change::new(ChangeKind::OverLimit), json) };
        match self.shape(family) {
            Some(shape) => compare_object(shape, &object, on_change),
            None => {
                let family = if object::is_word(family) { family } else { WITHHELD };
                on_change(Change::new(ChangeKind::UnknownType).found(family), json);
            }
        }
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

fn compare_object(mut shape: Rc<Shape<'_>>, object: &Object<'_>, on_change: &mut OnChange<'_>) {
    while let Some(Discriminator { key, is_subtype, state_without }) = &shape.discriminator {
        let name = &shape.name;
        let Some(value) = object.get(key) else {
            if shape.fields.is_some() {
                break;
            }
            return on_change(Change::at(ChangeKind::MissingField, name, key), object.json);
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
            return on_change(change, object.json);
        };
        shape = variant;
    }
    compare_members(&shape, object, on_change);
}

fn compare_members(shape: &Shape<'_>, object: &Object<'_>, on_change: &mut OnChange<'_>) {
    let Some(fields) = &shape.fields else { return };
    let mut unknown_keys = Vec::new();
    for (key, value) in object.members() {
        match fields.get(key) {
            Some(field) => compare_value(shape, field, value, object, on_change),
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
    pair_renames(&mut absent, &mut unknown_keys, object, on_change);
    for known in absent {
        if let Some(change) = known.change_if_absent(object) {
            on_change(change, object.json);
        }
    }
    for (key, value) in unknown_keys.into_iter().filter(|_| !fields.is_open) {
        on_change(Change::at(ChangeKind::NewField, &shape.name, key), value);
    }
}

/// Compares the `value` that a field has in `object`, and all that it holds.
fn compare_value<'b>(
    shape: &Shape<'b>,
    field: &ShapeField<'b>,
    value: &str,
    object: &Object<'_>,
    on_change: &mut OnChange<'_>,
) {
    KnownField::new(shape, field).check(value, object, on_change);
    let Some(below) = shape.below(field, value) else { return };
    for object in Object::all_in(value) {
        let Ok(object) = object else {
            on_change(Change::new(ChangeKind::OverLimit), value);
            continue;
        };
        if field.rules.inside == Inside::Shapes {
            compare_object(Rc::clone(below), &object, on_change);
        } else if let Some(any) = below.fields.as_ref().and_then(|fields| fields.get(ANY_KEY)) {
            for (_, value) in object.members() {
                compare_value(below, any, value, &object, on_change);
            }
        }
    }
}

/// Reports each absent field that an unknown key seems to have replaced, and removes the two from
/// their lists. The most similar names are paired first.
fn pair_renames(
    absent: &mut Vec<KnownField<'_>>,
    unknown_keys: &mut Vec<(&str, &str)>,
    object: &Object<'_>,
    on_change: &mut OnChange<'_>,
) {
    loop {
        let pairs =
            (0..absent.len()).flat_map(|old| (0..unknown_keys.len()).map(move |new| (old, new)));
        let most_similar = pairs
            .filter(|&(old, new)| absent[old].may_be_renamed_to(unknown_keys[new], object))
            .max_by_key(|&(old, new)| object::likeness(absent[old].key, unknown_keys[new].0));
        let Some((old, new)) = most_similar else { return };
        let (key, value) = unknown_keys.remove(new);
        on_change(absent.remove(old).change(ChangeKind::RenamedField).found(key), value);
    }
}

/// A field of the vocabulary, in its place.
struct KnownField<'m> {
    shape: &'m str,
    key: &'m str,
    field: &'m Field,
    field_rules: &'m FieldRules,
}

impl<'m> KnownField<'m> {
    fn new(shape: &'m Shape<'_>, known: &'m ShapeField<'_>) -> Self {
        Self { shape: &shape.name, key: known.key, field: known.field, field_rules: &known.rules }
    }

    fn change(&self, kind: ChangeKind) -> Change {
        Change {
            figures: self.field_rules.figures.clone(),
            ..Change::at(kind, self.shape, self.key)
        }
    }

    fn is_required(&self, object: &Object<'_>) -> bool {
        match &self.field_rules.requirement {
            Requirement::Always => true,
            Requirement::With(sibling) => object.has(sibling),
            Requirement::Since(_) | Requirement::Never => false,
        }
    }

    /// A field that may be absent anyway needs a similar name to count as renamed.
    fn may_be_renamed_to(&self, (key, value): (&str, &str), object: &Object<'_>) -> bool {
        !self.field_rules.figures.is_empty()
            && self.field.types.contains(&JsonType::from_json(value))
            && (self.is_required(object) || object::alike(self.key, key))
    }

    /// What it means that `object` has no value for it.
    fn change_if_absent(&self, object: &Object<'_>) -> Option<Change> {
        match &self.field_rules.requirement {
            _ if self.is_required(object) => Some(self.change(ChangeKind::MissingField)),
            Requirement::Since(release) => Some(Change {
                since: Some(release.clone()),
                ..self.change(ChangeKind::MissingField)
            }),
            _ if self.field.sometimes_absent || !self.field_rules.figures.is_empty() => None,
            _ => Some(self.change(ChangeKind::AbsentField)),
        }
    }

    fn check(&self, value: &str, object: &Object<'_>, on_change: &mut OnChange<'_>) {
        let found = JsonType::from_json(value);
        if !self.field.admits(found) && (found != JsonType::Null || self.is_required(object)) {
            let kind = if self.field_rules.figures.is_empty() {
                ChangeKind::NewType
            } else {
                ChangeKind::RetypedField
            };
            let expected = Some(self.field.type_names());
            on_change(Change { expected, ..self.change(kind).found(found.name()) }, value);
        } else if self.field_rules.has_values
            && matches!(found, JsonType::String | JsonType::Number)
            && !self.field.values.contains(value.trim_matches('"'))
        {
            let word = object::word(value);
            if word.as_deref().is_none_or(|word| !self.field.values.contains(word)) {
                on_change(
                    self.change(ChangeKind::NewValue).found(word.as_deref().unwrap_or(WITHHELD)),
                    value,
                );
            }
        }
    }
}
