//! Calls a Rust function of any numbers with a list of them.

use num_complex::Complex64;

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Whole(i64),
    Real(f64),
    Complex(Complex64),
}

impl Number {
    fn magnitude(self) -> f64 {
        match self {
            Self::Whole(n) => (n as f64).abs(),
            Self::Real(x) => x.abs(),
            Self::Complex(z) => z.re.abs().max(z.im.abs()),
        }
    }
}

/// The results of a function, with two parts for each that is complex.
#[derive(Default)]
pub struct Results {
    parts: [f64; 8],
    count: usize,
    /// Whether the function is one that may have taken many milliseconds.
    pub may_be_slow: bool,
}

/// An evaluation cannot be stopped, so an argument with which its time grows has a limit.
pub struct TooLarge {
    pub magnitude: f64,
    pub limit: f64,
}

/// `None` if there is no loop for such arguments.
pub type Outcome = Option<Result<Results, TooLarge>>;

impl Results {
    pub fn parts(&self) -> &[f64] {
        &self.parts[..self.count]
    }
}

pub trait Parameter: Sized {
    /// `None` if the number is for another loop, and `Some(None)` if it is outside the domain.
    fn take(number: Number) -> Option<Option<Self>>;
}

impl Parameter for f64 {
    fn take(number: Number) -> Option<Option<Self>> {
        match number {
            Number::Whole(n) => Some(Some(n as Self)),
            Number::Real(x) => Some(Some(x)),
            Number::Complex(_) => None,
        }
    }
}

impl Parameter for Complex64 {
    fn take(number: Number) -> Option<Option<Self>> {
        if let Number::Complex(z) = number { Some(Some(z)) } else { None }
    }
}

/// A count, of which SciPy drops any fraction.
impl Parameter for i32 {
    fn take(number: Number) -> Option<Option<Self>> {
        Some(f64::take(number)?.filter(|x| x.abs() <= Self::MAX.into()).map(|x| x as Self))
    }
}

/// An order, which must be a natural number.
impl Parameter for u32 {
    fn take(number: Number) -> Option<Option<Self>> {
        Some(f64::take(number)?.filter(|&x| f64::from(x as Self) == x).map(|x| x as Self))
    }
}

impl Parameter for u64 {
    fn take(number: Number) -> Option<Option<Self>> {
        Some(u32::take(number)?.map(Self::from))
    }
}

/// The degree of a polynomial, if it was given as an integer. SciPy has another method for a float.
pub struct Degree(pub i32);

impl Parameter for Degree {
    fn take(number: Number) -> Option<Option<Self>> {
        if let Number::Whole(n) = number { Some(n.try_into().ok().map(Self)) } else { None }
    }
}

pub trait Answer {
    const PARTS: usize;

    fn append_to(self, results: &mut Results);
}

impl Answer for f64 {
    const PARTS: usize = 1;

    fn append_to(self, results: &mut Results) {
        results.parts[results.count] = self;
        results.count += 1;
    }
}

impl Answer for Complex64 {
    const PARTS: usize = 2;

    fn append_to(self, results: &mut Results) {
        [self.re, self.im].append_to(results);
    }
}

impl<T: Answer, const N: usize> Answer for [T; N] {
    const PARTS: usize = N * T::PARTS;

    fn append_to(self, results: &mut Results) {
        self.into_iter().for_each(|each| each.append_to(results));
    }
}

impl<T: Answer> Answer for (T, T) {
    const PARTS: usize = 2 * T::PARTS;

    fn append_to(self, results: &mut Results) {
        [self.0, self.1].append_to(results);
    }
}

pub trait Loop<Parameters>: Sized {
    /// `check` runs once the arguments are known to be of its types.
    fn apply(self, arguments: &[Number], check: impl FnOnce() -> Result<(), TooLarge>) -> Outcome;
}

macro_rules! loops {
    ($(($($name:ident: $parameter:ident),+))*) => {$(
        impl<F: Fn($($parameter),+) -> R, R: Answer, $($parameter: Parameter),+> Loop<($($parameter,)+)> for F {
            fn apply(self, arguments: &[Number], check: impl FnOnce() -> Result<(), TooLarge>) -> Outcome {
                let &[$($name),+] = arguments else { return None };
                let (taken, mut results) = (($($parameter::take($name)?,)+), Results::default());
                Some(check().map(|()| {
                    match taken {
                        ($(Some($name),)+) => self($($name),+).append_to(&mut results),
                        _ => (results.parts, results.count) = ([f64::NAN; 8], R::PARTS),
                    }
                    results
                }))
            }
        }
    )*};
}

loops! {
    (a: A)
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
}

/// A loop whose arguments at these positions have a limit.
pub struct UpTo<F>(pub f64, pub &'static [usize], pub F);

impl<Parameters, F: Loop<Parameters>> Loop<[Parameters; 1]> for UpTo<F> {
    fn apply(self, arguments: &[Number], check: impl FnOnce() -> Result<(), TooLarge>) -> Outcome {
        let Self(limit, positions, inner) = self;
        let counted = positions.iter().filter_map(|&position| arguments.get(position));
        let magnitude = counted.map(|argument| argument.magnitude()).fold(0.0, f64::max);
        let within = || if magnitude <= limit { check() } else { Err(TooLarge { magnitude, limit }) };
        Some(inner.apply(arguments, within)?.map(|results| Results { may_be_slow: true, ..results }))
    }
}
