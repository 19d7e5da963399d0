//! The options that every decorator has. An embedder's own decorators are checked here too.

use std::collections::BTreeMap;

use super::decorators::{Decorator, mistake};
use super::reader::Reader;
use super::{Calling, Compound, Outcome, Value, shortened, types};
use crate::types::Name;
use crate::{Diagnostic, Dialect, Options, Overflow, library};

const COMMON: &str = "boundscheck cache dialect error_model fastmath inline locals memory nogil nopython overflow \
    parallel target timeout";

/// Whether [`read_options`] looks at the value of this option.
pub fn is_read(name: &str) -> bool {
    name == "forceobj" || (name != "locals" && COMMON.split(' ').any(|it| it == name))
}

/// What to say of a name that is not one of these.
pub fn suggestion(name: &str, known: &[&str]) -> String {
    let mut known = known.to_vec();
    known.sort_unstable();
    match library::closest(name, known.iter()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("the options are {}", known.join(", ")),
    }
}

/// `extra` names the options that only this decorator has.
pub fn check_option(decorator: &str, name: &str, extra: &[&str]) -> Result<(), Diagnostic> {
    let known: Vec<_> = COMMON.split(' ').chain(extra.iter().copied()).collect();
    if is_read(name) || known.contains(&name) {
        return Ok(());
    }
    let name = shortened(name, 100);
    Err(mistake(format!("{decorator}() has no option `{name}`; {}", suggestion(name, &known))))
}

/// All but `locals` and `identity`, which take types and values of any kind.
pub fn read_options(decorator: &str, given: &BTreeMap<Name, Value>) -> Result<(Options, Calling), Diagnostic> {
    let is_on = |name: &str| given.get(name).is_some_and(Value::is_true);
    // Whether the option has the second of its values, if it is given.
    let chooses = |name: &str, [first, second]: [&str; 2]| match given.get(name) {
        Some(value) if value.as_text() != Some(first) && value.as_text() != Some(second) => {
            Err(mistake(format!("`{name}` must be '{first}' or '{second}', not {value}")))
        }
        value => Ok(value.map(|value| value.as_text() == Some(second))),
    };
    if is_on("forceobj") || given.get("nopython").is_some_and(|value| !value.is_true()) {
        let option = if is_on("forceobj") { "forceobj=True" } else { "nopython=False" };
        let message = format!("kernbox has no object mode: remove `{option}`, and call Python outside the kernel");
        return Err(mistake(message));
    }
    chooses("inline", ["never", "always"])?;
    let follows_numba = chooses("dialect", ["python", "numba"])? == Some(true);
    let options = Options {
        fastmath: match given.get("fastmath") {
            // A set of LLVM's flags, as Numba takes, counts if it allows regrouping.
            Some(Value::Compound(Compound::Set, flags)) => {
                flags.iter().any(|flag| matches!(flag.as_text(), Some("fast" | "reassoc")))
            }
            _ => is_on("fastmath"),
        },
        // Numba's ufuncs do not raise on division by zero.
        numpy_errors: chooses("error_model", ["python", "numpy"])?
            .unwrap_or(follows_numba && decorator.ends_with("vectorize")),
        overflow: match chooses("overflow", ["raise", "wrap"])? {
            Some(false) => Overflow::Raise,
            None if !follows_numba => Overflow::Stop,
            _ => Overflow::Wrap,
        },
        parallel: chooses("target", ["cpu", "parallel"])? == Some(true) || is_on("parallel"),
        dialect: if follows_numba { Dialect::Numba } else { Dialect::Python },
        locals: Vec::new(),
    };
    let limit = |name: &str| given.get(name).filter(|value| !value.is_none());
    let timeout = limit("timeout").map(|it| seconds(it, "timeout")).transpose()?.filter(|it| it.is_finite());
    let memory = limit("memory").map(|it| byte_count(it, "memory")).transpose()?;
    Ok((options, Calling { timeout, memory, ..Calling::default() }))
}

impl Reader<'_> {
    pub fn options(&mut self, decorator: &Decorator, extra: &[&str]) -> Outcome<(Options, Calling)> {
        decorator.options.keys().try_for_each(|name| check_option(decorator.name, name, extra))?;
        let (mut options, mut calling) = read_options(decorator.name, &decorator.options)?;
        let not_a_dict = || mistake("`locals` must be a dict of types");
        let locals = match decorator.given("locals") {
            Some(Value::Compound(Compound::Dict, items)) => &items[..],
            Some(other) if other.is_true() => return Err(not_a_dict()),
            _ => &[],
        };
        // Of equal keys the last counts.
        let mut seen = rustc_hash::FxHashSet::default();
        for [name, ty] in locals.as_chunks().0.iter().rev() {
            let (name, ty) = (name.as_text().ok_or_else(not_a_dict)?, types::as_type(&self.unquoted(ty)?)?);
            self.charge(name.len() as u64)?;
            options.locals.extend(seen.insert(name).then(|| (name.into(), types::compiled(&ty))));
        }
        calling.identity = decorator.given("identity").map(|identity| self.weighed(identity.clone())).transpose()?;
        Ok((options, calling))
    }
}

pub fn seconds(timeout: &Value, name: &str) -> Result<f64, Diagnostic> {
    let wrong = || mistake(format!("`{name}` must be a positive number of seconds, not {timeout}"));
    timeout.as_real().filter(|seconds| *seconds > 0.0).ok_or_else(wrong)
}

/// The bytes in a limit such as `1 << 20`, "500MB" or "1.5 GiB".
pub fn byte_count(memory: &Value, name: &str) -> Result<u64, Diagnostic> {
    let spelled = |text: &str| {
        let text = text.trim().to_lowercase();
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let count: f64 = text[..text.len() - unit.len()].parse().ok()?;
        let (base, power): (f64, _) = match unit.trim_start().as_bytes() {
            [] | [b'b'] => (1.0, 0),
            [prefix, b'b'] => (1000.0, b"kmgt".iter().position(|known| known == prefix)?),
            [prefix, b'i', b'b'] => (1024.0, b"kmgt".iter().position(|known| known == prefix)?),
            _ => return None,
        };
        Some((count * base.powi(power as i32 + 1)) as i128)
    };
    let count = memory.as_text().map_or(memory.as_integer(), spelled).and_then(|count| count.try_into().ok());
    count.ok_or_else(|| mistake(format!("`{name}` must be a number of bytes or a size such as '256MiB', not {memory}")))
}
