//! When a call is worth a module of its own, which knows that some axes have only a few elements.

/// The longest axis that counts as short.
pub const SHORT: u64 = 8;
/// The innermost iterations of a call from which it is worth it.
const ENOUGH_WORK: u64 = 4096;

/// The position of a word among the entry point's parameters, and its value.
pub type KnownLength = (usize, u64);

/// The choice depends on a call's words alone, so a result never depends on earlier calls.
#[derive(Clone, Debug, Default)]
pub struct ShortLengths {
    /// The lengths that bound an inner loop, or the size of an array that a loop makes.
    pub(crate) words: Vec<usize>,
    /// The loops around each innermost one.
    pub(crate) nests: Vec<Vec<Trips>>,
}

/// A guess at the iterations of a loop: the greatest of a number and some words.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trips {
    pub least: u64,
    pub words: Vec<usize>,
}

impl ShortLengths {
    /// What to put in [`crate::Settings::known_lengths`] for a call. If that is nothing, this module will do.
    #[inline]
    pub fn choose(&self, words: &[u64]) -> Vec<KnownLength> {
        let short = |&word: &usize| Some((word, *words.get(word).filter(|length| (1..=SHORT).contains(length))?));
        if !self.words.iter().any(|word| short(word).is_some()) || self.work(words) < ENOUGH_WORK {
            return Vec::new();
        }
        self.words.iter().filter_map(short).collect()
    }

    fn work(&self, words: &[u64]) -> u64 {
        let count = |trips: &Trips| {
            let sizes = trips.words.iter().filter_map(|&word| words.get(word));
            sizes.map(|&size| (size as i64).unsigned_abs()).fold(trips.least, u64::max)
        };
        self.nests.iter().map(|nest| nest.iter().map(count).fold(1, u64::saturating_mul)).max().unwrap_or(0)
    }
}
