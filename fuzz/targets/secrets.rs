//! The search for secrets. The input is any text.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let secrets = harnesslens_secrets::find(&text);
    assert_eq!(harnesslens_secrets::holds_secret(&text), !secrets.is_empty());
    assert!(secrets.windows(2).all(|pair| pair[0].end < pair[1].start));
    for secret in secrets {
        assert!(text.get(secret).is_some_and(|secret| !secret.is_empty()));
    }
});
