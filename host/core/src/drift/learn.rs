//! Adds the names and types in records to a vocabulary.

use std::collections::BTreeSet;
use std::convert::Infallible;

use foldhash::HashMap;
use harnesslens_adapter_api::event::Body;
use semver::Version;
use typed_index_collections::{TiSlice, TiVec};

use super::baseline::{Baseline, Fields};
use super::field::{Field, JsonType};
use super::object::{self, ANY_KEY, Object};
use super::rules::{FieldRules, Inside};
use super::selected::selected_sources;
use crate::index::{HarnessIndex, SourceIndex};
use crate::report::release;
use crate::scan::{NativeRecord, Observer, Outcome, Reader, Row};

/// Objects nested deeper than this are taken for data.
const MAX_DEPTH: usize = 12;
/// How many shapes, fields, values and releases one run adds to a harness's baseline. The largest
/// whole baseline has a few thousand.
const MAX_NEW_NAMES: usize = 20_000;

/// Extends `baselines`, one for each granted harness, by the selected records. A harness without
/// one is passed over.
pub fn learn(
    reader: &Reader<'_>,
    baselines: &TiSlice<HarnessIndex, Option<Baseline>>,
) -> (TiVec<HarnessIndex, Option<Baseline>>, Outcome) {
    let selected = &selected_sources(reader);
    let (mut builder, mut outcome) = reader.read_totals(|| BaselineBuilder {
        selected,
        learners: baselines.iter().map(|it| it.clone().map(Learner::new)).collect(),
        current: None,
    });
    for account in outcome.accounts.iter().filter(|account| selected[account.source]) {
        builder.add_release(reader.plan.sources[account.source].harness, account.release.clone());
    }
    for (harness, learner) in builder.learners.iter_enumerated() {
        if learner.as_ref().is_some_and(|learner| learner.new_names > MAX_NEW_NAMES) {
            let message =
                format!("the baseline lacks the new names past the limit of {MAX_NEW_NAMES}");
            let id = reader.harnesses[harness].id();
            outcome.report.add_limit_met(Some(id), message);
        }
    }
    let learned = builder.learners.into_iter().map(|learner| learner?.finish());
    (learned.collect(), outcome)
}

struct BaselineBuilder<'a> {
    selected: &'a TiSlice<SourceIndex, bool>,
    learners: TiVec<HarnessIndex, Option<Learner>>,
    /// The harness and file of the last record, if it is selected.
    current: Option<(HarnessIndex, String)>,
}

impl BaselineBuilder<'_> {
    fn add_release(&mut self, harness: HarnessIndex, release: Option<Version>) {
        if let Some(learner) = &mut self.learners[harness]
            && let Some(release) = release
            && learner.admit(learner.baseline.releases.contains(&release))
        {
            learner.baseline.releases.insert(release);
        }
    }
}

impl Observer for BaselineBuilder<'_> {
    type Error = Infallible;

    fn row(&mut self, row: &Row<'_>) -> Result<(), Infallible> {
        if let Body::SessionMeta(meta) = &row.event.body
            && let Some((harness, path)) = &self.current
            && path == row.path
        {
            self.add_release(*harness, meta.harness_version.as_deref().and_then(release::parse));
        }
        Ok(())
    }

    fn wants_native(&self) -> bool {
        true
    }

    fn native(&mut self, record: &NativeRecord<'_>) {
        let NativeRecord { harness, source, path, native } = *record;
        self.current = self.selected[source].then(|| (harness, path.to_owned()));
        if self.current.is_some()
            && let Some(learner) = &mut self.learners[harness]
            && let Some(Ok(object)) = Object::parse(native.json.trim_start())
            && object::is_word(&native.family)
        {
            learner.has_records = true;
            learner.object(native.family.to_string(), &object, 0);
        }
    }
}

struct Learner {
    baseline: Baseline,
    rules_by_path: HashMap<String, FieldRules>,
    /// For each shape, the keys that all its objects have had. Only these can turn out to be absent.
    always_present: HashMap<String, Vec<String>>,
    has_records: bool,
    /// Those past the limit included.
    new_names: usize,
}

