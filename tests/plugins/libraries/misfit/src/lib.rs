//! A library with the right symbol, whose `call` takes its arguments in the wrong order.

#[path = "../../frozen/src/export.rs"]
mod export;

use abi_stable::StableAbi;
use abi_stable::std_types::{RResult, RSlice, RString};

use self::export::Output;

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = ModuleRef)), missing_field(option))]
pub struct Module {
    pub manifest: extern "C" fn() -> RResult<RString, RString>,
    #[sabi(last_prefix_field)]
    pub call: unsafe extern "C" fn(Output, RSlice<'_, u8>) -> RResult<(), RString>,
}

const MODULE: Module = Module { manifest, call };

extern "C" fn manifest() -> RResult<RString, RString> {
    RResult::RErr("the host called a module of the wrong layout".into())
}

extern "C" fn call(_: Output, _: RSlice<'_, u8>) -> RResult<(), RString> {
    manifest().map(drop)
}
