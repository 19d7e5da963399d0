//! `stencil`, which makes a function of whole arrays from a function of offsets.

use super::decorators::{Decorator, mistake, names_of};
use super::reader::Reader;
use super::{Compound, Kernel, Outcome, Parameter, ParameterKind, Value, refusal, shortened};
use crate::types::{Constant, ObjectId};
use crate::{Diagnostic, syntax};

/// The least and the greatest offset on each axis.
pub type Neighborhood = Vec<(i128, i128)>;

const HINT: &str = "give the least and greatest offset on each axis, as in `neighborhood=((-1, 1), (-1, 1))`";

impl Reader<'_> {
    pub fn stencil(&mut self, decorator: &Decorator, function: ObjectId, kernel: &mut Kernel) -> Outcome<()> {
        if decorator.arguments.iter().any(|mode| mode.as_text() != Some("constant")) {
            return Err(mistake("the only mode of a stencil is 'constant'; pad the array with `np.pad`"));
        }
        let (options, calling) = self.options(decorator, &["cval", "neighborhood", "standard_indexing"])?;
        (kernel.source.options, kernel.calling) = (Some(options), calling);
        if kernel.parameters.iter().any(|it| matches!(it.kind, ParameterKind::Rest | ParameterKind::KeywordOnly)) {
            return Err(mistake("a stencil cannot have `*` among its parameters"));
        }
        let names = names_of(kernel);
        check_parameters(&names)?;
        let standard = standard_positions(&names, decorator.listed("standard_indexing"))?;
        let neighborhood = match decorator.given("neighborhood").filter(|given| given.is_true()) {
            Some(given) => Some(given_neighborhood(given)?),
            None => {
                let text = self.kernels[&kernel.written.unwrap_or(function)].source.text.clone();
                self.charge(text.len() as u64)?;
                let relative: Vec<_> =
                    (0..names.len()).filter(|at| !standard.contains(at)).map(|at| names[at]).collect();
                let mut are_numbers = true;
                let number = |written: &str| {
                    let number = written.replace(' ', "").parse::<i32>().ok().map(i128::from);
                    are_numbers &= number.is_some();
                    number
                };
                let written = written_neighborhood(&text, &relative, "written as numbers", number);
                // Any other offsets the library finds as it compiles the stencil.
                are_numbers.then_some(written).transpose()?
            }
        };
        let listed = names.join(", ");
        let neighborhood: String =
            neighborhood.map_or("None".into(), |axes| axes.iter().map(|axis| format!("{axis:?}, ")).collect());
        let standard: String = standard.iter().map(|position| format!("{position}, ")).collect();
        let target =
            [Value::Constant(Constant::Function(function)), decorator.given("cval").cloned().unwrap_or(Value::NONE)];
        kernel.parameters.push(Parameter {
            name: "out".into(),
            kind: ParameterKind::KeywordOnly,
            default: Some(Value::NONE),
        });
        self.forward(kernel, Value::Compound(Compound::Tuple, target.into()), |target| {
            let settings = format!("neighborhood=({neighborhood}), cval={target}[1], standard_indexing=({standard})");
            format!(
                "def entry({listed}, *, out=None):\n    from kernbox import stencil as _kernbox_stencil\n    \
                return _kernbox_stencil({target}[0], {settings})({listed}, out=out)"
            )
        })
    }
}

pub fn check_parameters(names: &[&str]) -> Result<(), Diagnostic> {
    let wrong = || mistake("a stencil needs an array as its first parameter, and none named `out`");
    (!names.is_empty() && !names.contains(&"out")).then_some(()).ok_or_else(wrong)
}

/// The positions of the parameters whose indices are not offsets.
pub fn standard_positions(names: &[&str], given: &[Value]) -> Result<Vec<usize>, Diagnostic> {
    let position_of = |item: &Value| {
        (1..names.len()).find(|&at| item.as_text() == Some(names[at])).ok_or_else(|| {
            let others: Vec<_> = names.iter().skip(1).map(|name| format!("'{name}'")).collect();
            mistake(format!("`standard_indexing` can name [{}], and not [{item}]", others.join(", ")))
        })
    };
    given.iter().map(position_of).collect()
}

fn checked(found: Neighborhood, shown: impl FnOnce(&Neighborhood) -> String) -> Outcome<Neighborhood> {
    if found.is_empty() || found.iter().any(|(least, greatest)| least > greatest) {
        let message =
            format!("`neighborhood` needs a least and a greatest offset for each axis, unlike {}", shown(&found));
        return Err(mistake(message));
    }
    Ok(found)
}

pub fn given_neighborhood(given: &Value) -> Result<Neighborhood, Diagnostic> {
    let extremes = |axis: &Value| match axis.as_sequence()? {
        [least, greatest] => least.as_integer().zip(greatest.as_integer()),
        _ => None,
    };
    let found = given.as_sequence().and_then(|axes| axes.iter().map(extremes).collect());
    checked(found.unwrap_or_default(), |_| given.to_string())
}

/// The extremes of the offsets in a function's text, which must be `wanted` for `number` to give their values. The
/// library checks each access against the result.
pub fn written_neighborhood(
    text: &str,
    relative: &[&str],
    wanted: &str,
    mut number: impl FnMut(&str) -> Option<i128>,
) -> Result<Neighborhood, Diagnostic> {
    let mut accesses = Vec::new();
    for (name, axes) in syntax::subscripts(text).into_iter().filter(|(name, _)| relative.contains(&&**name)) {
        let extremes = |bounds: &Vec<&str>| match bounds[..] {
            [offset] => number(offset).map(|offset| (offset, offset)),
            [start, stop] | [start, stop, _] => number(start).zip(number(stop).map(|stop| stop.saturating_sub(1))),
            _ => None,
        };
        accesses.push(axes.iter().map(extremes).collect::<Option<Vec<_>>>().ok_or_else(|| {
            let index = axes.iter().map(|bounds| bounds.join(":")).collect::<Vec<_>>().join(", ");
            refusal(format!("the offsets in `{name}[{}]` are not {wanted}", shortened(&index, 100)), HINT)
        })?);
    }
    let rank = accesses.first().map(Vec::len).filter(|rank| accesses.iter().all(|access| access.len() == *rank));
    let rank = rank
        .ok_or_else(|| refusal("a stencil must index its arrays, with the same number of offsets everywhere", HINT))?;
    let enclosing =
        |axis: usize| accesses.iter().map(|access| access[axis]).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    checked((0..rank).filter_map(enclosing).collect(), |found| format!("{found:?}"))
}
