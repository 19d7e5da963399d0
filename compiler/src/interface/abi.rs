//! The names and conventions that a compiled module shares with its runtime.
//!
//! The module exports one function, [`ENTRY`]. Its parameters are the words of the arguments and
//! then of the hidden inputs, with those of their containers and instances moved to the end. Its results are the words
//! of the result. All are `i64`.
//!
//! All data lives in *buffers*, which the runtime owns or borrows and names by handle. Different
//! handles never share a byte: the runtime merges overlapping arguments into one buffer. The module
//! reaches a buffer through a memory *slot*, `(memory i64 0 (pagesize 1))`, exported under
//! [`memory_name`]. Buffers are reference counted, and whatever is left when a call ends, however
//! it ends, is the runtime's to free.
//!
//! A slot may instead have pages of the ordinary size. Its *reach* is then the greatest offset plus size
//! of the instructions that use it, at most [`REACH_LIMIT`], and the runtime refuses an address
//! unless that many bytes from it are in the buffer. That takes one comparison, which accesses with
//! the same address share. It never refuses the address 0.
//!
//! A module that imports [`Import::Parallel`] also exports [`TASK`].
//!
//! A resident module has instead one 32-bit memory, exported as [`HEAP`], in which the runtime places
//! every buffer. A slot is then a mutable `i32` global, exported under [`base_name`], that holds its
//! buffer's address. It never polls, and uses only features that are standard in browsers.

pub const HEAP: &str = "heap";
pub const ENTRY: &str = "kernel";
/// `(number, start, end)`: runs those iterations of the module's parallel loop with that number, in an instance of
/// its own. It pops the captured words and pushes its partial results, which name no buffers. It binds every slot
/// that it uses, except [`crate::Memory::Constants`].
///
/// The caller's buffers keep their handles. Counting has no effect on them, and they can neither be resized nor be
/// the parent in `Adopt` or `Disown`. What a task allocates is freed when it ends. Its `Fail` ends the whole call.
pub const TASK: &str = "task";
/// `(is_closing, words...) -> words...`: goes on with the generator that [`ENTRY`] has returned, whose words it gets.
/// Its result is a [`crate::Generator::step`]. The call's buffers must still be there.
pub const RESUME: &str = "resume";
pub const IMPORT_MODULE: &str = "kernbox";

/// The handle of an empty buffer, which stands in for a variable that has no value yet.
pub const NULL_BUFFER: u64 = 0;
/// The handle of [`crate::Compiled::constants`], which is read-only.
pub const CONSTANTS_BUFFER: u64 = 1;

/// The lowest bit of an array's last word says whether it is writable. Where the module has written that word, these bits
/// are the array's *badge*, which tells it from other objects with the same elements: one of the three kinds below and a
/// number. The first array over a buffer has none.
pub const ARRAY_BADGE: u64 = (1 << LINEAGE_SHIFT) - 2;
/// A view, whose number differs from that of any other in the same result.
pub const ARRAY_IS_VIEW: u64 = 2;
/// The array that was lent at this position, if containers have lent none before it.
pub const ARRAY_IS_LENT: u64 = 4;
/// A view, whose number differs from that of any other, also in other calls.
pub const ARRAY_IS_UNIQUE_VIEW: u64 = 6;
pub const ARRAY_NUMBER_SHIFT: u32 = 3;
/// From this bit up, that word has a number of [`crate::Lineages::results`].
pub const LINEAGE_SHIFT: u32 = 48;

/// The class of an exception that a callback has raised. Its one detail is the buffer that the routine gave for it.
pub const RAISED_IN_PYTHON: &str = "kernbox.exception from a callback";

pub const REACH_LIMIT: u16 = 4096;

/// The most words that [`Import::ShortRoutine`] passes.
pub const SHORT_ROUTINE_WORDS: usize = 4;
/// Added to the number in [`Import::Parallel`] if the loop draws random numbers, each iteration from generators of its own.
pub const LOOP_DRAWS: u64 = 1 << 32;
/// Set in the number for [`Import::Parallel`], it turns an exception in a task into 0 chunks.
pub const TENTATIVE: u64 = 1 << 33;

/// A *record* is a small buffer that holds the attributes of an instance. In a borrowed module all records lie in the one
/// slot [`crate::Memory::Records`], and a record's handle has its offset there, in words, from this bit up.
pub const RECORD_PLACE_SHIFT: u32 = 32;
/// The slot starts with as many zeros, so the null buffer reads as a record of nothing.
pub const RECORD_SIZE_LIMIT: usize = 16 << 10;
/// In the IR, an access at a constant offset from here up is one to a record. No buffer is so long.
pub(crate) const FIELD_BASE: u64 = 1 << 56;

/// A mutable `i64` global that a borrowed module may export. It numbers the instances that it makes from there on.
pub const SERIAL: &str = "serial";

/// Calls that are not inlined may nest this deep before the kernel raises `RecursionError`.
pub const RECURSION_LIMIT: u64 = 10_000;

/// The work between two calls of [`Import::Poll`], and before the first, in units of about one
/// machine instruction.
pub const POLL_INTERVAL: i64 = 1 << 20;

pub fn memory_name(slot: usize) -> String {
    format!("memory{slot}")
}

pub fn base_name(slot: usize) -> String {
    format!("base{slot}")
}

