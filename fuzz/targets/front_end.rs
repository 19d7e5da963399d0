//! Any bytes are read as a module, or refused with a diagnostic that can be shown.

#![no_main]

use kernbox_fuzz::{read, with_text};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    with_text(data, |text, deadline| drop(read(text, deadline)));
});
