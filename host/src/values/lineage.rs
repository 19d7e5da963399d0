//! Asks `kernbox._values.subclasses` for the class of an array in a result, if the call was lent any subclass.

use kernbox_compiler::abi::LINEAGE_SHIFT;
use kernbox_compiler::{Descent, Lineages};
use pyo3::prelude::*;

use crate::ffi::arrays::Array;
use crate::package::imported;

pub fn with_class<'py>(
    array: Bound<'py, PyAny>,
    last_word: u64,
    lent: &[Array<'py>],
    lineages: &Lineages,
) -> PyResult<Bound<'py, PyAny>> {
    let listed = |descents: &[Descent]| -> Vec<_> {
        let plain = |Descent { source, steps }: &Descent| {
            let steps: Vec<_> = steps.iter().map(|step| (step.operation.to_string(), step.is_first)).collect();
            (source.filter(|_| lent.len() == lineages.lent_count), steps)
        };
        descents.iter().map(plain).collect()
    };
    let lineage = ((last_word >> LINEAGE_SHIFT) as usize).checked_sub(1).and_then(|entry| lineages.results.get(entry));
    let with_class = imported!(array.py(), "kernbox._values.subclasses", "with_class")?;
    with_class.call1((array, lent, lineage.map(|descents| listed(descents)), listed(&lineages.made)))
}
