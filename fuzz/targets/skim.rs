//! `Skim` against the deserializer, on the record types of the adapters that use it. The input is
//! a harness's id on one line, and then a transcript.
//!
//! Those types are private, so the adapter reads the transcript twice: with `Skim`, and without.
#![no_main]

use std::fs;
use std::sync::atomic::Ordering;

use harnesslens_adapter_api::Wants;
use harnesslens_adapter_api::conformance::Reading;
use harnesslens_adapter_api::json::SKIM_IS_OFF;
use harnesslens_fuzz::Harness;
use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    let input = String::from_utf8_lossy(bytes);
    let Some((id, transcript)) = input.split_once('\n') else { return Corpus::Reject };
    let Some(mut harness) = Harness::named(id) else { return Corpus::Reject };

    let home = tempfile::tempdir().unwrap();
    let file = home.path().join(harness.transcript);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let mut wants = Wants::default();
    wants.content = true;
    wants.retractions = true;

    fs::write(&file, transcript).unwrap();
    SKIM_IS_OFF.store(false, Ordering::Relaxed);
    let skimmed = Reading::through(&mut harness.adapter, home.path(), wants).unwrap();
    SKIM_IS_OFF.store(true, Ordering::Relaxed);
    let parsed = Reading::through(&mut harness.adapter, home.path(), wants).unwrap();

    assert_eq!(skimmed.events(), parsed.events());
    assert_eq!(skimmed.problems(), parsed.problems());
    assert_eq!(skimmed.tallies(), parsed.tallies());
    assert_eq!(skimmed.retractions(), parsed.retractions());
    Corpus::Keep
});
