//! The classes of `collections`, which the library builds on its lists and dicts.

use kernbox_compiler::types::{ObjectType, Type};
use pyo3::prelude::*;

use super::item_types;
use crate::values::{Decoder, library_member};

pub fn decode<'py>(
    decoder: &mut Decoder<'_, 'py>,
    class: &str,
    ty: &ObjectType,
    mut words: &[u64],
) -> PyResult<Bound<'py, PyAny>> {
    let (handle, maker) = (words[0], library_member(decoder.py(), class)?);
    let is_known = |known: &&Bound<PyAny>| known.get_type().is(&maker) && !decoder.allowance.counts_repeats();
    if let Some(known) = decoder.containers.get(&handle).filter(is_known) {
        return Ok(known.clone());
    }
    let field = |position: usize| &ty.fields[position].1;
    let value = if class == "collections.deque" {
        let (front, back) = (decoder.value(field(0), &mut words)?, decoder.value(field(1), &mut words)?);
        let queue = maker.call1((back, decoder.value(field(3), &mut &words[1..])?))?;
        queue.call_method1("extendleft", (front,))?;
        queue
    } else {
        let plain = Type::container("builtins.dict", &item_types(ty).take(2).cloned().collect::<Vec<_>>());
        let pairs = decoder.value(&plain, &mut words)?;
        match class {
            "collections.defaultdict" => maker.call1((decoder.value(field(3), &mut words)?, pairs))?,
            _ => maker.call1((pairs,))?,
        }
    };
    decoder.containers.insert(handle, value.clone());
    Ok(value)
}
