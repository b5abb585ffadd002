//! What one field of a baseline expects of an object.

use harnesslens_adapter_api::wire::tokens_within;

use super::change::{Change, ChangeKind, WITHHELD};
use super::field::JsonType;
use super::object::{self, Member, Object};
use super::record_changes::RecordChanges;
use super::rules::Requirement;
use super::shape::{Shape, ShapeField};

/// A field of the vocabulary, in its place.
pub(super) struct KnownField<'s, 'b> {
    shape: &'s Shape<'b>,
    known: &'s ShapeField<'b>,
}

impl<'s, 'b> KnownField<'s, 'b> {
    pub fn new(shape: &'s Shape<'b>, known: &'s ShapeField<'b>) -> Self {
        Self { shape, known }
    }

    pub fn key(&self) -> &str {
        self.known.key
    }

    fn change(&self, kind: ChangeKind) -> Change {
        Change {
            figures: self.known.rules.figures.clone(),
            ..Change::at(kind, &self.shape.name, self.known.key)
        }
    }

    fn is_required(&self, object: &Object<'_>) -> bool {
        match &self.known.rules.requirement {
            Requirement::Always => true,
            Requirement::With(sibling) => object.has(sibling),
            Requirement::Since(_) | Requirement::Never => false,
        }
    }

    /// A field that may be absent anyway needs a sign of it to count as renamed.
    pub fn may_be_renamed_to(&self, new: Member<'_, '_>, object: &Object<'_>) -> bool {
        let rules = &self.known.rules;
        let is_required_since = matches!(rules.requirement, Requirement::Since(_));
        let inner = Object::parse(new.1).and_then(Result::ok);
        let has_moved_into_it = inner.is_some_and(|inner| inner.get(self.known.key).is_some());
        !rules.figures.is_empty()
            && !has_moved_into_it
            && self.known.field.types.contains(&JsonType::from_json(new.1))
            && (self.is_required(object) || is_required_since || self.resembles(new))
    }

    /// Whether the key has a similar name, or its value has only the keys that this one's had.
    fn resembles(&self, (key, value): Member<'_, '_>) -> bool {
        if object::alike(self.known.key, key) {
            return true;
        }
        let below = self.shape.below(self.known, value);
        let Some(fields) = below.and_then(|below| below.fields.as_ref()) else { return false };
        let Some(Ok(inner)) = Object::parse(value) else { return false };
        inner.members().count() > 1 && inner.members().all(|(key, _)| fields.get(key).is_some())
    }

    /// The change that says it is now called `new`.
    pub fn rename(&self, new: Member<'_, '_>, object: &Object<'_>) -> Change {
        let mut change = self.change(ChangeKind::RenamedField).found(new.0);
        if !self.resembles(new) {
            change.since = self.change_if_absent(object).and_then(|absence| absence.since);
        }
        change
    }

    /// How likely it is to be the field that is now called `key`.
    pub fn claim_to(&self, key: &str, object: &Object<'_>) -> (bool, usize) {
        (self.is_required(object), object::likeness(self.known.key, key))
    }

    /// What it means that `object` has no value for it.
    pub fn change_if_absent(&self, object: &Object<'_>) -> Option<Change> {
        match &self.known.rules.requirement {
            _ if self.is_required(object) => Some(self.change(ChangeKind::MissingField)),
            Requirement::Since(release) => Some(Change {
                since: Some(release.clone()),
                ..self.change(ChangeKind::MissingField)
            }),
            _ if self.known.field.sometimes_absent || !self.known.rules.figures.is_empty() => None,
            _ => Some(self.change(ChangeKind::AbsentField)),
        }
    }

    pub fn check<'j>(
        &self,
        value: &'j str,
        object: &Object<'_>,
        changes: &mut RecordChanges<'j, '_>,
    ) {
        let found = JsonType::from_json(value);
        if matches!(found, JsonType::Object | JsonType::Array)
            && self.known.field.has_only_plain_values()
            && let Some(tokens) = tokens_within(value)
        {
            changes.add_uncounted(&self.shape.name, self.known.key, value, tokens);
        }
        if !self.known.field.admits(found) && (found != JsonType::Null || self.is_required(object))
        {
            let kind = if self.known.rules.figures.is_empty() {
                ChangeKind::NewType
            } else {
                ChangeKind::RetypedField
            };
            let expected = Some(self.known.field.type_names());
            changes.add(Change { expected, ..self.change(kind).found(found.name()) }, value);
        } else if self.known.rules.has_values
            && matches!(found, JsonType::String | JsonType::Number)
            && !self.known.field.values.contains(value.trim_matches('"'))
        {
            let word = object::word(value);
            if word.as_deref().is_none_or(|word| !self.known.field.values.contains(word)) {
                changes.add(
                    self.change(ChangeKind::NewValue).found(word.as_deref().unwrap_or(WITHHELD)),
                    value,
                );
            }
        }
    }
}