impl Learner {
    fn new(baseline: Baseline) -> Self {
        Self {
            baseline,
            rules_by_path: HashMap::default(),
            always_present: HashMap::default(),
            has_records: false,
            new_names: 0,
        }
    }

    /// The extended baseline, unless no record was read.
    fn finish(self) -> Option<Baseline> {
        if self.has_records { Some(self.baseline) } else { None }
    }

    /// Whether a name may be recorded.
    fn admit(&mut self, is_known: bool) -> bool {
        self.new_names += usize::from(!is_known);
        is_known || self.new_names <= MAX_NEW_NAMES
    }

    /// Whether `key` of `shape` is a field's name, and not user data.
    fn is_name(&self, shape: &str, key: &str) -> bool {
        object::is_key(key) || self.baseline.rules.names(&format!("{shape}.{key}"))
    }

    fn object(&mut self, mut shape: String, object: &Object<'_>, depth: usize) {
        while let Some(discriminator) = self.baseline.rules.discriminator(&shape)
            && let Some(value) = object.get(&discriminator.key)
        {
            let Some(variant) = object::word(value) else { return };
            shape = format!("{shape}({variant})");
        }
        let is_new = !self.baseline.vocabulary.contains_key(&shape);
        if depth > MAX_DEPTH || (is_new && object.looks_like_a_map()) || !self.admit(!is_new) {
            return;
        }
        let members: Vec<_> =
            object.members().filter(|(key, _)| self.is_name(&shape, key)).collect();
        let present: BTreeSet<_> = members.iter().map(|(key, _)| *key).collect();
        let always_present = self.always_present.entry(shape.clone());
        let fields = self.baseline.vocabulary.entry(shape.clone()).or_default();
        let always_present = always_present.or_insert_with(|| {
            if is_new {
                present.iter().map(|&key| key.to_owned()).collect()
            } else {
                fields.keys().cloned().collect()
            }
        });
        for key in always_present.extract_if(.., |key| !present.contains(key.as_str())) {
            if let Some(field) = fields.get_mut(&key) {
                field.sometimes_absent = true;
            }
        }
        for (key, value) in members {
            self.member(&shape, key, value, !is_new, depth);
        }
    }

    fn fields(&mut self, shape: &str) -> &mut Fields {
        self.baseline.vocabulary.entry(shape.to_owned()).or_default()
    }

    /// If the key is new to a shape that was `seen_before`, the earlier objects lacked it.
    fn member(&mut self, shape: &str, key: &str, value: &str, seen_before: bool, depth: usize) {
        let known = self.baseline.vocabulary.get(shape).and_then(|fields| fields.get(key));
        let word = object::word(value);
        let is_known_value =
            known.zip(word.as_deref()).is_some_and(|(it, word)| it.values.contains(word));
        if !self.admit(known.is_some()) {
            return;
        }
        let path = format!("{shape}.{key}");
        let rules = &self.baseline.rules;
        let field_rules =
            self.rules_by_path.entry(path.clone()).or_insert_with(|| rules.field_rules(&path));
        let FieldRules { inside, has_values, .. } = *field_rules;

        let word = word.filter(|_| has_values && self.admit(is_known_value));
        let new = Field { sometimes_absent: seen_before, ..Field::default() };
        let field = self.fields(shape).entry(key.to_owned()).or_insert(new);
        field.types.insert(JsonType::from_json(value));
        field.values.extend(word.map(|word| word.to_string()));
        if inside == Inside::Opaque {
            return;
        }
        let suffix = Object::suffix(value);
        for object in Object::all_in(value).flatten() {
            let shape = format!("{path}{suffix}");
            if inside == Inside::Shapes {
                self.object(shape, &object, depth + 1);
            } else {
                for (_, value) in object.members() {
                    self.member(&shape, ANY_KEY, value, true, depth + 1);
                }
            }
        }
    }
}
