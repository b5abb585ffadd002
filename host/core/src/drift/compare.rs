//! Compares one record with a baseline.
//!
//! Nothing is looked for below an unknown key or type: no rule says yet which part is user data.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;

use super::baseline::{Baseline, OTHER_KEYS};
use super::change::{Change, ChangeKind, WITHHELD};
use super::field::{Field, Type};
use super::object::{self, ANY_KEY, Object};
use super::rules::{Discriminator, Inside, Need, Role};

/// Takes a change, and the part of the record that shows it.
pub type Note<'n> = dyn FnMut(Change, &str) + 'n;

pub struct Comparer<'b> {
    baseline: &'b Baseline,
    shapes: HashMap<String, Rc<Shape<'b>>>,
}

/// A shape of the vocabulary, with the rules applied.
struct Shape<'b> {
    name: String,
    discriminator: Option<Discriminator>,
    fields: Option<BTreeMap<&'b str, (&'b Field, Role)>>,
}

impl<'b> Comparer<'b> {
    pub fn new(baseline: &'b Baseline) -> Self {
        Self { baseline, shapes: HashMap::default() }
    }

    pub fn record(&mut self, family: &str, json: &str, note: &mut Note<'_>) {
        let Some(object) = Object::parse(json.trim_start()) else { return };
        match self.shape(family) {
            Some(shape) => self.object(shape, &object, note),
            None => {
                let family = if object::is_word(family) { family } else { WITHHELD };
                note(Change::new(ChangeKind::UnknownType).found(family), json);
            }
        }
    }

    fn shape(&mut self, name: &str) -> Option<Rc<Shape<'b>>> {
        if let Some(shape) = self.shapes.get(name) {
            return Some(Rc::clone(shape));
        }
        let Baseline { rules, vocabulary, .. } = self.baseline;
        let discriminator = rules.discriminator(name);
        // A list that was only ever seen empty can still hold blocks of an unknown type.
        let holds_types = discriminator.is_some() && !name.ends_with(')');
        if !holds_types && !self.baseline.knows(name) {
            return None;
        }
        let fields = vocabulary.get(name).map(|fields| {
            let role = |key| rules.role(&format!("{name}.{key}"));
            fields.iter().map(|(key, field)| (key.as_str(), (field, role(key)))).collect()
        });
        let shape = Rc::new(Shape { name: name.to_owned(), discriminator, fields });
        self.shapes.insert(name.to_owned(), Rc::clone(&shape));
        Some(shape)
    }

    fn object(&mut self, mut shape: Rc<Shape<'b>>, object: &Object<'_>, note: &mut Note<'_>) {
        while let Some(Discriminator { key, is_subtype, state_without }) = &shape.discriminator {
            let name = &shape.name;
            let Some(value) = object.get(key) else {
                if shape.fields.is_some() {
                    break;
                }
                return note(Change::at(ChangeKind::MissingField, name, key), object.json);
            };
            let word = object::word(value);
            let Some(variant) = word.as_ref().and_then(|it| self.shape(&format!("{name}({it})")))
            else {
                let is_text = Type::of(value) == Type::String;
                let is_state = state_without
                    .as_ref()
                    .is_some_and(|keys| !keys.iter().any(|key| object.holds(key)));
                let kind = if is_text && (*is_subtype || is_state) {
                    ChangeKind::NewValue
                } else {
                    ChangeKind::UnknownType
                };
                let change = Change::at(kind, name, key).found(word.as_deref().unwrap_or(WITHHELD));
                return note(change, object.json);
            };
            shape = variant;
        }
        self.members(&shape, object, note);
    }

    fn members(&mut self, shape: &Shape<'b>, object: &Object<'_>, note: &mut Note<'_>) {
        let Some(fields) = &shape.fields else { return };
        let mut unknown_keys = Vec::new();
        for (key, value) in object.members() {
            match fields.get(key).filter(|_| key != OTHER_KEYS) {
                Some((field, role)) => {
                    Member { shape: &shape.name, key, field, role }.check(value, object, note);
                    self.descend(&shape.name, key, role.inside, value, note);
                }
                None if object::is_key(key) => unknown_keys.push((key, value)),
                None => {}
            }
        }
        if !unknown_keys.is_empty() && object.looks_like_a_map() {
            unknown_keys.clear();
        }
        let mut absent: Vec<_> = (fields.iter())
            .filter(|(_, (field, role))| !field.sometimes_absent || !role.figures.is_empty())
            .filter(|(key, _)| **key != OTHER_KEYS && object.get(key).is_none())
            .map(|(key, (field, role))| Member { shape: &shape.name, key, field, role })
            .collect();
        pair_renames(&mut absent, &mut unknown_keys, object, note);
        for member in absent {
            member.lacking(object).into_iter().for_each(|change| note(change, object.json));
        }
        for (key, value) in unknown_keys.into_iter().filter(|_| !fields.contains_key(OTHER_KEYS)) {
            note(Change::at(ChangeKind::NewField, &shape.name, key), value);
        }
    }

    fn descend(
        &mut self,
        shape: &str,
        key: &str,
        inside: Inside,
        value: &str,
        note: &mut Note<'_>,
    ) {
        if inside == Inside::Opaque || !matches!(Type::of(value), Type::Object | Type::Array) {
            return;
        }
        let (suffix, objects) = Object::all_in(value);
        let Some(shape) = self.shape(&format!("{shape}.{key}{suffix}")) else { return };
        for object in objects {
            if inside == Inside::Shapes {
                self.object(Rc::clone(&shape), &object, note);
            } else if let Some((field, role)) = shape.fields.as_ref().and_then(|it| it.get(ANY_KEY))
            {
                for (_, value) in object.members() {
                    let member = Member { shape: &shape.name, key: ANY_KEY, field, role };
                    member.check(value, &object, note);
                    self.descend(&shape.name, ANY_KEY, role.inside, value, note);
                }
            }
        }
    }
}

