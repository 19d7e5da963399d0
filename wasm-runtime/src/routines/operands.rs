//! The array arguments of a routine, checked against their buffers.

use std::ops::Range;

use bytemuck::Pod;
use kernbox_compiler::types::{Constant, DType, Number, Type};
use kernbox_wide::{Encoding, MatrixMut};
use smallvec::SmallVec;

use super::{Embedder, RoutineCall};
use crate::{Buffers, Failure, Geometry};

/// Takes a routine's arguments in order.
pub struct Arguments<'a> {
    types: std::slice::Iter<'a, Type>,
    words: &'a [u64],
}

impl<'a> Arguments<'a> {
    pub fn of(call: &RoutineCall<'a>) -> Self {
        Self { types: call.routine.arguments.iter(), words: call.arguments }
    }

    pub fn is_empty(&self) -> bool {
        self.types.len() == 0
    }

    fn next(&mut self) -> Option<(&'a Type, &'a [u64])> {
        let ty = self.types.next()?;
        Some((ty, self.words.split_off(..ty.word_count())?))
    }

    pub fn text(&mut self) -> Result<&'a str, Failure> {
        match self.next() {
            Some((Type::Constant(Constant::Str(text)), _)) => Ok(text),
            _ => Err(mismatch()),
        }
    }

    pub fn word(&mut self) -> Result<u64, Failure> {
        match self.next() {
            Some((Type::Scalar(_), &[word])) => Ok(word),
            _ => Err(mismatch()),
        }
    }

    /// An array whose last `core_rank` axes, of which there are at most two, make up each item of the stack.
    pub fn stack(&mut self, core_rank: usize, buffers: &Buffers) -> Result<Stack, Failure> {
        let Some((Type::Array(array), words)) = self.next() else { return Err(mismatch()) };
        let (DType::Number(number), Some(outer_rank)) = (&array.dtype, array.rank.checked_sub(core_rank)) else {
            return Err(mismatch());
        };
        let (handle, offset, item_size) = (words[0], words[1] as usize, array.dtype.size());
        let shape: SmallVec<[usize; 4]> = words[2..][..array.rank].iter().map(|&word| word as usize).collect();
        let strides: SmallVec<[isize; 4]> =
            words[2 + array.rank..][..array.rank].iter().map(|&word| word as isize).collect();
        let available = buffers.bytes(handle)?.len();
        let extent = Geometry { shape: &shape, strides: &strides, item_size }.extent(offset);
        if !shape.contains(&0) && extent.is_none_or(|extent| extent.end > available) {
            return Err(Failure::fault("a routine's array leaves its buffer"));
        }

        let mut outer: SmallVec<_> = shape.into_iter().zip(strides).collect();
        let mut core = outer.drain(outer_rank..).rev();
        let (columns, column_stride) = core.next().unwrap_or((1, 0));
        let (rows, row_stride) = core.next().unwrap_or((1, 0));
        drop(core);
        let first = Matrix { handle, offset, item_size, rows, columns, row_stride, column_stride };
        Ok(Stack { number: *number, first, outer })
    }
}

pub fn mismatch() -> Failure {
    Failure::fault("a routine's arguments do not fit it")
}

/// Matrices of one shape. A vector counts as one row.
pub struct Stack {
    pub number: Number,
    pub first: Matrix,
    /// The length and stride of each of the other axes.
    outer: SmallVec<[(usize, isize); 2]>,
}

impl Stack {
    /// How many matrices there are, if each of the other stacks has as many.
    pub fn common_count<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Result<usize, Failure> {
        let count = |stack: &Self| stack.outer.iter().fold(1, |count: usize, axis| count.saturating_mul(axis.0));
        if others.into_iter().all(|other| count(other) == count(self)) { Ok(count(self)) } else { Err(mismatch()) }
    }

    /// `index` counts in C order, and is less than the number of matrices.
    pub fn matrix(&self, mut index: usize) -> Matrix {
        let mut matrix = self.first;
        for &(length, stride) in self.outer.iter().rev() {
            matrix.offset = stepped(matrix.offset, index % length, stride);
            index /= length;
        }
        matrix
    }

    /// Of real numbers, with their size.
    pub fn encoding(&self) -> Result<(Encoding, usize), Failure> {
        use Number::*;
        let encoding = match self.number {
            Int8 | Int16 | Int32 | Int64 => Encoding::Signed,
            UInt8 | UInt16 | UInt32 | UInt64 => Encoding::Unsigned,
            Float32 | Float64 => Encoding::Float,
            _ => return Err(mismatch()),
        };
        Ok((encoding, self.first.item_size))
    }

    /// The stack whose matrices have taken in the last of the other axes, if their rows are then evenly spaced.
    pub fn with_more_rows(&self) -> Option<Self> {
        let (mut outer, Matrix { rows, row_stride, .. }) = (self.outer.clone(), self.first);
        let (length, stride) = outer.pop()?;
        let row_stride = if rows == 1 { stride } else { row_stride };
        let first = Matrix { rows: rows.checked_mul(length)?, row_stride, ..self.first };
        let is_even = length == 1 || isize::try_from(rows).ok()?.checked_mul(row_stride) == Some(stride);
        is_even.then_some(Self { first, outer, ..*self })
    }

    /// The stack without the last of the other axes, if that only repeats a matrix.
    pub fn without_repeats(&self) -> Option<Self> {
        let mut outer = self.outer.clone();
        outer.pop().filter(|&(length, stride)| length == 1 || stride == 0).map(|_| Self { outer, ..*self })
    }

