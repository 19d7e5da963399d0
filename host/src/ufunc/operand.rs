//! What the addresses and strides of a ufunc's operand say about one inner loop.

use std::ops::Range;

use kernbox_compiler::types::{ArrayType, DType, Layout, Scalar, Type};
use smallvec::SmallVec;

use crate::ffi::ufunc::{Form, Operand};

impl Operand {
    #[inline]
    pub fn extent(&self) -> Range<usize> {
        self.first.saturating_sub(self.reach.0)..self.first.saturating_add(self.reach.1)
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        let (own, other) = (self.extent(), other.extent());
        own.start < other.end && other.start < own.end
    }

    /// Whether the two are one array, as with `out=` an input.
    pub fn coincides_with(&self, other: &Self) -> bool {
        (self.first, self.item_size, &self.shape, &self.strides)
            == (other.first, other.item_size, &other.shape, &other.strides)
    }

    /// Whether no two elements share a byte, because each stride steps over all that the smaller ones span.
    pub fn has_distinct_elements(&self) -> bool {
        let axes = self.strides.iter().map(|stride| stride.unsigned_abs()).zip(self.shape.iter().copied());
        let mut axes: SmallVec<[_; 4]> = axes.filter(|&(_, length)| length > 1).collect();
        axes.sort_unstable();
        let widen = |span: usize, &(stride, length): &(usize, usize)| {
            span.checked_add(stride.checked_mul(length - 1)?).filter(|_| stride >= span)
        };
        axes.iter().try_fold(self.item_size, widen).is_some()
    }

    /// `all` are the operands of an elementwise ufunc, or `None` for a gufunc.
    #[inline]
    pub fn form(&self, all: Option<&[Self]>) -> Form {
        if self.strides.last() == Some(&(self.item_size as isize)) {
            return Form::Array(if self.shape.len() == 1 { Layout::C } else { Layout::Rows });
        }
        // In a reduction the first input stands still too, but the loop keeps storing to it.
        let is_constant = |all: &[Self]| !all.iter().any(|other| other.writable && self.overlaps(other));
        match self.dtype {
            DType::Number(number) if !self.writable && self.strides[0] == 0 && all.is_some_and(is_constant) => {
                Form::Scalar(Scalar::numpy(number))
            }
            _ => Form::Array(Layout::Any),
        }
    }

    pub fn type_as(&self, form: Form) -> Type {
        let Self { dtype, writable, shape, .. } = self;
        match form {
            Form::Scalar(scalar) => Type::Scalar(scalar),
            Form::Array(layout) => {
                Type::Array(ArrayType { dtype: dtype.clone(), rank: shape.len(), layout, writable: *writable })
            }
        }
    }
}
