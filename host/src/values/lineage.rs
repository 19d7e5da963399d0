//! Asks `kernbox._values.subclasses` for the class of an array in a result, if the call was lent any subclass.

use kernbox_compiler::abi::LINEAGE_SHIFT;
use kernbox_compiler::{Descent, Lineages};
use pyo3::prelude::*;

use crate::ffi::arrays::Array;
use crate::package::imported;

type Listed<'a> = Vec<(Option<usize>, Vec<(&'a str, bool, bool)>)>;

fn listed<'a>(descents: &'a [Descent], lent: &[Array], lineages: &Lineages) -> Listed<'a> {
    let plain = |Descent { source, steps }: &'a Descent| {
        let steps = steps.iter().map(|step| (&*step.operation, step.is_first, step.gives_scalar)).collect();
        (source.filter(|_| lent.len() == lineages.lent_count), steps)
    };
    descents.iter().map(plain).collect()
}

pub fn with_class<'py>(
    array: Bound<'py, PyAny>,
    last_word: u64,
    lent: &[Array<'py>],
    lineages: &Lineages,
) -> PyResult<Bound<'py, PyAny>> {
    let lineage = ((last_word >> LINEAGE_SHIFT) as usize).checked_sub(1).and_then(|entry| lineages.results.get(entry));
    let with_class = imported!(array.py(), "kernbox._values.subclasses", "with_class")?;
    with_class.call1((
        array,
        lent,
        lineage.map(|it| listed(it, lent, lineages)),
        listed(&lineages.made, lent, lineages),
    ))
}

/// A kernel's result, with an array of no axes for each scalar of which NumPy makes one.
pub fn with_scalar_classes<'py>(
    result: Bound<'py, PyAny>,
    lent: &[Array<'py>],
    lineages: &Lineages,
) -> PyResult<Bound<'py, PyAny>> {
    let with_class_at = imported!(result.py(), "kernbox._values.subclasses", "with_class_at")?;
    lineages.scalars.iter().try_fold(result, |result, (position, descents)| {
        with_class_at.call1((result, position, lent, listed(descents, lent, lineages)))
    })
}

/// Refuses to make any scalar of NumPy's, if one of those that the compiler could not follow may have a subclass.
pub fn require_plain_scalars<'py>(py: Python<'py>, lent: &[Array<'py>], lineages: &Lineages) -> PyResult<()> {
    let with_class = imported!(py, "kernbox._values.subclasses", "with_class")?;
    let sample = imported!(py, "numpy", "zeros")?.call1(((),))?;
    with_class.call1((sample, lent, py.None(), listed(&lineages.lost_scalars, lent, lineages))).map(drop)
}