/// Takes each figure's field that a new key seems to have replaced out of both lists, likest first.
fn pair_renames(
    absent: &mut Vec<Member<'_>>,
    unknown_keys: &mut Vec<(&str, &str)>,
    object: &Object<'_>,
    note: &mut Note<'_>,
) {
    loop {
        let pairs =
            (0..absent.len()).flat_map(|old| (0..unknown_keys.len()).map(move |new| (old, new)));
        let likest = pairs
            .filter(|&(old, new)| absent[old].may_now_be(unknown_keys[new], object))
            .max_by_key(|&(old, new)| object::likeness(absent[old].key, unknown_keys[new].0));
        let Some((old, new)) = likest else { return };
        let (key, value) = unknown_keys.remove(new);
        note(absent.remove(old).change(ChangeKind::RenamedField).found(key), value);
    }
}

/// A field of the vocabulary, in its place.
struct Member<'m> {
    shape: &'m str,
    key: &'m str,
    field: &'m Field,
    role: &'m Role,
}

impl Member<'_> {
    fn change(&self, kind: ChangeKind) -> Change {
        Change { figures: self.role.figures.clone(), ..Change::at(kind, self.shape, self.key) }
    }

    fn is_required(&self, object: &Object<'_>) -> bool {
        match &self.role.need {
            Need::Always => true,
            Need::With(sibling) => object.has(sibling),
            Need::Since(_) | Need::Never => false,
        }
    }

    /// A field that may be absent anyway needs a like name to count as renamed.
    fn may_now_be(&self, (key, value): (&str, &str), object: &Object<'_>) -> bool {
        !self.role.figures.is_empty()
            && self.field.types.contains(&Type::of(value))
            && (self.is_required(object) || object::alike(self.key, key))
    }

    /// What it means that `object` has no value for it.
    fn lacking(&self, object: &Object<'_>) -> Option<Change> {
        match &self.role.need {
            _ if self.is_required(object) => Some(self.change(ChangeKind::MissingField)),
            Need::Since(release) => Some(Change {
                since: Some(release.clone()),
                ..self.change(ChangeKind::MissingField)
            }),
            _ if self.field.sometimes_absent || !self.role.figures.is_empty() => None,
            _ => Some(self.change(ChangeKind::AbsentField)),
        }
    }

    fn check(&self, value: &str, object: &Object<'_>, note: &mut Note<'_>) {
        let found = Type::of(value);
        if !self.field.admits(found) && (found != Type::Null || self.is_required(object)) {
            let kind = if self.role.figures.is_empty() {
                ChangeKind::NewType
            } else {
                ChangeKind::RetypedField
            };
            let expected = Some(self.field.type_names());
            note(Change { expected, ..self.change(kind).found(found.name()) }, value);
        } else if self.role.has_values && matches!(found, Type::String | Type::Number) {
            let word = object::word(value);
            if word.as_deref().is_none_or(|word| !self.field.values.contains(word)) {
                note(
                    self.change(ChangeKind::NewValue).found(word.as_deref().unwrap_or(WITHHELD)),
                    value,
                );
            }
        }
    }
}
