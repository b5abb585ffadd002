//! How version 1.0 exports its root module.

use abi_stable::library::{
    __call_root_module_loader, CheckTypeLayout, LibHeader, RootModule, RootModuleResult,
};
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::RSlice;
use abi_stable::{StableAbi, declare_root_module_statics, package_version_strings};

use crate::{MODULE, ModuleRef};

#[repr(C)]
#[derive(StableAbi)]
pub struct Output {
    pub context: *mut (),
    pub write: unsafe extern "C" fn(*mut (), RSlice<'_, u8>) -> bool,
}

impl RootModule for ModuleRef {
    declare_root_module_statics! {ModuleRef}

    const BASE_NAME: &'static str = "harnesslens_adapter";
    const NAME: &'static str = "harnesslens_adapter";
    const VERSION_STRINGS: VersionStrings = package_version_strings!();
}

extern "C" fn construct() -> RootModuleResult {
    __call_root_module_loader(|| MODULE.leak_into_prefix())
}

#[unsafe(export_name = "harnesslens_adapter_v1")]
// SAFETY: `construct` returns a `ModuleRef`.
static HEADER: LibHeader =
    unsafe { LibHeader::from_constructor::<ModuleRef>(construct, CheckTypeLayout::Yes) };
