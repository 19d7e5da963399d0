//! `stencil`, which makes a function of whole arrays from a function of offsets.

use std::collections::BTreeSet;

use super::decorators::{Decorator, mistake, names_of};
use super::reader::Reader;
use super::{Compound, Kernel, Outcome, Parameter, ParameterKind, Value, refusal, shortened};
use crate::syntax;
use crate::types::{Constant, Name, ObjectId};

/// The least and the greatest offset on each axis.
type Neighborhood = Vec<(i128, i128)>;

const HINT: &str = "give the least and greatest offset on each axis, as in `neighborhood=((-1, 1), (-1, 1))`";

impl Reader<'_> {
    pub fn stencil(&mut self, decorator: &Decorator, function: ObjectId, kernel: &mut Kernel) -> Outcome<()> {
        if decorator.arguments.iter().any(|mode| mode.as_text() != Some("constant")) {
            return Err(mistake("the only mode of a stencil is 'constant'; pad the array with `np.pad`"));
        }
        let (options, calling) = self.options(decorator, &["cval", "neighborhood", "standard_indexing"])?;
        (kernel.source.options, kernel.calling) = (Some(options), calling);
        let (names, standard) = (names_of(kernel), standard_positions(decorator, kernel)?);
        let neighborhood = match decorator.given("neighborhood").filter(|given| given.is_true()) {
            Some(given) => checked(given_neighborhood(given).unwrap_or_default(), |_| given.to_string())?,
            None => {
                let text = self.kernels[&kernel.written.unwrap_or(function)].source.text.clone();
                self.charge(text.len() as u64)?;
                let is_relative = |name: &str| (0..names.len()).any(|at| names[at] == name && !standard.contains(&at));
                checked(written_neighborhood(&text, is_relative)?, |found| format!("{found:?}"))?
            }
        };
        let listed = names.join(", ");
        let neighborhood: String = neighborhood.iter().map(|axis| format!("{axis:?}, ")).collect();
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

/// The positions of the parameters whose indices are not offsets.
fn standard_positions(decorator: &Decorator, kernel: &Kernel) -> Outcome<BTreeSet<usize>> {
    let (names, given) = (names_of(kernel), decorator.listed("standard_indexing"));
    if kernel.parameters.iter().any(|it| matches!(it.kind, ParameterKind::Rest | ParameterKind::KeywordOnly)) {
        return Err(mistake("a stencil cannot have `*` among its parameters"));
    } else if names.is_empty() || names.contains(&"out") {
        return Err(mistake("a stencil needs an array as its first parameter, and none named `out`"));
    }
    let position_of = |item: &Value| {
        (1..names.len()).find(|&at| item.as_text() == Some(names[at])).ok_or_else(|| {
            let others: Vec<_> = names[1..].iter().map(|name| format!("'{name}'")).collect();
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

fn given_neighborhood(given: &Value) -> Option<Neighborhood> {
    let extremes = |axis: &Value| match axis.as_sequence()? {
        [least, greatest] => least.as_integer().zip(greatest.as_integer()),
        _ => None,
    };
    given.as_sequence()?.iter().map(extremes).collect()
}

/// The extremes of the offsets, which must be literals. The library checks each access against the result.
fn written_neighborhood(text: &str, is_relative: impl Fn(&str) -> bool) -> Outcome<Neighborhood> {
    let number = |written: &str| written.parse::<i32>().ok().map(i128::from);
    let extremes = |axis: &str| match axis.split_once(':') {
        Some((start, stop)) => number(start).zip(number(stop).map(|stop| stop - 1)),
        None => number(axis).map(|offset| (offset, offset)),
    };
    let access = |(name, index): (Name, String)| {
        let packed: String = index.split_whitespace().collect();
        packed.strip_suffix(',').unwrap_or(&packed).split(',').map(extremes).collect::<Option<Vec<_>>>().ok_or_else(
            || refusal(format!("the offsets in `{name}[{}]` are not written as numbers", shortened(&index, 100)), HINT),
        )
    };
    let relative = syntax::subscripts(text).into_iter().filter(|(name, _)| is_relative(name));
    let accesses = relative.map(access).collect::<Outcome<Vec<_>>>()?;
    let rank = accesses.first().map(Vec::len).filter(|rank| accesses.iter().all(|access| access.len() == *rank));
    let rank = rank
        .ok_or_else(|| refusal("a stencil must index its arrays, with the same number of offsets everywhere", HINT))?;
    let enclosing =
        |axis: usize| accesses.iter().map(|access| access[axis]).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    Ok((0..rank).filter_map(enclosing).collect())
}
