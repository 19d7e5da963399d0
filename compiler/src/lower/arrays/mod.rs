//! Arrays as views of buffers. Slicing and transposing only compute a new view.

mod buffers;
mod byte_views;
mod elements;
mod elementwise;
mod identity;
mod indexing;
mod lineage;
mod order;

pub(super) use order::Order;

use rustc_hash::FxHashMap;

use self::elements::Stored;
use self::identity::Origin;

use super::value::{Value, Words};
use super::{Flow, Lowering};
use crate::abi::Import;
use crate::ir::{self, Builder, Kind, Op, Primitive, Substitution};
use crate::types::{ArrayType, DType, Layout, Type};

/// As in NumPy.
const RANK_LIMIT: usize = 64;

/// What is known of arrays beyond their words.
#[derive(Default)]
pub struct Arrays {
    origins: FxHashMap<ir::Value, Origin>,
    losses: identity::Losses,
    byte_views: byte_views::ByteViews,
    tracing: lineage::Tracing,
    /// The real strides behind the placeholders that a map returns.
    map_strides: Substitution,
    /// By shape and strides, the layout of the contiguous array that a view was sliced from.
    slices: FxHashMap<[Vec<ir::Value>; 2], Layout>,
    /// Lengths that are known to exceed 1.
    long: rustc_hash::FxHashSet<ir::Value>,
    /// The longest text dtype that was loaded within the map being built.
    longest_text: Option<DType>,
    /// For the buffer of each argument, the common type of what is stored in it.
    stored: FxHashMap<ir::Value, Option<Stored>>,
}

#[derive(Clone)]
pub struct Array {
    pub dtype: DType,
    pub buffer: ir::Value,
    /// Bytes from the start of the buffer to the first element.
    pub offset: ir::Value,
    pub shape: Vec<ir::Value>,
    /// In bytes.
    pub strides: Vec<ir::Value>,
    pub writable: ir::Value,
}

impl Array {
    pub fn of(value: &Value) -> Option<Self> {
        let Type::Array(ArrayType { dtype, rank, .. }) = &value.ty else { return None };
        let words = &value.words;
        Some(Self {
            dtype: dtype.clone(),
            buffer: words[0],
            offset: words[1],
            shape: words[2..2 + rank].into(),
            strides: words[2 + rank..2 + 2 * rank].into(),
            writable: words[2 + 2 * rank],
        })
    }
}

impl Lowering<'_> {
    pub(super) fn require_array(&mut self, value: &Value) -> Flow<Array> {
        let value = self.present(value)?;
        Array::of(&value)
            .ok_or_else(|| self.library_error(format!("expected an array, not {}", self.describe(&value.ty))))
    }

    /// A view.
    pub(super) fn array_value(&mut self, array: Array) -> Flow<Value> {
        let writable = self.mark_view(&array);
        self.marked_array(Array { writable, ..array })
    }

    /// The first array over a new buffer.
    fn allocated_array(
        &mut self,
        dtype: DType,
        buffer: ir::Value,
        shape: Vec<ir::Value>,
        strides: Vec<ir::Value>,
    ) -> Flow<Value> {
        let (offset, writable) = (self.values.int(0), self.values.bool(true));
        let writable = self.mark_array(writable, Origin::Allocated);
        self.marked_array(Array { dtype, buffer, offset, shape, strides, writable })
    }

    pub(super) fn marked_array(&mut self, array: Array) -> Flow<Value> {
        if array.shape.len() > RANK_LIMIT {
            return Err(self.error(
                "limit",
                format!("an array has more than the limit of {RANK_LIMIT} dimensions"),
                "use fewer dimensions",
            ));
        }
        let (layout, writable) = (self.layout_of(&array), self.values.as_bool(array.writable) == Some(true));
        let words: Words = [array.buffer, array.offset]
            .into_iter()
            .chain(array.shape.iter().copied())
            .chain(array.strides)
            .chain([array.writable])
            .collect();
        Ok(Value {
            ty: Type::Array(ArrayType { dtype: array.dtype, rank: array.shape.len(), layout, writable }),
            words,
        })
    }

    fn real_strides(&mut self, strides: &[ir::Value]) -> Vec<ir::Value> {
        self.arrays.map_strides.list(&mut self.values, strides).into_vec()
    }

    /// Equal expressions are one value, so a layout shows in the strides themselves.
    fn layout_of(&mut self, array: &Array) -> Layout {
        let strides = self.real_strides(&array.strides);
        let [c, fortran] =
            [false, true].map(|fortran| self.values.contiguous_strides(&array.shape, array.dtype.size(), fortran));
        let agrees = |expected: &[ir::Value], axis: usize| {
            strides[axis] == expected[axis] || self.values.bits(array.shape[axis]) == Some(1)
        };
        let rank = strides.len();
        match () {
            () if (0..rank).all(|axis| agrees(&c, axis)) => Layout::C,
            () if (0..rank).all(|axis| agrees(&fortran, axis)) => Layout::Fortran,
            () if agrees(&c, rank - 1) => Layout::Rows,
            () => Layout::Any,
        }
    }

    /// The lengths in a shape argument, which is an integer or a tuple of them.
    pub(super) fn shape_words(&mut self, shape: &Value) -> Flow<Vec<ir::Value>> {
        let lengths = shape.items().unwrap_or_else(|| vec![shape.clone()]);
        lengths.iter().map(|length| self.index_word(length, "an array's length")).collect()
    }

    /// Tells the optimiser that lengths which were checked, or that the library vouches for, are not negative.
    pub(super) fn as_lengths(&mut self, shape: &[ir::Value]) -> Vec<ir::Value> {
        shape.iter().map(|&length| self.values.with_constant(Op::Maximum, length, 0)).collect()
    }

    /// Keeps the loads through a view that was just checked from running where the check does not.
    pub(super) fn fence(&mut self) {
        if self.control.is_conditional() {
            self.append(Kind::Fence, &[], &[]);
        }
    }

    pub(super) fn allocate(&mut self, bytes: ir::Value, zeroed: ir::Value) -> ir::Value {
        let zeroed = self.values.convert(zeroed, Primitive::I64);
        let buffer = self.values.new_buffer(ir::Origin::Allocated);
        self.append(Kind::Runtime(Import::Allocate), &[bytes, zeroed], &[buffer]);
        buffer
    }

    pub(super) fn new_array(
        &mut self,
        shape: &[ir::Value],
        dtype: DType,
        zeroed: ir::Value,
        fortran: bool,
    ) -> Flow<Value> {
        let zero = self.values.int(0);
        let signs: Vec<_> = shape.iter().map(|&length| self.values.less_equal(zero, length)).collect();
        let are_valid = self.values.all(signs);
        self.check(are_valid, "ValueError", "negative dimensions are not allowed", &[])?;
        let shape = self.as_lengths(shape);
        let bytes = self.values.byte_size(&shape, dtype.size());
        let fits = self.values.with_constant(Op::Less, bytes, i64::MAX);
        self.check(fits, "ValueError", "array is too big; its size in bytes is larger than the maximum possible", &[])?;
        let buffer = self.allocate(bytes, zeroed);
        let strides = self.values.contiguous_strides(&shape, dtype.size(), fortran);
        self.allocated_array(dtype, buffer, shape, strides)
    }
}