    /// The bytes of its buffer that it fills, in C's order. It must not be empty.
    pub fn contiguous(&self) -> Result<Range<usize>, Failure> {
        let Matrix { offset, item_size, rows, columns, row_stride, column_stride, .. } = self.first;
        let mut axes = self.outer.iter().copied().chain([(rows, row_stride), (columns, column_stride)]).rev();
        let size = axes.try_fold(item_size, |size, (length, stride)| {
            size.checked_mul(length).filter(|_| length == 1 || (length > 1 && stride as usize == size))
        });
        size.and_then(|size| Some(offset..offset.checked_add(size)?)).ok_or_else(mismatch)
    }

    /// Those bytes as aligned elements.
    pub fn elements_mut<'a, T: Pod>(&self, buffer: &'a mut [u8]) -> Result<&'a mut [T], Failure> {
        let bytes = buffer.get_mut(self.contiguous()?).filter(|_| self.first.item_size == size_of::<T>());
        bytes.and_then(|bytes| bytemuck::try_cast_slice_mut(bytes).ok()).ok_or_else(mismatch)
    }
}

fn stepped(offset: usize, steps: usize, stride: isize) -> usize {
    offset.wrapping_add_signed((steps as isize).wrapping_mul(stride))
}

/// Elements that are known to lie in their buffer. Strides are in bytes.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub handle: u64,
    offset: usize,
    pub item_size: usize,
    pub rows: usize,
    pub columns: usize,
    row_stride: isize,
    column_stride: isize,
}

/// The most elements that are copied between two chances to poll.
const STRIP: usize = 1 << 16;

impl Matrix {
    pub fn size(self) -> usize {
        self.rows.saturating_mul(self.columns)
    }

    /// At most `rows` by `columns` elements, from a corner that is inside the matrix.
    fn tile(self, (row, column): (usize, usize), (rows, columns): (usize, usize)) -> Self {
        let offset = stepped(stepped(self.offset, row, self.row_stride), column, self.column_stride);
        Self { offset, rows: rows.min(self.rows - row), columns: columns.min(self.columns - column), ..self }
    }

    /// The elements where they are. There must be some.
    pub fn view<T: Pod>(self, buffer: &[u8]) -> Result<kernbox_wide::Matrix<'_, T>, Failure> {
        let (shape, strides) = ([self.rows, self.columns], [self.row_stride, self.column_stride]);
        let view = kernbox_wide::Matrix::new(buffer, self.offset, shape, strides);
        view.filter(|_| self.item_size == size_of::<T>()).ok_or_else(mismatch)
    }

    pub fn view_mut<T: Pod>(self, buffer: &mut [u8]) -> Result<MatrixMut<'_, T>, Failure> {
        let view =
            MatrixMut::new(buffer, self.offset, [self.rows, self.columns], [self.row_stride, self.column_stride]);
        view.filter(|_| self.item_size == size_of::<T>()).ok_or_else(mismatch)
    }

    /// Copies the elements, row by row, to a place of exactly their size.
    fn read<T: Pod>(self, call: &RoutineCall, embedder: &mut dyn Embedder, copy: &mut [T]) -> Result<(), Failure> {
        for (strip, range) in self.strips::<T>(copy.len())? {
            call.spend(embedder, range.len() as u64)?;
            let (bytes, copy) = (call.buffers.bytes(self.handle)?, &mut copy[range]);
            if self.column_stride == size_of::<T>() as isize {
                let length = size_of_val(copy);
                bytemuck::cast_slice_mut(copy).copy_from_slice(&bytes[strip..][..length]);
            } else {
                for (column, element) in copy.iter_mut().enumerate() {
                    let place = stepped(strip, column, self.column_stride);
                    *element = bytemuck::pod_read_unaligned(&bytes[place..][..size_of::<T>()]);
                }
            }
        }
        Ok(())
    }

    pub fn to_vec<T: Pod>(self, call: &RoutineCall, embedder: &mut dyn Embedder) -> Result<Vec<T>, Failure> {
        let mut copy = vec![T::zeroed(); self.size()];
        self.read(call, embedder, &mut copy)?;
        Ok(copy)
    }

    /// The reverse of [`Self::read`].
    pub fn write<T: Pod>(self, call: &mut RoutineCall, embedder: &mut dyn Embedder, new: &[T]) -> Result<(), Failure> {
        for (strip, range) in self.strips::<T>(new.len())? {
            call.spend(embedder, range.len() as u64)?;
            let (bytes, new) = (call.buffers.bytes_mut(self.handle)?, &new[range]);
            if self.column_stride == size_of::<T>() as isize {
                bytes[strip..][..size_of_val(new)].copy_from_slice(bytemuck::cast_slice(new));
            } else {
                for (column, element) in new.iter().enumerate() {
                    let place = stepped(strip, column, self.column_stride);
                    bytes[place..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(element));
                }
            }
        }
        Ok(())
    }

    /// Pieces of rows: the offset of each in the buffer, and its place in a copy of `length` elements.
    fn strips<T>(self, length: usize) -> Result<impl Iterator<Item = (usize, Range<usize>)>, Failure> {
        if size_of::<T>() != self.item_size || length != self.size() {
            return Err(mismatch());
        }
        let rows = if length == 0 { 0 } else { self.rows };
        Ok((0..rows).flat_map(move |row| {
            (0..self.columns).step_by(STRIP).map(move |column| {
                let (strip, start) = (self.tile((row, column), (1, STRIP)), row * self.columns + column);
                (strip.offset, start..start + strip.columns)
            })
        }))
    }
}
