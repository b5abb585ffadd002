//! The usage reports whose tokens are now stored by call, as listed in a file's metadata.
//!
//! If the harness later deletes its record of those calls, the report is read whole again. Adding
//! it then would count the tokens twice.

use harnesslens_adapter_api::Key;
use parquet::file::metadata::KeyValue;

use super::id::{Id, parse_id};

const KEY: &str = "harnesslens.superseded_ids";

pub fn read(metadata: &[KeyValue]) -> impl Iterator<Item = Id> {
    listed(metadata).filter_map(|id| parse_id(id.as_bytes()))
}

/// The same ids, as the ledger has them.
pub fn keys(metadata: &[KeyValue]) -> impl Iterator<Item = Key> {
    listed(metadata).filter_map(Key::from_hex)
}

fn listed(metadata: &[KeyValue]) -> impl Iterator<Item = &str> {
    let lists =
        metadata.iter().filter(|pair| pair.key == KEY).filter_map(|pair| pair.value.as_deref());
    lists.flat_map(|list| list.split(' '))
}

pub fn add(metadata: &mut Vec<KeyValue>, ids: &[Id]) {
    if ids.is_empty() {
        return;
    }
    let all = read(metadata).chain(ids.iter().copied());
    let all: Vec<_> = all.map(|id| format!("{:032x}", u128::from_be_bytes(id))).collect();
    metadata.retain(|pair| pair.key != KEY);
    metadata.push(KeyValue::new(KEY.into(), all.join(" ")));
}