/// A function of the runtime. Parameters and results are all `i64`. Any of them may end the call
/// by unwinding, which needs no signal handler and leaves the instance fit for another call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Import {
    /// `()`: a chance to run signal handlers and to enforce the time limit.
    Poll,
    /// `()`: a `Poll` at which no container is half changed. Only a module that shares objects has it, and the embedder
    /// may then change them.
    Pause,
    /// `(error, first, second)`: ends the call with an entry of [`crate::Compiled::errors`]. Details of up
    /// to two words are passed here; longer ones were all pushed.
    Fail,
    /// `(bytes, zeroed) -> handle`: a new buffer with one reference. `bytes` is unsigned.
    Allocate,
    /// `(bytes, is_kept) -> handle`: a new record of zeros with one reference.
    AllocateRecord,
    /// `(handle)`: marks a container as one that goes to the embedder as a handle, with all that it holds.
    Keep,
    /// `(handle) -> handle`: a new reference to the same bytes, which other programs can use too. Only the handle of the
    /// constants changes.
    Perpetuate,
    /// `(handle, bytes)`: resizes an allocated buffer, keeping its handle and zeroing new bytes.
    /// Every slot that is bound to it follows.
    Resize,
    /// `(handle)`: adds a reference. Counting has no effect on a buffer that was not allocated.
    Retain,
    /// `(handle)`: drops a reference. The last one frees the buffer and releases its children.
    Release,
    /// `(parent, child)`: the parent takes a reference of its own to the child.
    Adopt,
    /// `(parent, child)`: the parent drops one such reference.
    Disown,
    /// `(slot, handle)`: points a slot at a buffer. A read-only buffer must look empty through a
    /// slot that the module stores to. The buffer may have been freed: after a call a module binds all that its text
    /// uses further down, on whichever path.
    Bind,
    /// `(word)`: queues one word for `Fail`, `Routine` or `Parallel`, or as a result of a task.
    Push,
    /// `(index)`: runs an entry of [`crate::Compiled::routines`] on the queued words, and queues the
    /// words of its result, in which each buffer carries one reference.
    Routine,
    /// `(words..., index) -> word`: as `Routine`, without the queues, for one of few words and with at most one for its
    /// result. The words that it does not take are ignored.
    ShortRoutine,
    /// `() -> word`: takes the next word of what a routine or the tasks gave, or of what a task has captured.
    /// `Routine` drops the words that are left.
    Pop,
    /// `(number, start, end, work) -> chunks`: cuts the signed range into consecutive chunks, runs [`TASK`] for each
    /// on the queued words, and queues their results in order. `work` is about the machine instructions of one
    /// iteration, or 0 if unknown. On 0 chunks the words are dropped, and the module must run the loop itself.
    Parallel,
    /// `(number, handle, offset, count) -> has_left_out`: applies a function of [`crate::math`] to the columns from that
    /// offset. It gives NaN for the rare operands that the module must see to itself.
    Math,
    /// `(handle) -> bytes`
    Size,
    /// `(handle) -> handle`: a new buffer with the same bytes, and one reference.
    Duplicate,
    /// `(owner, handle, like) -> handle`: a new reference to the *shadow* of `like`, which becomes that of `handle` too. A
    /// shadow is made of zeros when it is first asked for, with the size of its buffer. Each owner has its own, and keeps one
    /// for as long as both it and the buffer live.
    Shadow,
}

impl Import {
    pub const ALL: [Self; 22] = [
        Self::Math,
        Self::Poll,
        Self::Pause,
        Self::AllocateRecord,
        Self::Keep,
        Self::Perpetuate,
        Self::Fail,
        Self::Allocate,
        Self::Resize,
        Self::Retain,
        Self::Release,
        Self::Adopt,
        Self::Disown,
        Self::Bind,
        Self::Push,
        Self::Routine,
        Self::ShortRoutine,
        Self::Pop,
        Self::Parallel,
        Self::Size,
        Self::Duplicate,
        Self::Shadow,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Poll => "poll",
            Self::Pause => "pause",
            Self::AllocateRecord => "allocate_record",
            Self::Keep => "keep",
            Self::Perpetuate => "perpetuate",
            Self::Fail => "fail",
            Self::Allocate => "allocate",
            Self::Resize => "resize",
            Self::Retain => "retain",
            Self::Release => "release",
            Self::Adopt => "adopt",
            Self::Disown => "disown",
            Self::Bind => "bind",
            Self::Push => "push",
            Self::Routine => "routine",
            Self::ShortRoutine => "short_routine",
            Self::Pop => "pop",
            Self::Parallel => "parallel",
            Self::Math => "math",
            Self::Size => "size",
            Self::Duplicate => "duplicate",
            Self::Shadow => "shadow",
        }
    }

    /// The numbers of parameters and of results.
    pub fn arity(self) -> (usize, usize) {
        match self {
            Self::Poll | Self::Pause => (0, 0),
            Self::Perpetuate | Self::Size | Self::Duplicate => (1, 1),
            Self::Shadow => (3, 1),
            Self::Fail => (3, 0),
            Self::Allocate | Self::AllocateRecord => (2, 1),
            Self::Resize | Self::Adopt | Self::Disown | Self::Bind => (2, 0),
            Self::Retain | Self::Release | Self::Keep | Self::Push | Self::Routine => (1, 0),
            Self::ShortRoutine => (SHORT_ROUTINE_WORDS + 1, 1),
            Self::Pop => (0, 1),
            Self::Parallel | Self::Math => (4, 1),
        }
    }
}
