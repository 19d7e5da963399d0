//! How bytes that no block owns become buffers, and how any buffer becomes a slice.

use std::ops::Range;

use kernbox_compiler::abi::CONSTANTS_BUFFER;

use super::{Buffer, Buffers, Span, Storage};
use crate::Failure;
use crate::memory::Ledger;
use crate::resident::Contents;
use crate::system::Descriptor;

// SAFETY: a span is only an address and a length; whoever dereferences it answers for the bytes.
unsafe impl Send for Span {}

impl Buffers {
    /// Starts a call with the null buffer and the constants.
    ///
    /// # Safety
    ///
    /// `constants` must outlive the call, which lasts until [`Self::clear`].
    #[inline]
    pub(crate) unsafe fn begin(&mut self, constants: &[u8], ledger: Ledger) {
        self.ledger = ledger;
        if let Some(held) = &mut self.held {
            held.constants = Span::new(constants.as_ptr().cast_mut(), constants.len());
            self.table[CONSTANTS_BUFFER as usize].span = held.constants;
            return;
        }
        const BLANK: Buffer = Buffer::new(Span::EMPTY, Storage::Program, 0);
        self.append(|| BLANK);
        self.append(|| BLANK);
        self.point_last_at(Span::new(constants.as_ptr().cast_mut(), constants.len()));
    }

    /// # Safety
    ///
    /// The bytes must be valid until [`Self::clear`], for writing too if `writable`, and in no other buffer.
    #[inline]
    pub(crate) unsafe fn borrow(&mut self, base: *mut u8, length: usize, writable: bool) -> u64 {
        let handle = match writable {
            true => self.append(|| const { Buffer::new(Span::EMPTY, Storage::Lent { writable: true }, 0) }),
            false => self.append(|| const { Buffer::new(Span::EMPTY, Storage::Lent { writable: false }, 0) }),
        };
        self.point_last_at(Span::new(base, length));
        handle
    }

    /// An entry is made from a constant and then completed, since copying one that was just built stalls the processor.
    #[inline(always)]
    fn point_last_at(&mut self, span: Span) {
        self.table.last_mut().expect("it was just added").span = span;
    }

    /// Makes a borrowed buffer reach to the end of some addresses that begin in it. Returns whether that can be,
    /// which it cannot if another buffer is in the way.
    ///
    /// # Safety
    ///
    /// As for [`Self::borrow`], for those addresses.
    pub(crate) unsafe fn extend_loan(&mut self, handle: u64, wanted: Range<usize>) -> Result<bool, Failure> {
        let extent =
            |buffer: &Buffer| buffer.span.base.addr().get()..buffer.span.base.addr().get() + buffer.span.length;
        let buffer = self.get(handle)?;
        let own = extent(buffer);
        if !matches!(buffer.storage, Storage::Lent { .. }) || !own.contains(&wanted.start) {
            return Err(Failure::fault(format_args!("buffer {handle} cannot be extended")));
        }
        let gained = own.end..wanted.end.max(own.end);
        if self.table.iter().map(extent).any(|other| !other.is_empty() && gained.contains(&other.start)) {
            return Ok(false);
        }
        let Buffer { span, slots, .. } = self.get_mut(handle)?;
        span.length += gained.len();
        self.stale_slots |= *slots;
        Ok(true)
    }

    pub fn bytes(&self, handle: u64) -> Result<&[u8], Failure> {
        let Buffer { span, storage, .. } = self.get(handle)?;
        if let Storage::Record(bytes) = storage {
            return Ok(&self.bytes(self.records.arena)?[bytes.clone()]);
        }
        // SAFETY: the span of a live buffer is readable, and nothing frees it while `self` is borrowed.
        Ok(unsafe { std::slice::from_raw_parts(span.base.as_ptr(), span.length) })
    }

    pub fn bytes_mut(&mut self, handle: u64) -> Result<&mut [u8], Failure> {
        let buffer = self.get(handle)?;
        if let Storage::Record(bytes) = &buffer.storage {
            let bytes = bytes.clone();
            return Ok(&mut self.bytes_mut(self.records.arena)?[bytes]);
        } else if !buffer.is_writable() && buffer.span.length > 0 {
            return Err(Failure::fault(format_args!("buffer {handle} is read-only")));
        }
        // SAFETY: as in `bytes`; the span is writable or empty, and no other handle shares a byte with it.
        Ok(unsafe { std::slice::from_raw_parts_mut(buffer.span.base.as_ptr(), buffer.span.length) })
    }

    /// The bytes of one buffer for writing, together with those of some others for reading.
    pub fn apart<const COUNT: usize>(
        &mut self,
        written: u64,
        read: [u64; COUNT],
    ) -> Result<(&mut [u8], [&[u8]; COUNT]), Failure> {
        let target = std::ptr::from_mut(self.bytes_mut(written)?);
        let mut sources = [&[][..]; COUNT];
        for (source, handle) in sources.iter_mut().zip(read) {
            *source = self.bytes(handle)?;
            if source.as_ptr().addr() < target.addr() + target.len() && target.addr() < source.as_ptr_range().end.addr()
            {
                return Err(Failure::fault("a routine would read the buffer that it writes"));
            }
        }
        // SAFETY: `bytes_mut` gave these bytes, which are not part of `self`, and no source shares one of them.
        Ok((unsafe { &mut *target }, sources))
    }

    /// Bytes that stay until the heap goes.
    fn reserve(&self, length: usize, contents: Contents) -> Result<*mut u8, Failure> {
        self.heap.as_ref().and_then(|heap| heap.allocate(length, contents)).ok_or(Failure::OutOfMemory(length as u64))
    }

    pub(crate) fn copy_constants_in(&mut self) -> Result<(), Failure> {
        let Span { base, length } = self.get(CONSTANTS_BUFFER)?.span;
        let copy = self.reserve(length, Contents::Overwritten)?;
        // SAFETY: the constants are alive, and the heap has just given this many bytes.
        unsafe { copy.copy_from_nonoverlapping(base.as_ptr(), length) };
        self.get_mut(CONSTANTS_BUFFER)?.span = Span::new(copy, length);
        Ok(())
    }

    /// A buffer for the copy of an argument, with its address. It counts against the limit, but like one that
    /// is lent it cannot be freed or resized.
    pub(crate) fn house(
        &mut self,
        length: usize,
        contents: Contents,
        writable: bool,
    ) -> Result<(u64, *mut u8), Failure> {
        self.ledger.charge((length as u64).saturating_add(Self::OVERHEAD))?;
        let base = self.reserve(length, contents)?;
        // SAFETY: the table holds the heap, which gives these bytes to nothing else.
        Ok((unsafe { self.borrow(base, length, writable) }, base))
    }

    /// A read-only buffer that shows the start of a file, and does not count against the limit.
    pub(crate) fn map_file(&mut self, file: Descriptor, length: usize) -> Result<u64, Failure> {
        let base = self.heap.as_ref().and_then(|heap| heap.map_file(file, length));
        let base = base.ok_or(Failure::OutOfMemory(length as u64))?;
        // SAFETY: as in `house`.
        Ok(unsafe { self.borrow(base, length, false) })
    }
}
