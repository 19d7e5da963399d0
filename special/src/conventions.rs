//! Where SciPy has a narrower domain than `xsf`, or marks a pole in another way.

use num_complex::Complex64;

fn infinite_if(is_pole: bool, value: f64, arguments: &[f64]) -> f64 {
    if is_pole && value.is_nan() && !arguments.iter().any(|x| x.is_nan()) { f64::INFINITY } else { value }
}

fn is_pole_of_gamma(x: f64) -> bool {
    x <= 0.0 && x == x.floor()
}

pub fn hyp1f1(a: f64, b: f64, x: f64) -> f64 {
    // The real loop mistakes a series that ends before its pole, and a zero of one. The complex loop sums it.
    let series = || (is_pole_of_gamma(a) && a < 0.0 && x.is_finite()).then(|| xsf::hyp1f1(a, b, Complex64::from(x)).re);
    if is_pole_of_gamma(b) {
        return (b <= a).then(series).flatten().unwrap_or_else(|| infinite_if(true, f64::NAN, &[a, b, x]));
    }
    let value = xsf::hyp1f1(a, b, x);
    value.is_nan().then(series).flatten().unwrap_or(value)
}

/// For the inverse of a distribution with this shape parameter.
pub fn unless_negative(shape: f64, value: f64) -> f64 {
    if shape < 0.0 { f64::NAN } else { value }
}

pub fn betaincinv(a: f64, b: f64, y: f64) -> f64 {
    if a > 0.0 && b > 0.0 { xsf::betaincinv(a, b, y) } else { f64::NAN }
}

pub fn hyp2f1(a: f64, b: f64, c: f64, x: f64) -> f64 {
    infinite_if(x >= 1.0 || is_pole_of_gamma(c), xsf::hyp2f1(a, b, c, x), &[a, b, c, x])
}

pub fn ellipj(u: f64, m: f64) -> [f64; 4] {
    if (0.0..=1.0).contains(&m) { xsf::ellipj(u, m).into() } else { [f64::NAN; 4] }
}

pub fn expn(n: i32, x: f64) -> f64 {
    u32::try_from(n).map_or(f64::NAN, |n| xsf::expn(n, x))
}

pub fn lpmv(m: f64, v: f64, x: f64) -> f64 {
    if m == m.floor() { xsf::assoc_legendre_p(v, m as i32, x) } else { f64::NAN }
}

pub fn pdtri(k: i32, y: f64) -> f64 {
    if y < 1.0 { xsf::pdtri(k, y) } else { f64::NAN }
}

pub fn hurwitz_zeta(x: f64, q: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { xsf::zeta(x, q) }
}

pub fn complex_hurwitz_zeta(z: Complex64, q: f64) -> Complex64 {
    if z.re < 1.0 { Complex64::new(f64::NAN, f64::NAN) } else { xsf::zeta(z, q) }
}
