//! Opens a library and checks its layout. Only a worker does this.

#![allow(unsafe_code, reason = "loading a library runs its code")]

use std::error::Error;
use std::path::Path;

use abi_stable::StableAbi;
use abi_stable::abi_stability::check_layout_compatibility;
use abi_stable::library::AbiHeaderRef;
use harnesslens_adapter_api::abi::{ModuleRef, SYMBOL};
use libloading::Library;

/// The root module of the library at the absolute `path`, or one line on why there is none.
pub fn load(path: &Path) -> Result<ModuleRef, String> {
    // SAFETY: a library's constructors can do anything, which is why this runs in a worker.
    let library = unsafe { Library::new(path) }.map_err(|error| {
        let cause = error.source().unwrap_or(&error).to_string();
        let cause = cause.trim_start_matches(&format!("{}: ", path.display())).to_owned();
        format!("it is not a loadable library ({cause})")
    })?;
    // The module points into the library, so it is never unloaded.
    let library: &'static Library = Box::leak(Box::new(library));

    // SAFETY: this symbol names a static that starts with abi_stable's header. `upgrade` checks
    // the header's magic string and version before it reads any further.
    let header = *unsafe { library.get::<AbiHeaderRef>(SYMBOL) }.map_err(|_| {
        format!("it does not export `{SYMBOL}`: it is no adapter, or is for another major version")
    })?;
    let header = header.upgrade().map_err(|_| "it was built with an incompatible abi_stable")?;

    // abi_stable's own check wants a plugin to have every function that the host has, which would
    // refuse all older plugins. Either side may be the one with more.
    let (ours, theirs) = (ModuleRef::LAYOUT, header.layout().ok_or("it carries no type layout")?);
    if check_layout_compatibility(ours, theirs).is_err()
        && check_layout_compatibility(theirs, ours).is_err()
    {
        return Err(format!(
            "its layout does not match this host's (it was built with adapter-api {})",
            header.version_strings()
        ));
    }
    // SAFETY: the layouts were just found to be compatible.
    unsafe { header.unchecked_layout() }.map_err(|_| "it failed to build its root module".into())
}
