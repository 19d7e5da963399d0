//! The state of a random generator, as a kernel has it.
//!
//! It is a header, a *block* of outputs that are made ahead of time, and the core of the bit generator. A kernel only
//! takes outputs from the block, so its code is the same for every algorithm. Whatever a module has written there,
//! nothing here fails or loops.

mod algorithms;
mod seeding;

use kernbox_compiler::layout::{
    RANDOM_ALGORITHM, RANDOM_BLOCK, RANDOM_BLOCKS_MADE, RANDOM_HALF, RANDOM_HAS_HALF, RANDOM_NARROW_LENGTH,
    RANDOM_POSITION, RANDOM_WIDE_BLOCK, RANDOM_WIDE_LENGTH,
};

pub use self::algorithms::{Algorithm, TWISTER_WORDS};
use self::algorithms::{CORE_WORDS, Core, temper, twist};
use crate::{Buffers, Failure};

const _: () = assert!(RANDOM_WIDE_LENGTH == RANDOM_BLOCK + RANDOM_WIDE_BLOCK + 2 * CORE_WORDS);
const _: () = assert!(RANDOM_NARROW_LENGTH == RANDOM_BLOCK + TWISTER_WORDS);

/// The three ways in which NumPy draws from a bit generator.
pub trait Bits {
    fn word(&mut self) -> u64;
    fn half_word(&mut self) -> u32;
    /// From 0 up to 1.
    fn unit(&mut self) -> f64;

    #[inline]
    fn draw(&mut self, what: Draw) -> u64 {
        match what {
            Draw::Word => self.word(),
            Draw::HalfWord => self.half_word().into(),
            Draw::Unit => self.unit().to_bits(),
        }
    }
}

/// One of them. The library passes its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Draw {
    Word,
    HalfWord,
    Unit,
}

/// The float that a generator of 64 bits makes of one output.
#[inline]
pub fn unit_of(word: u64) -> f64 {
    (word >> 11) as f64 / (1u64 << 53) as f64
}

/// The words of the state in a buffer.
#[inline]
pub fn state_in(buffers: &mut Buffers, handle: u64) -> Result<&mut [u64], Failure> {
    let words = bytemuck::try_cast_slice_mut(buffers.bytes_mut(handle)?).ok();
    let is_state = |words: &&mut [u64]| matches!(words.len(), RANDOM_WIDE_LENGTH | RANDOM_NARROW_LENGTH);
    words.filter(is_state).ok_or_else(|| Failure::fault("this is not the state of a generator"))
}

impl Algorithm {
    /// Of a kernel's state, in words.
    #[inline]
    pub fn state_length(self) -> usize {
        if self == Self::Twister { RANDOM_NARROW_LENGTH } else { RANDOM_WIDE_LENGTH }
    }
}

/// A state that is current. That of a lent generator is so only from time to time.
pub struct Stream<'a> {
    algorithm: Algorithm,
    words: &'a mut [u64],
}

impl<'a> Stream<'a> {
    #[inline]
    pub fn of(words: &'a mut [u64]) -> Option<Self> {
        let algorithm = *Algorithm::ALL.get((*words.get(RANDOM_ALGORITHM)? as usize).wrapping_sub(1))?;
        (words.len() == algorithm.state_length()).then_some(Self { algorithm, words })
    }

    /// Makes a state current, with no half word left over. `None` if either slice has the wrong length.
    pub fn start(words: &'a mut [u64], algorithm: Algorithm, core: &[u64]) -> Option<Self> {
        if (words.len(), core.len()) != (algorithm.state_length(), algorithm.core_length()) {
            return None;
        }
        let mut stream = Self { algorithm, words };
        if algorithm == Algorithm::Twister {
            stream.words[RANDOM_POSITION] = core[TWISTER_WORDS];
            let [block, own] = stream.narrow_parts();
            own.iter_mut().zip(core).for_each(|(own, &given)| *own = given as u32);
            *block = own.map(temper);
        } else {
            stream.words[RANDOM_POSITION] = RANDOM_WIDE_BLOCK as u64;
            let (_, [_, after]) = stream.wide_parts();
            after[..core.len()].copy_from_slice(core);
        }
        for (place, value) in
            [(RANDOM_ALGORITHM, algorithm as u64), (RANDOM_HAS_HALF, 0), (RANDOM_HALF, 0), (RANDOM_BLOCKS_MADE, 0)]
        {
            stream.words[place] = value;
        }
        Some(stream)
    }

