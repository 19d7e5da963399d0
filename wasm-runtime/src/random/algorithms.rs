//! The steps of NumPy's bit generators, each on the words of its own state: its *core*.

/// The words in the core of MT19937, which has them in 32 bits each.
pub const TWISTER_WORDS: usize = kernbox_compiler::layout::RANDOM_NARROW_BLOCK;
/// The most that any other has.
pub(super) const CORE_WORDS: usize = 11;

pub(super) type Core = [u64; CORE_WORDS];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// Its core is the state and then the increment, each with its low word first.
    Pcg64 = 1,
    Pcg64Dxsm,
    /// Its core is the counter, the key, the four latest outputs and how many of those are used.
    Philox,
    Sfc64,
    /// MT19937. Its core is its words and then how many of them are used.
    Twister,
}

impl Algorithm {
    pub const ALL: [Self; 5] = [Self::Pcg64, Self::Pcg64Dxsm, Self::Philox, Self::Sfc64, Self::Twister];

    /// That of its class in `numpy.random`.
    pub fn name(self) -> &'static str {
        ["PCG64", "PCG64DXSM", "Philox", "SFC64", "MT19937"][self as usize - 1]
    }

    pub fn core_length(self) -> usize {
        match self {
            Self::Pcg64 | Self::Pcg64Dxsm | Self::Sfc64 => 4,
            Self::Philox => CORE_WORDS,
            Self::Twister => TWISTER_WORDS + 1,
        }
    }

    /// Advances a core by as many outputs as it writes. MT19937 has [`twist`] for this.
    pub(super) fn generate(self, core: &mut Core, outputs: &mut [u64]) {
        match self {
            Self::Pcg64 => congruential(core, outputs, |state, increment| {
                *state = pcg_step(*state, increment);
                ((*state >> 64) as u64 ^ *state as u64).rotate_right((*state >> 122) as u32)
            }),
            Self::Pcg64Dxsm => congruential(core, outputs, |state, increment| {
                const MULTIPLIER: u64 = 0xDA94_2042_E4DD_58B5;
                let (high, low) = ((*state >> 64) as u64, *state as u64);
                *state = state.wrapping_mul(MULTIPLIER.into()).wrapping_add(increment);
                let mixed = (high ^ high >> 32).wrapping_mul(MULTIPLIER);
                (mixed ^ mixed >> 48).wrapping_mul(low | 1)
            }),
            Self::Philox => philox(core, outputs),
            Self::Sfc64 => small_fast_chaotic(core, outputs),
            Self::Twister => {}
        }
    }
}

pub(super) fn pcg_step(state: u128, increment: u128) -> u128 {
    state.wrapping_mul(0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645).wrapping_add(increment)
}

#[inline]
fn congruential(core: &mut Core, outputs: &mut [u64], step: impl Fn(&mut u128, u128) -> u64) {
    let [mut state, increment] = [0, 2].map(|low| u128::from(core[low]) | u128::from(core[low + 1]) << 64);
    outputs.fill_with(|| step(&mut state, increment));
    (core[0], core[1]) = (state as u64, (state >> 64) as u64);
}

fn small_fast_chaotic(core: &mut Core, outputs: &mut [u64]) {
    let [mut a, mut b, mut c, mut counter, ..] = *core;
    for output in outputs {
        *output = a.wrapping_add(b).wrapping_add(counter);
        (a, b, c) = (b ^ b >> 11, c.wrapping_add(c << 3), c.rotate_left(24).wrapping_add(*output));
        counter = counter.wrapping_add(1);
    }
    core[..4].copy_from_slice(&[a, b, c, counter]);
}

fn philox(core: &mut Core, outputs: &mut [u64]) {
    const LATEST: usize = 6;
    const USED: usize = 10;
    for output in outputs {
        if core[USED] >= 4 {
            for word in &mut core[..4] {
                *word = word.wrapping_add(1);
                if *word != 0 {
                    break;
                }
            }
            let [a, b, c, d, first_key, second_key, ..] = *core;
            core[LATEST..USED].copy_from_slice(&philox_rounds([a, b, c, d], [first_key, second_key]));
            core[USED] = 0;
        }
        *output = core[LATEST + core[USED] as usize];
        core[USED] += 1;
    }
}

#[inline]
fn philox_rounds(mut words: [u64; 4], mut key: [u64; 2]) -> [u64; 4] {
    for _ in 0..10 {
        let first = u128::from(words[0]) * 0xD2E7_470E_E14C_6C93;
        let second = u128::from(words[2]) * 0xCA5A_8263_9512_1157;
        let [first_high, second_high] = [first, second].map(|product| (product >> 64) as u64);
        words = [second_high ^ words[1] ^ key[0], second as u64, first_high ^ words[3] ^ key[1], first as u64];
        key = [key[0].wrapping_add(0x9E37_79B9_7F4A_7C15), key[1].wrapping_add(0xBB67_AE85_84CA_A73B)];
    }
    words
}

/// Renews all the words of MT19937.
pub(super) fn twist(words: &mut [u32; TWISTER_WORDS]) {
    const LAG: usize = 397;
    let mut step = |place: usize, following: usize, lagged: usize| {
        let joined = words[place] & 0x8000_0000 | words[following] & 0x7FFF_FFFF;
        words[place] = words[lagged] ^ joined >> 1 ^ (joined & 1).wrapping_neg() & 0x9908_B0DF;
    };
    (0..TWISTER_WORDS - LAG).for_each(|place| step(place, place + 1, place + LAG));
    (TWISTER_WORDS - LAG..TWISTER_WORDS - 1).for_each(|place| step(place, place + 1, place + LAG - TWISTER_WORDS));
    step(TWISTER_WORDS - 1, 0, LAG - 1);
}

/// The output of MT19937 for one of its words.
#[inline]
pub(super) fn temper(mut word: u32) -> u32 {
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C_5680;
    word ^= word << 15 & 0xEFC6_0000;
    word ^ word >> 18
}
