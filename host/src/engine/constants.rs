//! The constants that a sandbox has computed, as the engine stores them in a module.

use kernbox_compiler::types::{ArrayType, Class, Layout, Type};
use kernbox_engine::Datum;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::values::{Access, Category, Encoder, Passing, category_of, constant_of, number_of};

/// The elements of their arrays.
#[derive(Default)]
pub struct Pieces(Vec<PyBackedBytes>);

impl Pieces {
    pub fn bytes(&self, number: usize) -> &[u8] {
        &self.0[number]
    }

    /// The sandbox has bounded the depth of the value.
    pub fn datum(&mut self, value: &Bound<PyAny>) -> PyResult<Datum> {
        let category = category_of(value)?;
        if let Some((scalar, words)) = number_of(value, &category)? {
            return Ok(Datum::Number(scalar, words));
        }
        match category {
            Category::Tuple => {
                return Ok(Datum::Tuple(value.try_iter()?.map(|item| self.datum(&item?)).collect::<PyResult<_>>()?));
            }
            Category::Container(container) => {
                let empty = Type::container(container.class(), &[Type::Never, Type::Never][..container.width()]);
                let parts = container.contents(value)?.iter().map(|part| self.datum(part)).collect::<PyResult<_>>()?;
                return Ok(Datum::Container(empty, parts));
            }
            _ => {}
        }
        let mut encoder = Encoder::with_access(Access::ReadOnlyCopy);
        encoder.inference.passing = Passing::of_all_attributes();
        Ok(match encoder.push(value)? {
            Type::Array(array) => {
                let (layout, order) =
                    if array.layout == Layout::Fortran { (array.layout, "F") } else { (Layout::C, "C") };
                self.0.push(value.call_method1("tobytes", (order,))?.extract()?);
                let (ty, shape) = (ArrayType { layout, ..array }, value.getattr("shape")?.extract()?);
                Datum::Array { ty, shape, piece: self.0.len() - 1 }
            }
            Type::Object(text) if matches!(&text.class, Class::Library(name) if ["builtins.str", "builtins.bytes"].contains(&&**name)) => {
                Datum::Text(constant_of(value)?)
            }
            Type::Object(object) => {
                let fields = object.fields.iter().filter(|(name, _)| !name.starts_with('.')).map(|(name, ty)| {
                    let field = match ty {
                        Type::Constant(constant) => Datum::Constant(constant.clone()),
                        // That of a datetime or a timedelta.
                        _ if **name == *"_count" => self.datum(&value.call_method1("view", ("int64",))?)?,
                        _ => self.datum(&value.getattr(&**name)?)?,
                    };
                    Ok((name.clone(), field))
                });
                Datum::Object(object.class.clone(), fields.collect::<PyResult<_>>()?)
            }
            _ => Datum::Constant(constant_of(value)?),
        })
    }
}
