//! TOML as [`Node`]s.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::limit::{ALL_VALUES, TOML_SEPARATORS};
use super::node::{ConfigFile, Node, Value};
use crate::assets::{Fault, Flaw};

/// The root, and no less than the number of values.
pub(super) fn parse(file: &ConfigFile<'_>) -> Result<(Node, usize), Flaw> {
    // The parser has no limit of its own, so they are counted beforehand, in strings too.
    let separators = file.text.bytes().filter(|byte| b".,=[".contains(byte)).count();
    TOML_SEPARATORS.check(separators, &file.path)?;
    ALL_VALUES.check(file.earlier_values + separators, &file.path)?;
    let table = DeTable::parse(file.text).map_err(|error| match error.span() {
        Some(span) => file.flaw(span.start, Fault::InvalidToml),
        None => Flaw::new(Fault::InvalidToml, &*file.path),
    })?;
    // Tables are sorted by key, so lines are looked up in no order.
    let line_ends = memchr::memchr_iter(b'\n', file.text.as_bytes()).collect();
    let converter = Converter { file, line_ends };
    Ok((file.node(1, converter.value(DeValue::Table(table.into_inner()))), separators))
}

struct Converter<'a> {
    file: &'a ConfigFile<'a>,
    line_ends: Vec<usize>,
}

impl Converter<'_> {
    fn node(&self, value: Spanned<DeValue<'_>>) -> Node {
        let line = self.line_ends.partition_point(|&end| end < value.span().start) + 1;
        self.file.node(line as u32, self.value(value.into_inner()))
    }

    fn value(&self, value: DeValue<'_>) -> Value {
        match value {
            DeValue::Table(table) => {
                let mut entries = Vec::new();
                for (key, item) in table {
                    entries.push((key.into_inner().into(), self.node(item)));
                }
                Value::table(entries)
            }
            DeValue::Array(items) => {
                Value::List(items.into_iter().map(|item| self.node(item)).collect())
            }
            DeValue::String(text) => Value::Text(text.into()),
            DeValue::Boolean(flag) => Value::Flag(flag),
            DeValue::Integer(number) => u64::from_str_radix(number.as_str(), number.radix())
                .map_or(Value::Other, Value::Count),
            _ => Value::Other,
        }
    }
}
