//! The hand-written half of a baseline: how to read a format's records, and what matters in them.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;
use serde::{Deserialize, Serialize};

use super::pattern::Pattern;

type Patterns = BTreeSet<Pattern>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// For a shape, the key that holds its record or block type.
    types: BTreeMap<Pattern, String>,
    /// The same, where the adapter copes with a type that it does not know.
    subtypes: BTreeMap<Pattern, String>,
    /// Fields whose values are vocabulary.
    values: Patterns,
    /// Fields that hold user data, and are not looked into unless a figure needs a part of one.
    opaque: Patterns,
    /// Objects whose keys are user data, and whose values are not.
    maps: Patterns,
    /// For each figure, the fields that it depends on.
    figures: BTreeMap<String, Patterns>,
    /// Those of the figures' fields that a sound record may lack.
    optional: Patterns,
    /// Optional fields that are there whenever a sibling, `key` or `key=value`, is.
    required_with: BTreeMap<Pattern, String>,
    /// Optional fields that every release from this one on writes.
    required_since: BTreeMap<Pattern, Version>,
    /// For a shape in `types`, the keys without which an object of an unknown type is mere state,
    /// which the adapter skips. It is left out when empty, so that older programs read the file.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    state_without: BTreeMap<Pattern, Vec<String>>,
}

/// The key that tells the variants of a shape apart.
#[derive(Debug, Clone)]
pub struct Discriminator {
    pub key: String,
    pub is_subtype: bool,
    /// The adapter also copes with an unknown type that has none of these keys.
    pub state_without: Option<Vec<String>>,
}

/// What lies below a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inside {
    Shapes,
    /// Shapes, under keys that are user data.
    Map,
    Opaque,
}

/// When a record must have a field.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Requirement {
    Always,
    With(String),
    Since(Version),
    Never,
}

/// What the rules say about one field.
#[derive(Debug, Clone)]
pub struct FieldRules {
    pub inside: Inside,
    pub has_values: bool,
    /// Those that depend on it, or on something inside it.
    pub figures: Vec<String>,
    pub requirement: Requirement,
}

impl Rules {
    /// For a format that has no rules yet. Anything below a record's own keys could be user data.
    pub fn cautious() -> Self {
        let any_record = Pattern::try_from("*".to_owned()).expect("it has no brace");
        let any_field = Pattern::try_from("*{,(*)}.*".to_owned()).expect("its braces match");
        Self {
            types: BTreeMap::from([(any_record, "type".to_owned())]),
            opaque: Patterns::from([any_field]),
            ..Self::default()
        }
    }

    /// Adds `other`'s rules. Where both have one for a pattern, that of `self` is kept.
    pub fn absorb(&mut self, other: Self) {
        fn fill<V>(own: &mut BTreeMap<Pattern, V>, mut other: BTreeMap<Pattern, V>) {
            other.append(own);
            *own = other;
        }
        fill(&mut self.types, other.types);
        fill(&mut self.subtypes, other.subtypes);
        fill(&mut self.required_with, other.required_with);
        fill(&mut self.required_since, other.required_since);
        fill(&mut self.state_without, other.state_without);
        self.values.extend(other.values);
        self.opaque.extend(other.opaque);
        self.maps.extend(other.maps);
        self.optional.extend(other.optional);
        for (figure, fields) in other.figures {
            self.figures.entry(figure).or_default().extend(fields);
        }
    }

    /// Takes the `state_without` of the `carried` rules, since the adapter decides what it skips.
    pub fn adopt_state(&mut self, carried: Self) {
        self.state_without.extend(carried.state_without);
    }

    pub fn discriminator(&self, shape: &str) -> Option<Discriminator> {
        let (key, is_subtype) = match lookup(&self.types, shape) {
            Some(key) => (key, false),
            None => (lookup(&self.subtypes, shape)?, true),
        };
        Some(Discriminator { key, is_subtype, state_without: lookup(&self.state_without, shape) })
    }

    /// Whether a figure's pattern spells out the last key of `path`, which is then no user data.
    pub fn names(&self, path: &str) -> bool {
        self.figures.values().flatten().any(|pattern| pattern.names(path))
    }

    /// The first pattern of a figure that matches none of `paths`, as after a slip of the pen.
    pub fn figure_without_field(&self, paths: &[String]) -> Option<String> {
        let mut patterns = self.figures.values().flatten();
        let unmatched = patterns.find(|pattern| !paths.iter().any(|path| pattern.matches(path)));
        unmatched.cloned().map(String::from)
    }

    pub fn field_rules(&self, path: &str) -> FieldRules {
        let figures: Vec<_> = (self.figures.iter())
            .filter(|(_, fields)| fields.iter().any(|field| field.passes_through(path)))
            .map(|(figure, _)| figure.clone())
            .collect();
        let requirement =
            if figures.is_empty() { Requirement::Never } else { self.requirement(path) };
        let mut needed = self.figures.values().flatten();
        let is_opaque =
            any_matches(&self.opaque, path) && !needed.any(|field| field.leads_into(path));
        let inside = if is_opaque {
            Inside::Opaque
        } else if any_matches(&self.maps, path) {
            Inside::Map
        } else {
            Inside::Shapes
        };
        FieldRules { inside, has_values: any_matches(&self.values, path), figures, requirement }
    }

    /// When a record must have the field at `path`, which a figure depends on.
    fn requirement(&self, path: &str) -> Requirement {
        if let Some(sibling) = lookup(&self.required_with, path) {
            Requirement::With(sibling)
        } else if let Some(release) = lookup(&self.required_since, path) {
            Requirement::Since(release)
        } else if any_matches(&self.optional, path) {
            Requirement::Never
        } else {
            Requirement::Always
        }
    }
}

fn any_matches(patterns: &Patterns, path: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(path))
}

fn lookup<V: Clone>(rules: &BTreeMap<Pattern, V>, path: &str) -> Option<V> {
    rules.iter().find(|(pattern, _)| pattern.matches(path)).map(|(_, value)| value.clone())
}
