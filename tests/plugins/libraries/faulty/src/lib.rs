//! An adapter that misbehaves as the name of its file says: `<moment>.<fault>`.
//!
//! The moments are `open`, `load`, `list`, `read` and `copy`. With `manifest`, the fault is a broken
//! rule. With `as`, the library is sound, and is named `as.<id>` or `as.<id>.<major version>`.
//!
//! Each file in its home is a session, and says how many `calls` it has, of one output token each.
//! The moment `read` comes after the calls of the file named `bad`. The moment `copy` comes when
//! a file is read in the copy that `adapters check` makes.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, hint, process, thread};

use harnesslens_adapter_api::event::{Event, ModelResponse};
use harnesslens_adapter_api::{
    Adapter, Capability, Error, Home, Key, Listing, Manifest, Sink, Source, Usage,
};

#[cfg(unix)]
mod pipe;

struct Faulty;

harnesslens_adapter_api::export_adapter!(Faulty);

#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn open() {
        misbehave("open");
    }
    open
};

impl Adapter for Faulty {
    fn manifest() -> Manifest {
        misbehave("load");
        let mut manifest = Manifest::new("faulty", "Faulty", "1.0.0")
            .capability(Capability::SessionAnalysis)
            .home(Home::new(".faulty"));
        match name().split('.').collect::<Vec<_>>()[..] {
            ["as", id] => manifest.id = id.into(),
            ["as", id, major] => {
                (manifest.id, manifest.adapter_version) = (id.into(), format!("{major}.0.0"));
            }
            ["manifest", "id"] => manifest.id = "Bad Id\n".into(),
            ["manifest", "alias"] => manifest.aliases.push("--".into()),
            ["manifest", "api"] => manifest.api_version = "2.0.0".into(),
            ["manifest", "capability"] => manifest.capabilities.clear(),
            ["manifest", "version"] => manifest.adapter_version = "one".into(),
            ["manifest", "validated"] => manifest.last_validated = Some("1.4".into()),
            ["manifest", "reason"] => manifest = manifest.unseen("*", "token", ""),
            ["manifest", "private"] => manifest = manifest.private_name("no group"),
            _ => {}
        }
        manifest
    }

    fn discover(listing: &mut Listing<'_>) -> Result<(), Error> {
        if name() == "list.flood" {
            let part = "x".repeat(1 << 20);
            for number in 0..600 {
                listing.add(Source::new(number.to_string()).part(Some(part.as_str())));
            }
            return Ok(());
        }
        misbehave("list");
        let root = listing.root(".");
        for file in listing.walk(&root, 1) {
            listing.add(Source::new(file.path.as_path()));
        }
        Ok(())
    }

    fn read(source: &Source, out: &mut Sink<'_>) -> Result<(), Error> {
        let session = source.path.file_name().unwrap().to_str().unwrap();
        out.lines(&source.path, "log", |record, out| {
            out.enter(session, None);
            for call in 0..record.parse::<HashMap<String, u64>>(out)?["calls"] {
                let response = ModelResponse::new(Usage::new().output(Some(1_u64)));
                out.emit(record.at, Event::new(Key::new(session).nth(call), response));
            }
            Ok(())
        });
        if session == "bad" {
            misbehave("read");
        }
        if source.path.to_string_lossy().contains("harnesslens-check-") {
            misbehave("copy");
        }
        Ok(())
    }
}

/// A worker's last argument is its library.
fn name() -> String {
    let library = PathBuf::from(env::args_os().last().unwrap_or_default());
    library.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn misbehave(moment: &str) {
    let name = name();
    let Some((_, fault)) = name.split_once('.').filter(|(due, _)| *due == moment) else { return };
    // Tells a test that the moment has come. The lock lasts as long as this process.
    let signal = env::var_os("FAULTY_SIGNAL").map(PathBuf::from);
    if let Some(signal) = &signal {
        let file = File::create(signal).unwrap();
        file.lock().unwrap();
        std::mem::forget(file);
        fs::write(signal.with_extension("locked"), "").unwrap();
    }
    match fault {
        "print" => {
            println!("noise on stdout");
            eprintln!("noise on stderr");
        }
        "panic" => panic!("noise in a panic"),
        "abort" => process::abort(),
        // SAFETY: none. Nothing is mapped at this address.
        "segfault" => unsafe { (16 as *mut u8).write_volatile(1) },
        "exit" => process::exit(0),
        "hang" => thread::sleep(Duration::MAX),
        "spin" => spin(Duration::MAX),
        "toil" => spin(Duration::from_millis(1500)),
        "linger" => abort_once_present(&signal.unwrap().with_extension("go")),
        #[cfg(unix)]
        "bad-frame" | "bad-message" | "endless-frame" | "trickle" => pipe::corrupt(fault),
        other => unreachable!("no fault is named {other}"),
    }
}

fn spin(length: Duration) {
    let started = Instant::now();
    while started.elapsed() < length {
        hint::spin_loop();
    }
}

fn abort_once_present(signal: &Path) {
    while !signal.exists() {
        thread::sleep(Duration::from_millis(10));
    }
    process::abort();
}
