//! The shapes of a baseline's vocabulary, with its rules applied.
//!
//! A shape is built when a record first has it, and is linked to the shapes below it. Comparing a
//! record then takes no search of the rules, and builds no name.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::baseline::{Baseline, OTHER_KEYS};
use super::change::TOKENS;
use super::field::{Field, JsonType};
use super::object::{self, Object};
use super::rules::{Discriminator, FieldRules, Inside};

pub struct Shape<'b> {
    baseline: &'b Baseline,
    pub name: String,
    pub discriminator: Option<Discriminator>,
    /// The known variants that were met, by their discriminator as it was written.
    variants: RefCell<HashMap<Box<str>, Rc<Self>>>,
    pub fields: Option<ShapeFields<'b>>,
}

pub struct ShapeFields<'b> {
    by_key: HashMap<&'b str, ShapeField<'b>>,
    /// The keys whose absence is a change, in order.
    pub expected: Vec<&'b str>,
    /// Whether it may have keys beyond those listed.
    pub is_open: bool,
}

pub struct ShapeField<'b> {
    pub key: &'b str,
    pub field: &'b Field,
    pub rules: FieldRules,
    /// Whether it is a number that tokens are counted from.
    pub is_count: bool,
    as_object: OnceCell<Option<Rc<Shape<'b>>>>,
    as_list: OnceCell<Option<Rc<Shape<'b>>>>,
}

impl<'b> Shape<'b> {
    /// `None` if the baseline does not know it.
    pub fn new(baseline: &'b Baseline, name: String) -> Option<Rc<Self>> {
        let discriminator = baseline.rules.discriminator(&name);
        // A list that was only ever seen empty can still hold blocks of an unknown type.
        let holds_types = discriminator.is_some() && !name.ends_with(')');
        if !holds_types && !baseline.knows(&name) {
            return None;
        }
        let fields = ShapeFields::new(baseline, &name);
        Some(Rc::new(Self { baseline, name, discriminator, variants: RefCell::default(), fields }))
    }

    /// The variant whose discriminator has the JSON `value`.
    pub fn variant(&self, value: &str) -> Option<Rc<Self>> {
        if let Some(variant) = self.variants.borrow().get(value) {
            return Some(Rc::clone(variant));
        }
        let word = object::word(value)?;
        let variant = Self::new(self.baseline, format!("{}({word})", self.name))?;
        // With escapes, one word has spellings without end.
        if !value.contains('\\') {
            self.variants.borrow_mut().insert(value.into(), Rc::clone(&variant));
        }
        Some(variant)
    }

    /// The shape of the objects that the `value` of a field is or lists.
    pub fn below<'f>(&self, field: &'f ShapeField<'b>, value: &str) -> Option<&'f Rc<Self>> {
        let built = match JsonType::from_json(value) {
            _ if field.rules.inside == Inside::Opaque => return None,
            JsonType::Object => &field.as_object,
            JsonType::Array => &field.as_list,
            _ => return None,
        };
        let name = || format!("{}.{}{}", self.name, field.key, Object::suffix(value));
        built.get_or_init(|| Self::new(self.baseline, name())).as_ref()
    }
}

impl<'b> ShapeFields<'b> {
    fn new(baseline: &'b Baseline, shape: &str) -> Option<Self> {
        let known = baseline.vocabulary.get(shape)?;
        let is_open = known.contains_key(OTHER_KEYS);
        let mut fields = Self { by_key: HashMap::default(), expected: Vec::new(), is_open };
        for (key, field) in known.iter().filter(|(key, _)| *key != OTHER_KEYS) {
            let rules = baseline.rules.field_rules(&format!("{shape}.{key}"));
            if !field.sometimes_absent || !rules.figures.is_empty() {
                fields.expected.push(key);
            }
            let field = ShapeField {
                key,
                field,
                is_count: field.types.contains(&JsonType::Number)
                    && rules.figures.iter().any(|figure| figure == TOKENS),
                rules,
                as_object: OnceCell::new(),
                as_list: OnceCell::new(),
            };
            fields.by_key.insert(key, field);
        }
        Some(fields)
    }

    pub fn get(&self, key: &str) -> Option<&ShapeField<'b>> {
        self.by_key.get(key)
    }
}
