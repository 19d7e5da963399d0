//! What the fuzz targets share. `scripts/fuzz` runs them.
//!
//! An input is the text of a module, so a finding can be read as it is. A panic is a finding, and libFuzzer
//! itself watches time and memory.

pub mod heading;
pub mod mutation;

use std::thread;
use std::time::{Duration, Instant};

use kernbox_compiler::outline::{Embedder, Module, Outline, Text, Value};
use kernbox_compiler::types::Scalar;
use kernbox_compiler::{Diagnostic, FunctionSource, STACK_BYTES};

/// After this the compiler is told to stop, as in a sandbox. Not stopping is a hang.
const PATIENCE: Duration = Duration::from_secs(2);

/// Runs a check on the text of an input, on the stack that the compiler asks for. It is told when to give up.
pub fn with_text(data: &[u8], check: impl FnOnce(&str, Instant) + Send) {
    let text = String::from_utf8_lossy(data);
    thread::scope(|scope| {
        let job = || check(&text, Instant::now() + PATIENCE);
        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, job).expect("a thread starts");
    });
}

/// The top level of a text, unless it is refused. It has the usual imports, so that a mutation need not make them.
pub fn read(text: &str, deadline: Instant) -> Option<(Outline, Module)> {
    let (mut outline, text) = (Outline::default(), format!("import cmath, math, kernbox as kb, numpy as np\n{text}"));
    let read = outline.read(&Text::new("<fuzz>", &text), &mut Guesses { deadline });
    read.inspect_err(check_diagnostic).ok().map(|module| (outline, module))
}

/// Nothing can run here, so every constant that needs that is 3.
struct Guesses {
    deadline: Instant,
}

impl Embedder for Guesses {
    fn compute(&mut self, _outline: &mut Outline, _function: FunctionSource) -> Result<Value, Diagnostic> {
        Ok(Value::Number(Scalar::INT, [3, 0]))
    }

    fn missed_time_limit(&mut self) -> Option<f64> {
        (Instant::now() > self.deadline).then_some(PATIENCE.as_secs_f64())
    }
}

/// A diagnostic must be printable, offer a way out, and blame the text and not kernbox.
pub fn check_diagnostic(diagnostic: &Diagnostic) {
    let report = diagnostic.to_string();
    assert!(!["internal", "library"].contains(&diagnostic.code), "{report}");
    assert!(!diagnostic.hint.is_empty(), "no hint: {report}");
}
