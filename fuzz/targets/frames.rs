//! What the host reads from a worker: frames, and the messages of a batch. The input is tried as a
//! stream of frames, and as one batch.
#![no_main]

use harnesslens_adapter_api::wire;

// The module needs only `std`. Depending on its crate would build Parquet and every adapter too.
#[path = "../../host/core/src/worker/frame.rs"]
mod frame;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_batch(bytes);

    let mut stream = bytes;
    let mut payload = Vec::new();
    let mut rewritten = Vec::new();
    while let Ok(kind) = frame::read(&mut stream, &mut payload) {
        frame::write(&mut rewritten, kind, &payload).unwrap();
        assert_eq!(rewritten, bytes[..bytes.len() - stream.len()]);
        check_batch(&payload);
    }
    // A length that no bytes follow must not be allocated.
    assert!(payload.capacity() <= 4 * bytes.len() + (64 << 10));
});

/// The host encodes a message again to keep it, so what was decoded must survive that.
fn check_batch(batch: &[u8]) {
    let _ = wire::messages(batch, |message| {
        let kept = message.to_batch();
        let mut again = Vec::new();
        wire::messages(&kept, |message| again.push(message.to_batch())).expect("we encoded this");
        assert_eq!(again, [kept]);
    });
}