    /// As `np.random.default_rng` starts one.
    pub(crate) fn from_seed(words: &'a mut [u64], seed: impl Iterator<Item = u64>) -> Option<Self> {
        Self::start(words, Algorithm::Pcg64, &seeding::pcg_core(seed))
    }

    pub fn algorithm(&self) -> Algorithm {
        self.algorithm
    }

    /// The core after just those outputs that have been taken.
    pub fn core(&mut self) -> Vec<u64> {
        let (algorithm, position) = (self.algorithm, self.words[RANDOM_POSITION]);
        if algorithm == Algorithm::Twister {
            let [_, own] = self.narrow_parts();
            return own.iter().map(|&word| word.into()).chain([position.min(TWISTER_WORDS as u64)]).collect();
        }
        let (_, &mut [mut core, after]) = self.wide_parts();
        match [0; RANDOM_WIDE_BLOCK].get_mut(..position as usize).filter(|taken| taken.len() < RANDOM_WIDE_BLOCK) {
            Some(taken) => algorithm.generate(&mut core, taken),
            None => core = after,
        }
        core[..algorithm.core_length()].into()
    }

    /// The block, and the cores from before and after it.
    fn wide_parts(&mut self) -> (&mut [u64], &mut [Core; 2]) {
        let (block, cores) = self.words[RANDOM_BLOCK..].split_at_mut(RANDOM_WIDE_BLOCK);
        (block, cores.as_chunks_mut().0.first_chunk_mut().expect("the length was checked"))
    }

    /// The block and the words of MT19937.
    #[inline]
    fn narrow_parts(&mut self) -> &mut [[u32; TWISTER_WORDS]; 2] {
        let halves: &mut [u32] = bytemuck::cast_slice_mut(&mut self.words[RANDOM_BLOCK..]);
        halves.as_chunks_mut().0.first_chunk_mut().expect("the length was checked")
    }

    #[inline(never)]
    fn make_block(&mut self) {
        let algorithm = self.algorithm;
        if algorithm == Algorithm::Twister {
            let [block, own] = self.narrow_parts();
            twist(own);
            block.iter_mut().zip(own).for_each(|(output, word)| *output = temper(*word));
        } else {
            let (block, [before, after]) = self.wide_parts();
            *before = *after;
            algorithm.generate(after, block);
        }
        self.words[RANDOM_POSITION] = 0;
        self.words[RANDOM_BLOCKS_MADE] = self.words[RANDOM_BLOCKS_MADE].wrapping_add(1);
    }

    /// Takes an output from a block of this length, and returns its place.
    #[inline]
    fn advance(&mut self, length: usize) -> usize {
        if self.words[RANDOM_POSITION] >= length as u64 {
            self.make_block();
        }
        let position = self.words[RANDOM_POSITION];
        self.words[RANDOM_POSITION] = position + 1;
        position as usize
    }
}

impl Bits for Stream<'_> {
    #[inline]
    fn word(&mut self) -> u64 {
        if self.algorithm == Algorithm::Twister {
            return u64::from(self.half_word()) << 32 | u64::from(self.half_word());
        }
        let position = self.advance(RANDOM_WIDE_BLOCK);
        self.words[RANDOM_BLOCK + position]
    }

    #[inline]
    fn half_word(&mut self) -> u32 {
        if self.algorithm == Algorithm::Twister {
            let position = self.advance(TWISTER_WORDS);
            return self.narrow_parts()[0][position];
        } else if std::mem::take(&mut self.words[RANDOM_HAS_HALF]) != 0 {
            return self.words[RANDOM_HALF] as u32;
        }
        let position = self.advance(RANDOM_WIDE_BLOCK);
        let word = self.words[RANDOM_BLOCK + position];
        (self.words[RANDOM_HAS_HALF], self.words[RANDOM_HALF]) = (1, word >> 32);
        word as u32
    }

    #[inline]
    fn unit(&mut self) -> f64 {
        if self.algorithm == Algorithm::Twister {
            return unit_of(u64::from(self.half_word() >> 5) << 37 | u64::from(self.half_word() >> 6) << 11);
        }
        unit_of(self.word())
    }
}
