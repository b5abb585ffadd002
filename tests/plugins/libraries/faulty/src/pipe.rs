//! Faults that write to the pipe on which the worker answers, behind its back.

use std::fs::File;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::thread;
use std::time::Duration;

pub fn corrupt(fault: &str) {
    const BATCH: u8 = 2;
    const NIL: u8 = 0xc0;
    // SAFETY: a worker's first descriptor is that pipe, which is not closed here.
    let mut pipe = ManuallyDrop::new(unsafe { File::from_raw_fd(3) });
    let mut send = |kind: u8, length: u32, payload: &[u8]| {
        pipe.write_all(&[&[kind][..], &length.to_le_bytes(), payload].concat()).is_ok()
    };
    match fault {
        "bad-frame" => drop(send(99, 0, &[])),
        "bad-message" => {
            // A real one could not overtake the answers that the worker has yet to send.
            thread::sleep(Duration::from_secs(1));
            send(BATCH, 2, &[0xc1, 0xc1]);
        }
        "endless-frame" => drop(send(BATCH, u32::MAX, &[0; 1024])),
        "trickle" => {
            while send(BATCH, 1, &[NIL]) {
                thread::sleep(Duration::from_millis(10));
            }
        }
        other => unreachable!("no fault is named {other}"),
    }
}
