//! Complex numbers whose parts may be vectors.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

impl<T: Copy> Complex<T> {
    #[inline(always)]
    pub fn new(re: T, im: T) -> Self {
        Self { re, im }
    }

    #[inline(always)]
    pub(crate) fn swapped(self) -> Self {
        Self::new(self.im, self.re)
    }

    #[inline(always)]
    pub(crate) fn scaled(self, factor: f64) -> Self
    where
        T: Mul<f64, Output = T>,
    {
        Self::new(self.re * factor, self.im * factor)
    }
}

impl<T: Copy + Add<Output = T> + Sub<Output = T>> Complex<T> {
    /// `self - i * other` and `self + i * other`.
    #[inline(always)]
    pub(crate) fn with_turned(self, other: Self) -> (Self, Self) {
        (Self::new(self.re + other.im, self.im - other.re), Self::new(self.re - other.im, self.im + other.re))
    }
}

impl<T: Copy + Add<Output = T>> Add for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl<T: Copy + Sub<Output = T>> Sub for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<U, Output = T>, U: Copy> Mul<Complex<U>> for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Complex<U>) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}
