//! What the fuzz targets share. `scripts/fuzz` runs them.
//!
//! An input is the text of a module, so a finding can be read as it is. A panic is a finding, and libFuzzer
//! itself watches time and memory.

pub mod heading;
pub mod mutation;
pub mod top_level;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use kernbox_compiler::outline::{Outline, Statement};
use kernbox_compiler::{Diagnostic, STACK_BYTES};

/// After this the compiler is told to stop, as in a sandbox. Not stopping is a hang.
const PATIENCE: Duration = Duration::from_secs(2);

/// Runs a check on the text of an input, on the stack that the compiler asks for. Its flag says when to give up.
pub fn with_text(data: &[u8], check: impl FnOnce(&str, &AtomicBool) + Send) {
    // Embedders hand over UTF-8 with `\n` line ends.
    let text = String::from_utf8_lossy(data).replace('\r', "\n");
    let (is_abandoned, (running, ended)) = (&AtomicBool::new(false), mpsc::channel::<()>());
    thread::scope(|scope| {
        let job = move || {
            check(&text, is_abandoned);
            drop(running);
        };
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, job).expect("a thread starts");
        is_abandoned.store(ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout), Relaxed);
    });
}

/// The top level of a text, unless it is refused.
pub fn read(text: &str) -> Option<(Outline, Vec<Statement>)> {
    Outline::read("<fuzz>".into(), 1, text.into()).inspect_err(check_diagnostic).ok()
}

/// A diagnostic must be printable, offer a way out, and blame the text and not kernbox.
pub fn check_diagnostic(diagnostic: &Diagnostic) {
    let report = diagnostic.to_string();
    assert!(!["internal", "library"].contains(&diagnostic.code), "{report}");
    assert!(!diagnostic.hint.is_empty(), "no hint: {report}");
}
