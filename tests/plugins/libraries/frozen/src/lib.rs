//! An adapter that holds its own copy of version 1.0 of the interface. It must never change.
//!
//! It sends every message, kind of event and field of 1.0. It sends content whether or not that
//! was asked for, and all of its content holds the word `unasked`.

mod answers;
mod export;
mod wire;

use abi_stable::StableAbi;
use abi_stable::std_types::{RResult, RSlice, RString};

use self::export::Output;

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = ModuleRef)), missing_field(option))]
pub struct Module {
    pub manifest: extern "C" fn() -> RResult<RString, RString>,
    #[sabi(last_prefix_field)]
    pub call: unsafe extern "C" fn(RSlice<'_, u8>, Output) -> RResult<(), RString>,
}

const MODULE: Module = Module { manifest, call };

const MANIFEST: &str = r#"{
    "id": "frozen",
    "aliases": ["ice"],
    "display_name": "Frozen",
    "adapter_version": "1.0.0",
    "api_version": "1.0.0",
    "capabilities": ["session-analysis", "asset-inventory", "checkup"],
    "last_validated": "2.0.0",
    "homes": [{"default": ".frozen", "moved_by": [["FROZEN_HOME", ""]]}],
    "unseen": [{"strings": {"events": "*", "path": "token"}, "reason": "it is opaque"}],
    "delivered": [{"events": "system:reminder", "path": "rendered"}]
}"#;

extern "C" fn manifest() -> RResult<RString, RString> {
    RResult::ROk(MANIFEST.into())
}

unsafe extern "C" fn call(request: RSlice<'_, u8>, output: Output) -> RResult<(), RString> {
    let Ok(request) = rmp_serde::from_slice(&request) else {
        return RResult::RErr("a request that version 1.0 cannot read".into());
    };
    let messages = answers::to(request).into_iter().map(Some).chain([None]);
    let batch: Vec<u8> = messages.flat_map(|it| rmp_serde::to_vec_named(&it).unwrap()).collect();
    // SAFETY: the host keeps `output` valid until this call returns.
    unsafe { (output.write)(output.context, batch.as_slice().into()) };
    RResult::ROk(())
}
