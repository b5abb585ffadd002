//! The binary interface: two functions in an `abi_stable` root module.
//!
//! An adapter's author needs only [`export_adapter!`](crate::export_adapter). The names of this
//! crate, of these types and of their fields are compared when a library is loaded, so none may
//! change. A function may be appended to [`Module`].

#![allow(unsafe_code, reason = "this is the boundary")]

use std::panic::{self, AssertUnwindSafe};

use abi_stable::library::{CheckTypeLayout, LibHeader, RootModule};
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::{RResult, RSlice, RString};
use abi_stable::{StableAbi, declare_root_module_statics, package_version_strings};

use crate::wire::{Endpoint, Request};
use crate::{Adapter, serve};

/// The symbol of a library's [`Header`]. It holds the ABI's major version.
pub const SYMBOL: &str = "harnesslens_adapter_v1";

/// Where an adapter writes the batches of one answer.
#[repr(C)]
#[derive(StableAbi)]
pub struct Output {
    /// The host's, to be passed to `write`.
    pub context: *mut (),
    /// Takes one batch, and returns whether more are wanted.
    pub write: unsafe extern "C" fn(*mut (), RSlice<'_, u8>) -> bool,
}

/// The root module of an adapter.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = ModuleRef)), missing_field(option))]
pub struct Module {
    /// Returns the [`Manifest`](crate::Manifest) as JSON.
    pub manifest: extern "C" fn() -> RResult<RString, RString>,
    /// Answers one encoded [`Request`]. The `Output` is valid on this thread, until it returns.
    #[sabi(last_prefix_field)]
    pub call: unsafe extern "C" fn(RSlice<'_, u8>, Output) -> RResult<(), RString>,
}

impl RootModule for ModuleRef {
    declare_root_module_statics! {ModuleRef}

    const BASE_NAME: &'static str = "harnesslens_adapter";
    const NAME: &'static str = "harnesslens_adapter";
    const VERSION_STRINGS: VersionStrings = package_version_strings!();
}

impl ModuleRef {
    /// The root module of `A`. A linked adapter and a loaded one are both called through it.
    pub fn of<A: Adapter>() -> Self {
        Module { manifest: manifest::<A>, call: call::<A> }.leak_into_prefix()
    }

    /// The adapter's manifest, as JSON.
    pub fn manifest_json(self) -> Result<String, String> {
        self.manifest()().into_result().map(Into::into).map_err(Into::into)
    }

    /// Sends a request that is already encoded. See [`Endpoint::call`].
    pub fn call_encoded(
        self,
        request: &[u8],
        mut batch: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), String> {
        unsafe extern "C" fn write(context: *mut (), bytes: RSlice<'_, u8>) -> bool {
            // SAFETY: `context` points to `batch` below, which is borrowed for the whole call.
            let batch = unsafe { &mut *context.cast::<&mut dyn FnMut(&[u8]) -> bool>() };
            batch(bytes.as_slice())
        }

        let output = Output { context: (&raw mut batch).cast(), write };
        // SAFETY: `output` stays valid on this thread until the call returns.
        unsafe { ModuleRef::call(&self)(request.into(), output) }.into_result().map_err(Into::into)
    }
}

impl Endpoint for ModuleRef {
    fn call(
        &mut self,
        request: &Request<'_>,
        batch: &mut dyn FnMut(&[u8]) -> bool,
    ) -> Result<(), String> {
        self.call_encoded(&request.to_bytes(), batch)
    }
}

extern "C" fn manifest<A: Adapter>() -> RResult<RString, RString> {
    guarded(|| serde_json::to_string(&A::manifest()).map(RString::from))
}

unsafe extern "C" fn call<A: Adapter>(
    request: RSlice<'_, u8>,
    output: Output,
) -> RResult<(), RString> {
    // SAFETY: the caller keeps `output` valid on this thread, and the closure does not leave it.
    let mut write = |batch: &[u8]| unsafe { (output.write)(output.context, batch.into()) };
    guarded(|| serve::serve::<A>(request.as_slice(), &mut write))
}

/// A panic must not unwind into the other side. Its message is dropped, as it may quote a record.
fn guarded<T, E: ToString>(work: impl FnOnce() -> Result<T, E>) -> RResult<T, RString> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome.map_err(|error| error.to_string().into()).into(),
        Err(_) => RResult::RErr("it panicked".into()),
    }
}

/// What a library exports under [`SYMBOL`].
#[repr(transparent)]
pub struct Header(LibHeader);

impl Header {
    /// The header of `A`, with the layout that the host checks.
    pub const fn of<A: Adapter>() -> Self {
        extern "C" fn construct<A: Adapter>() -> abi_stable::library::RootModuleResult {
            abi_stable::library::__call_root_module_loader(ModuleRef::of::<A>)
        }

        // SAFETY: `construct` returns a `ModuleRef`, which is the type named here.
        Self(unsafe {
            LibHeader::from_constructor::<ModuleRef>(construct::<A>, CheckTypeLayout::Yes)
        })
    }
}

/// Exports an [`Adapter`] from a `cdylib` crate, making the library a drop-in.
///
/// A library holds one adapter. To link an adapter into a program as well, keep this line in a
/// crate of its own.
#[macro_export]
macro_rules! export_adapter {
    ($adapter:ty) => {
        #[unsafe(export_name = "harnesslens_adapter_v1")]
        static HARNESSLENS_ADAPTER: $crate::abi::Header = $crate::abi::Header::of::<$adapter>();
    };
}
