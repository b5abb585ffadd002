//! An adapter from a later 1.x, with one more of everything: a function, a capability, a manifest
//! key, a message, a kind of event, a field of an event, and a lane of usage.

#[path = "../../frozen/src/export.rs"]
mod export;

use abi_stable::StableAbi;
use abi_stable::std_types::{RResult, RSlice, RString};
use serde::Deserialize;
use serde_json::{Value, json};

use self::export::Output;

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = ModuleRef)), missing_field(option))]
pub struct Module {
    pub manifest: extern "C" fn() -> RResult<RString, RString>,
    #[sabi(last_prefix_field)]
    pub call: unsafe extern "C" fn(RSlice<'_, u8>, Output) -> RResult<(), RString>,
    pub forecast: extern "C" fn() -> RResult<RString, RString>,
}

const MODULE: Module = Module { manifest, call, forecast: manifest };

extern "C" fn manifest() -> RResult<RString, RString> {
    let manifest = json!({
        "id": "future", "display_name": "Future", "adapter_version": "1.0.0",
        "api_version": "1.9.0", "capabilities": ["session-analysis", "forecast"],
        "homes": [{"default": ".future", "shared": true}], "mascot": {"kind": "owl"},
    });
    RResult::ROk(manifest.to_string().into())
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Discover {},
    Read {},
}

fn answer(request: Request) -> Vec<Value> {
    let event = |key: u8, body: Value| {
        let event = json!({"key": format!("#{key:016}"), "body": body, "mood": [1.5, null]});
        json!({"event": [{"file": 0, "column": 3}, event]})
    };
    match request {
        Request::Discover {} => vec![json!({"source": {"path": "#log", "weight": -2}})],
        Request::Read {} => vec![
            json!({"file": "#log"}),
            json!({"scope": {"session_id": "tomorrow"}}),
            event(1, json!({"prophecy": {"odds": 0.5}})),
            json!({"omen": {"birds": [1, 2]}}),
            event(2, json!({"model_response": {"usage": {"output": 7, "video": 9}, "watts": 3}})),
            event(3, json!({"tool_call": {"call_id": "c", "name": "jump", "kind": "teleport"}})),
            json!({"tally": {"file": 0, "fate": "read", "records": 3, "emitted": 3, "errors": 0}}),
        ],
    }
}

/// JSON in which a string that starts with `#` stands for bytes.
struct Packed<'v>(&'v Value);

impl serde::Serialize for Packed<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) if text.starts_with('#') => {
                serializer.serialize_bytes(&text.as_bytes()[1..])
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(Packed)),
            Value::Object(map) => serializer.collect_map(map.iter().map(|(k, v)| (k, Packed(v)))),
            other => other.serialize(serializer),
        }
    }
}

unsafe extern "C" fn call(request: RSlice<'_, u8>, output: Output) -> RResult<(), RString> {
    let messages = rmp_serde::from_slice(&request).map(answer).unwrap_or_default();
    let messages = messages.iter().chain([&Value::Null]);
    let batch: Vec<u8> = messages.flat_map(|it| rmp_serde::to_vec(&Packed(it)).unwrap()).collect();
    // SAFETY: the host keeps `output` valid until this call returns.
    unsafe { (output.write)(output.context, batch.as_slice().into()) };
    RResult::ROk(())
}
