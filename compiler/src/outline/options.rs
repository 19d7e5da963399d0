//! The options that every decorator has.

use super::decorators::{Decorator, mistake};
use super::reader::Reader;
use super::{Calling, Compound, Outcome, Value, shortened, types};
use crate::{Dialect, Options, Overflow, library};

const COMMON: &str = "boundscheck cache dialect error_model fastmath inline locals memory nogil nopython overflow \
    parallel target timeout";

impl Decorator {
    /// Whether the option has the second of its values. The first is the default.
    fn chooses(&self, name: &str, [first, second]: [&str; 2]) -> Outcome<bool> {
        match self.options.get(name) {
            Some(value) if value.as_text() == Some(second) => Ok(true),
            Some(value) if value.as_text() != Some(first) => {
                Err(mistake(format!("`{name}` must be '{first}' or '{second}', not {value}")))
            }
            _ => Ok(false),
        }
    }

    fn is_on(&self, name: &str) -> bool {
        self.options.get(name).is_some_and(Value::is_true)
    }

    fn check_names(&self, extra: &[&str]) -> Outcome<()> {
        let mut known: Vec<_> = COMMON.split(' ').chain(extra.iter().copied()).collect();
        known.sort_unstable();
        if let Some(name) = self.options.keys().find(|name| &***name != "forceobj" && !known.contains(&&***name)) {
            let name = shortened(name, 100);
            let advice = match library::closest(name, known.iter()) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => format!("the options are {}", known.join(", ")),
            };
            return Err(mistake(format!("{}() has no option `{name}`; {advice}", self.name)));
        }
        if self.is_on("forceobj") || self.options.get("nopython").is_some_and(|value| !value.is_true()) {
            let option = if self.is_on("forceobj") { "forceobj=True" } else { "nopython=False" };
            let message = format!("kernbox has no object mode: remove `{option}`, and call Python outside the kernel");
            return Err(mistake(message));
        }
        Ok(())
    }
}

impl Reader<'_> {
    /// `extra` names the options that only this decorator has.
    pub fn options(&mut self, decorator: &Decorator, extra: &[&str]) -> Outcome<(Options, Calling)> {
        decorator.check_names(extra)?;
        decorator.chooses("inline", ["never", "always"])?;
        let follows_numba = decorator.chooses("dialect", ["python", "numba"])?;
        let mut options = Options {
            fastmath: match decorator.options.get("fastmath") {
                // A set of LLVM's flags, as Numba takes, counts if it allows regrouping.
                Some(Value::Compound(Compound::Set, flags)) => {
                    flags.iter().any(|flag| matches!(flag.as_text(), Some("fast" | "reassoc")))
                }
                _ => decorator.is_on("fastmath"),
            },
            numpy_errors: decorator.chooses("error_model", ["python", "numpy"])?,
            overflow: match decorator.chooses("overflow", ["raise", "wrap"])? {
                false if decorator.options.contains_key("overflow") => Overflow::Raise,
                false if !follows_numba => Overflow::Stop,
                _ => Overflow::Wrap,
            },
            parallel: decorator.chooses("target", ["cpu", "parallel"])? || decorator.is_on("parallel"),
            dialect: if follows_numba { Dialect::Numba } else { Dialect::Python },
            locals: Vec::new(),
        };
        let not_a_dict = || mistake("`locals` must be a dict of types");
        let locals = match decorator.given("locals") {
            Some(Value::Compound(Compound::Dict, items)) => &items[..],
            _ if decorator.is_on("locals") => return Err(not_a_dict()),
            _ => &[],
        };
        // Of equal keys the last counts.
        let mut seen = rustc_hash::FxHashSet::default();
        for [name, ty] in locals.as_chunks().0.iter().rev() {
            let (name, ty) = (name.as_text().ok_or_else(not_a_dict)?, types::as_type(&self.unquoted(ty)?)?);
            self.charge(name.len() as u64)?;
            options.locals.extend(seen.insert(name).then(|| (name.into(), types::compiled(&ty))));
        }
        let calling = Calling {
            timeout: decorator.given("timeout").map(seconds).transpose()?.filter(|seconds| seconds.is_finite()),
            memory: decorator.given("memory").map(byte_count).transpose()?,
            identity: decorator.given("identity").map(|identity| self.weighed(identity.clone())).transpose()?,
            ..Calling::default()
        };
        Ok((options, calling))
    }
}

fn seconds(timeout: &Value) -> Outcome<f64> {
    let wrong = || mistake(format!("`timeout` must be a positive number of seconds, not {timeout}"));
    timeout.as_real().filter(|seconds| *seconds > 0.0).ok_or_else(wrong)
}

/// The bytes in a limit such as `1 << 20`, "500MB" or "1.5 GiB".
fn byte_count(memory: &Value) -> Outcome<u64> {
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
    count.ok_or_else(|| mistake(format!("`memory` must be a number of bytes or a size such as '256MiB', not {memory}")))
}
