//! What `np.random.default_rng` makes of a seed: NumPy's `SeedSequence`, which is frozen, and the start of PCG64.

use super::algorithms::pcg_step;

const POOL: usize = 4;

/// A hash whose multiplier changes with each use.
fn hasher(mut multiplier: u32, factor: u32) -> impl FnMut(u32) -> u32 {
    move |value| {
        let salted = value ^ multiplier;
        multiplier = multiplier.wrapping_mul(factor);
        let product = salted.wrapping_mul(multiplier);
        product ^ product >> 16
    }
}

fn mix(own: u32, other: u32) -> u32 {
    let mixed = own.wrapping_mul(0xCA01_F9DD).wrapping_sub(other.wrapping_mul(0x4973_F715));
    mixed ^ mixed >> 16
}

/// The core of PCG64 for a sequence of integers.
pub(super) fn pcg_core(seed: impl Iterator<Item = u64>) -> [u64; 4] {
    let halves =
        |number: u64| [number as u32, (number >> 32) as u32].into_iter().take(1 + usize::from(number >> 32 != 0));
    let (mut entropy, mut hash) = (seed.flat_map(halves), hasher(0x43B0_D7E5, 0x931E_8875));
    let mut pool = [(); POOL].map(|()| hash(entropy.next().unwrap_or(0)));
    for source in 0..POOL {
        for target in (0..POOL).filter(|&target| target != source) {
            pool[target] = mix(pool[target], hash(pool[source]));
        }
    }
    for word in entropy {
        pool = pool.map(|own| mix(own, hash(word)));
    }

    let mut hash = hasher(0x8B51_F9DD, 0x58F3_8DED);
    let [start, sequence] = [(); 2].map(|()| {
        let [a, b, c, d] = pool.map(|word| u128::from(hash(word)));
        (a | b << 32) << 64 | c | d << 32
    });
    let increment = sequence << 1 | 1;
    let state = pcg_step(pcg_step(0, increment).wrapping_add(start), increment);
    [state as u64, (state >> 64) as u64, increment as u64, (increment >> 64) as u64]
}
