//! Where SciPy has a narrower domain than `xsf`, or marks a pole in another way.

use num_complex::Complex64;

fn infinite_if(is_pole: bool, value: f64, arguments: &[f64]) -> f64 {
    if is_pole && value.is_nan() && !arguments.iter().any(|x| x.is_nan()) { f64::INFINITY } else { value }
}

fn is_pole_of_gamma(x: f64) -> bool {
    x <= 0.0 && x == x.floor()
}

pub fn hyp1f1(a: f64, b: f64, x: f64) -> f64 {
    infinite_if(is_pole_of_gamma(b), xsf::hyp1f1(a, b, x), &[a, b, x])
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
