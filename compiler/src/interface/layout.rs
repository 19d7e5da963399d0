//! How objects lie in memory. The library reads these with `abi("NAME")`, the runtime and the embedder
//! import them, and an exported module tells its loader. Text is all in its words: see [`crate::types::Type::text`].

macro_rules! layout {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: usize = $value;)*

        pub(crate) fn named(name: &str) -> Option<usize> {
            [$((stringify!($name), $name)),*].into_iter().find(|(known, _)| *known == name).map(|(_, value)| value)
        }
    };
}

layout! {
    /// A list or a bytearray is one buffer, with these at the given offsets.
    LIST_LENGTH = 0;
    LIST_CAPACITY = 8;
    LIST_ITEMS = 16;
    /// From this bit up, the capacity's word has the identity that all of a list's NaNs share.
    LIST_IDENTITY_SHIFT = 56;

    /// A deque starts as a list does. Then comes the number of unused places before its first item.
    DEQUE_HEAD = 16;
    /// How often items have come or gone, which an iterator watches.
    DEQUE_CHANGES = 24;
    /// Its `maxlen`, or -1.
    DEQUE_LIMIT = 32;
    DEQUE_ITEMS = 40;

    /// A dict or a set is one buffer too. It starts with the number of live entries.
    TABLE_COUNT = 0;
    /// The number of entries, with those that have been removed.
    TABLE_USED = 8;
    TABLE_CAPACITY = 16;
    /// The shift that turns a hash into a slot.
    TABLE_SHIFT = 24;
    /// The offset of the slots, which come last. There are twice as many as the capacity, probed linearly.
    TABLE_SLOTS = 32;
    /// In order of insertion. Each starts with its hash, which is zero once it is removed.
    TABLE_ENTRIES = 40;
    /// A slot counts entries from 1, or is zero.
    TABLE_SLOT_BYTES = 4;

    /// The state of a random generator is an array of uint64 that fills its buffer. This element is the place of the next
    /// output in its block.
    RANDOM_POSITION = 0;
    /// The number of its algorithm; or 0 while a lent generator has the state itself, and the position is out of range.
    RANDOM_ALGORITHM = 1;
    /// What is left over from an output of 64 bits.
    RANDOM_HAS_HALF = 2;
    RANDOM_HALF = 3;
    /// Likewise from a pair of normal numbers. Above 1, only the lent generator knows.
    RANDOM_HAS_NORMAL = 4;
    RANDOM_NORMAL = 5;
    /// The embedder's number for a lent generator, or 0.
    RANDOM_KEY = 6;
    RANDOM_BLOCKS_MADE = 7;
    /// The iteration that is to draw from it, as a parallel loop notes before it starts.
    RANDOM_CLAIMANT = 8;
    RANDOM_BLOCK = 9;
    /// The outputs in a block and the length of the whole array, for outputs of 64 bits and of 32.
    RANDOM_WIDE_BLOCK = 128;
    RANDOM_WIDE_LENGTH = 159;
    RANDOM_NARROW_BLOCK = 624;
    RANDOM_NARROW_LENGTH = 633;
}
