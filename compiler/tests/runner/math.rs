//! Keeps the runtime's copies of the math functions equal to the library's definitions.

use std::path::Path;
use std::{env, fs};

use kernbox_compiler::math::{NAMES, number};
use libtest_mimic::Failed;

use super::{REFRESH, given};

const GENERATED: &str = "../wide/src/math/generated.rs";

/// A call that reaches the library's function, in the precision of its operand.
fn call(name: &str, operand: &str) -> String {
    match name {
        "power" | "atan2" => format!("np.{name}({operand}, {operand} + 1)"),
        _ => format!("np.{name}({operand})"),
    }
}

pub fn check() -> Result<(), Failed> {
    let calls = NAMES.iter().flat_map(|name| ["double", "single"].map(|operand| call(name, operand)));
    let calls = calls.map(|call| call.replace("np.erf", "math.erf")).collect::<Vec<_>>().join(", ");
    let text = format!("import math\nimport numpy as np\ndef every(double, single):\n    return {calls}\n");
    let (outline, request) = given::request(&text, "every", "float64, float32", Default::default())?;
    let source = kernbox_compiler::math_as_rust(&request, &mut &outline)?;
    let mut numbers = NAMES.iter().flat_map(|name| [false, true].map(|is_single| number(name, is_single))).flatten();
    if let Some(missing) = numbers.find(|number| !source.contains(&format!(" {number} => "))) {
        return Err(format!("no call has reached `{}`", NAMES[missing / 2]).into());
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(GENERATED);
    if fs::read_to_string(&path)? == source {
        Ok(())
    } else if env::var_os(REFRESH).is_some() {
        Ok(fs::write(path, source)?)
    } else {
        Err(format!("{GENERATED} is out of date. To write it anew, run again with {REFRESH}=1.").into())
    }
}
