//! Finds the types of Python values and writes their words, in one pass.

use std::sync::Arc;

use kernbox_compiler::types::{Class, Constant, HostClassKind, Kind, ObjectType, Scalar, Type};
use kernbox_runtime::Frame;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::arrays::lend;
use super::{
    Category, Inference, Subclasses, category_of, constant_of, elements, library_objects, number_of,
    require_only_items, type_objects,
};
use crate::errors::refusal;
use crate::ffi::arrays::{self, Arrays};

/// Also what ends a list that contains itself.
pub const MAX_DEPTH: usize = 32;

/// How a call gets at an array or a container.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Borrow,
    /// In a sandbox.
    ReadOnlyCopy,
    /// In a sandbox, which copies it back after a call that succeeds.
    WritableCopy,
}

#[derive(Default)]
pub struct Encoder<'py> {
    pub access: Access,
    pub frame: Frame<Arrays<'py>>,
    /// The objects whose ids the types mention.
    pub mentioned: Vec<Bound<'py, PyAny>>,
    /// The outermost containers and instances, whose words a [`crate::sharing::Session`] has yet to write.
    pub objects: Vec<(Bound<'py, PyAny>, Access)>,
    /// How many of the last of them are hidden inputs.
    pub input_count: usize,
    pub inference: Inference<'py>,
    pub subclasses: Subclasses<'py>,
    /// The copy in `frame` that holds text.
    pub(super) text_pool: Option<usize>,
    pub(super) depth: usize,
}

impl<'py> Encoder<'py> {
    pub fn with_access(access: Access) -> Self {
        Self { access, ..Self::default() }
    }

    /// Appends a value's words, and returns its type.
    #[inline]
    pub fn push(&mut self, value: &Bound<'py, PyAny>) -> PyResult<Type> {
        let category = category_of(value)?;
        self.subclasses.note(value, &category);
        if let Some((scalar, words)) = number_of(value, &category)? {
            return Ok(push_number(&mut self.frame, scalar, words));
        }
        if let Category::Array = category
            && !super::composites::is_of_objects(value.cast()?)
        {
            return Ok(Type::Array(lend(value.cast()?, &mut self.frame, self.access)?));
        }
        if self.depth == MAX_DEPTH {
            return Err(too_deep(value.py()));
        }
        self.depth += 1;
        let ty = self.push_compound(value, category);
        self.depth -= 1;
        ty
    }

    /// Like `push` for a hidden input, whose type must not depend on what was pushed before it.
    pub fn push_input(&mut self, id: usize, value: &Bound<'py, PyAny>) -> PyResult<Type> {
        self.inference.restart((id as u32 + 1) << 16);
        self.push(value)
    }

    /// Appends all that another encoder has written.
    pub fn append(&mut self, mut other: Self) {
        self.input_count += other.objects.len();
        self.objects.append(&mut other.objects);
        self.inference.met_kept |= other.inference.met_kept;
        arrays::append(&mut self.frame, &other.frame);
        self.subclasses.append(other.subclasses);
    }

    /// Drops all that it has written, but not what it has found out about the values.
    pub fn start_again(&mut self) {
        *self = Self {
            access: self.access,
            inference: std::mem::take(&mut self.inference),
            mentioned: std::mem::take(&mut self.mentioned),
            ..Self::default()
        };
    }

    fn push_compound(&mut self, value: &Bound<'py, PyAny>, category: Category) -> PyResult<Type> {
        match category {
            Category::Tuple => {
                Ok(Type::Tuple(value.cast::<PyTuple>()?.iter().map(|item| self.push(&item)).collect::<PyResult<_>>()?))
            }
            Category::Fields(class, names) => {
                require_only_items(value, &class)?;
                self.mentioned.push(value.get_type().into_any());
                let is_enum = matches!(class.kind, HostClassKind::Enum { .. });
                let fields = names.iter().map(|(name, attribute)| {
                    let field = value.getattr(attribute)?;
                    let is_label = is_enum && field.is_instance_of::<PyString>();
                    Ok((name.clone(), if is_label { Type::Constant(constant_of(&field)?) } else { self.push(&field)? }))
                });
                let fields = fields.collect::<PyResult<_>>()?;
                Ok(Type::Object(Arc::new(ObjectType { class: Class::Host(class), fields })))
            }
            Category::Container(_) | Category::Typed(_) | Category::Instance(_) | Category::Kept(_) => {
                self.defer(value, category)
            }
            Category::Constant => {
                let constant = constant_of(value)?;
                if matches!(constant, Constant::Function(_) | Constant::Namespace(..) | Constant::Class(_)) {
                    self.mentioned.push(value.clone());
                }
                Ok(Type::Constant(constant))
            }
            _ => elements::encode(self, value)?.map_or_else(|| library_objects::encode(self, value), Ok),
        }
    }
}

pub fn too_deep(py: Python) -> PyErr {
    let message = format!("this value is nested more than {MAX_DEPTH} deep");
    refusal(py, &message, "pass its parts as separate arguments")
}

pub fn push_number<K>(frame: &mut Frame<K>, scalar: Scalar, [first, second]: [u64; 2]) -> Type {
    frame.push(first);
    if scalar.kind() == Kind::Complex {
        frame.push(second);
    }
    Type::Scalar(scalar)
}

/// The type that a value has in a kernel.
#[pyfunction]
pub fn type_of<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    type_objects::from_type(value.py(), &Encoder::default().push(value)?)
}
