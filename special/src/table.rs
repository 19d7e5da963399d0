//! Each of SciPy's names, with the functions of `xsf` that are its loops. A prime marks a derivative.

use num_complex::Complex64 as C;
use xsf::*;

use crate::conventions;
use crate::signatures::{Degree, Loop, Number, Outcome, UpTo};

macro_rules! functions {
    ($($name:literal => $($each:expr),+;)*) => {
        /// Runs the first of a function's loops that takes such arguments.
        pub fn evaluate(name: &str, arguments: &[Number]) -> Outcome {
            match name {
                $($name => None$(.or_else(|| Loop::apply($each, arguments, || Ok(()))))+,)*
                _ => None,
            }
        }
    };
}

functions! {
    "agm" => agm;
    "airy" => airy::<f64>, airy::<C>;
    "airye" => airy_scaled::<f64>, airy_scaled::<C>;
    "bdtr" => bdtr;
    "bdtrc" => bdtrc;
    "bdtri" => bdtri;
    "bdtrik" => bdtrik;
    "bdtrin" => bdtrin;
    "bei" => bei;
    "beip" => beip;
    "ber" => ber;
    "berp" => berp;
    "besselpoly" => besselpoly;
    "beta" => beta;
    "betainc" => betainc;
    "betaincc" => betaincc;
    "betainccinv" => betainccinv;
    "betaincinv" => conventions::betaincinv;
    "betaln" => betaln;
    "binom" => binom;
    "boxcox" => boxcox;
    "boxcox1p" => boxcox1p;
    "btdtria" => btdtria;
    "btdtrib" => btdtrib;
    "chdtr" => chdtr;
    "chdtrc" => chdtrc;
    "chdtri" => chdtri;
    "chdtriv" => chdtriv;
    "chndtr" => chndtr;
    "chndtridf" => UpTo(1e6, &[0, 2], chndtridf);
    "chndtrinc" => UpTo(1e6, &[0, 1], chndtrinc);
    "chndtrix" => UpTo(1e7, &[1, 2], chndtri);
    "cosdg" => cosdg;
    "cosm1" => cosm1;
    "cotdg" => cotdg;
    "dawsn" => dawsn::<f64>, dawsn::<C>;
    "ellipe" => ellipe;
    "ellipeinc" => ellipeinc;
    "ellipj" => conventions::ellipj;
    "ellipk" => ellipk;
    "ellipkinc" => ellipkinc;
    "ellipkm1" => ellipkm1;
    "elliprc" => elliprc::<f64>, elliprc::<C>;
    "elliprd" => elliprd::<f64>, elliprd::<C>;
    "elliprf" => elliprf::<f64>, elliprf::<C>;
    "elliprg" => elliprg::<f64>, elliprg::<C>;
    "elliprj" => elliprj::<f64>, elliprj::<C>;
    "erf" => erf::<C>;
    "erfc" => erfc::<C>;
    "erfcinv" => erfcinv;
    "erfcx" => erfcx::<f64>, erfcx::<C>;
    "erfi" => erfi::<f64>, erfi::<C>;
    "erfinv" => erfinv;
    "eval_chebyc" => UpTo(1e6, &[0], |Degree(n), x: f64| eval_chebyshev_c(n, x)),
        UpTo(1e4, &[0], eval_chebyshev_c::<f64, f64>),
        UpTo(1e4, &[0], eval_chebyshev_c::<f64, C>);
    "eval_chebys" => UpTo(1e6, &[0], |Degree(n), x: f64| eval_chebyshev_s(n, x)),
        UpTo(1e4, &[0], eval_chebyshev_s::<f64, f64>),
        UpTo(1e4, &[0], eval_chebyshev_s::<f64, C>);
    "eval_chebyt" => UpTo(1e6, &[0], |Degree(n), x: f64| eval_chebyshev_t(n, x)),
        UpTo(1e4, &[0], eval_chebyshev_t::<f64, f64>),
        UpTo(1e4, &[0], eval_chebyshev_t::<f64, C>);
    "eval_chebyu" => UpTo(1e6, &[0], |Degree(n), x: f64| eval_chebyshev_u(n, x)),
        UpTo(1e4, &[0], eval_chebyshev_u::<f64, f64>),
        UpTo(1e4, &[0], eval_chebyshev_u::<f64, C>);
    "eval_gegenbauer" => UpTo(1e6, &[0], |Degree(n), a, x: f64| eval_gegenbauer(n, a, x)),
        UpTo(1e4, &[0, 1], eval_gegenbauer::<f64, f64>),
        UpTo(1e4, &[0, 1], eval_gegenbauer::<f64, C>);
    "eval_genlaguerre" => UpTo(1e6, &[0], |Degree(n), a, x: f64| eval_genlaguerre(n, a, x)),
        UpTo(1e4, &[0, 1], eval_genlaguerre::<f64, f64>),
        UpTo(1e4, &[0, 1], eval_genlaguerre::<f64, C>);
    "eval_hermite" => UpTo(1e6, &[0], eval_hermite_h::<u32>);
    "eval_hermitenorm" => UpTo(1e6, &[0], eval_hermite_he::<u32>);
    "eval_jacobi" => UpTo(1e4, &[0, 1, 2], |Degree(n), a, b, x: f64| eval_jacobi(n, a, b, x)),
        UpTo(1e4, &[0, 1, 2], eval_jacobi::<f64, f64>),
        UpTo(1e4, &[0, 1, 2], eval_jacobi::<f64, C>);
    "eval_laguerre" => UpTo(1e6, &[0], |Degree(n), x: f64| eval_laguerre(n, x)),
        UpTo(1e4, &[0], eval_laguerre::<f64, f64>),
        UpTo(1e4, &[0], eval_laguerre::<f64, C>);
    "eval_legendre" => UpTo(1e6, &[0], |Degree(n), x: f64| eval_legendre(n, x)),
        UpTo(1e4, &[0], eval_legendre::<f64, f64>),
        UpTo(1e4, &[0], eval_legendre::<f64, C>);
    "eval_sh_chebyt" => UpTo(1e6, &[0], |Degree(n), x: f64| eval_sh_chebyshev_t(n, x)),
        UpTo(1e4, &[0], eval_sh_chebyshev_t::<f64, f64>),
        UpTo(1e4, &[0], eval_sh_chebyshev_t::<f64, C>);
    "eval_sh_chebyu" => UpTo(1e6, &[0], |Degree(n), x: f64| eval_sh_chebyshev_u(n, x)),
        UpTo(1e4, &[0], eval_sh_chebyshev_u::<f64, f64>),
        UpTo(1e4, &[0], eval_sh_chebyshev_u::<f64, C>);
    "eval_sh_jacobi" => UpTo(1e4, &[0, 1, 2], |Degree(n), a, b, x: f64| eval_gengegenbauer(n, a, b, x)),
        UpTo(1e4, &[0, 1, 2], eval_gengegenbauer::<f64, f64>),
        UpTo(1e4, &[0, 1, 2], eval_gengegenbauer::<f64, C>);
    "eval_sh_legendre" => UpTo(1e6, &[0], |Degree(n), x: f64| eval_sh_legendre(n, x)),
        UpTo(1e4, &[0], eval_sh_legendre::<f64, f64>),
        UpTo(1e4, &[0], eval_sh_legendre::<f64, C>);
    "exp1" => exp1::<f64>, exp1::<C>;
    "exp10" => exp10;
    "expi" => expi::<f64>, expi::<C>;
    "expm1" => expm1::<C>;
    "expn" => conventions::expn;
    "fdtr" => fdtr;
    "fdtrc" => fdtrc;
    "fdtri" => fdtri;
    "fresnel" => fresnel::<f64>, fresnel::<C>;
    "gamma" => gamma::<C>;
    "gammainc" => gammainc;
    "gammaincc" => gammaincc;
    "gammainccinv" => |a, y| conventions::unless_negative(a, gammainccinv(a, y));
    "gammaincinv" => |a, y| conventions::unless_negative(a, gammaincinv(a, y));
    "gammasgn" => gammasgn;
    "gdtr" => gdtr;
    "gdtrc" => gdtrc;
    "gdtria" => |first, b, last| conventions::unless_negative(b, gdtria(first, b, last));
    "gdtrib" => gdtrib;
    "gdtrix" => |first, b, last| conventions::unless_negative(b, gdtrix(first, b, last));
    "hankel1" => hankel_1::<C>;
    "hankel1e" => hankel_1e::<C>;
    "hankel2" => hankel_2::<C>;
    "hankel2e" => hankel_2e::<C>;
    "hyp0f1" => hyp0f1::<f64>, hyp0f1::<C>;
    "hyp1f1" => UpTo(1e5, &[0, 1], conventions::hyp1f1), UpTo(1e5, &[0, 1], hyp1f1::<C>);
    "hyp2f1" => UpTo(1e4, &[0, 1, 2], conventions::hyp2f1), UpTo(1e4, &[0, 1, 2], hyp2f1::<C>);
    "hyperu" => UpTo(1e4, &[0, 1], hypu);
    "i0" => bessel_i0;
    "i0e" => bessel_i0e;
    "i1" => bessel_i1;
    "i1e" => bessel_i1e;
    "inv_boxcox" => inv_boxcox;
    "inv_boxcox1p" => inv_boxcox1p;
    "it2j0y0" => it2j0y0;
    "it2struve0" => it2struve0;
    "iti0k0" => it1i0k0;
    "itj0y0" => it1j0y0;
    "itmodstruve0" => itmodstruve0;
    "iv" => bessel_i::<f64>, bessel_i::<C>;
    "ive" => bessel_ie::<f64>, bessel_ie::<C>;
    "j0" => bessel_j0;
    "j1" => bessel_j1;
    "jv" => bessel_j::<f64>, bessel_j::<C>;
    "jve" => bessel_je::<f64>, bessel_je::<C>;
    "k0" => bessel_k0;
    "k0e" => bessel_k0e;
    "k1" => bessel_k1;
    "k1e" => bessel_k1e;
    "kei" => kei;
    "keip" => keip;
    "kelvin" => kelvin;
    "ker" => ker;
    "kerp" => kerp;
    "kn" => |n: i32, x: f64| bessel_k(n.into(), x);
    "kolmogi" => kolmogi;
    "kolmogorov" => kolmogorov;
    "kv" => bessel_k::<f64>, bessel_k::<C>;
    "kve" => bessel_ke::<f64>, bessel_ke::<C>;
    "lambertw" => |z, k: i32, tolerance| lambertw(z, k as isize, tolerance);
    "log1p" => log1p::<C>;
    "log_ndtr" => log_ndtr::<f64>, log_ndtr::<C>;
    "log_wright_bessel" => log_wright_bessel;
    "loggamma" => loggamma::<f64>, loggamma::<C>;
    "lpmv" => UpTo(1e5, &[0, 1], conventions::lpmv);
    "mathieu_a" => UpTo(1e3, &[0], mathieu_a);
    "mathieu_b" => UpTo(1e3, &[0], mathieu_b);
    "mathieu_cem" => mathieu_cem;
    "mathieu_modcem1" => UpTo(1e3, &[0], mathieu_modcem1);
    "mathieu_modcem2" => UpTo(1e3, &[0], mathieu_modcem2);
    "mathieu_modsem2" => UpTo(1e3, &[0], mathieu_modsem2);
    "mathieu_sem" => mathieu_sem;
    "modstruve" => struve_l;
    "nbdtr" => nbdtr;
    "nbdtrc" => nbdtrc;
    "nbdtri" => nbdtri;
    "nbdtrik" => nbdtrik;
    "nbdtrin" => nbdtrin;
    "ncfdtr" => ncfdtr;
    "ncfdtri" => UpTo(1e6, &[0, 1, 2], ncfdtri);
    "nctdtr" => nctdtr;
    "nctdtrinc" => UpTo(1e3, &[2], nctdtrinc);
    "nctdtrit" => UpTo(1e3, &[1], nctdtrit);
    "ndtr" => ndtr::<C>;
    "ndtri" => ndtri;
    "ndtri_exp" => ndtri_exp;
    "nrdtrimn" => nrdtrimn;
    "nrdtrisd" => nrdtrisd;
    "obl_ang1" => oblate_aswfa_nocv;
    "obl_ang1_cv" => oblate_aswfa;
    "obl_cv" => oblate_segv;
    "obl_rad1" => oblate_radial1_nocv;
    "obl_rad1_cv" => oblate_radial1;
    "owens_t" => owens_t;
    "pbdv" => pbdv;
    "pbvv" => pbvv;
    "pbwa" => pbwa;
    "pdtr" => pdtr;
    "pdtrc" => pdtrc;
    "pdtri" => conventions::pdtri;
    "pdtrik" => pdtrik;
    "poch" => pow_rising;
    "powm1" => powm1;
    "pro_ang1" => prolate_aswfa_nocv;
    "pro_ang1_cv" => prolate_aswfa;
    "pro_cv" => prolate_segv;
    "pro_rad1" => prolate_radial1_nocv;
    "pro_rad1_cv" => prolate_radial1;
    "psi" => digamma::<f64>, digamma::<C>;
    "radian" => radian;
    "rgamma" => rgamma::<f64>, rgamma::<C>;
    "shichi" => shichi::<f64>, shichi::<C>;
    "sici" => sici::<f64>, sici::<C>;
    "sindg" => sindg;
    "smirnov" => UpTo(1e5, &[0], smirnov);
    "smirnovi" => UpTo(1e3, &[0], smirnovi);
    "spence" => spence::<f64>, spence::<C>;
    "spherical_in" => UpTo(1e5, &[0], |n: u32, x: f64| sph_bessel_i(n.into(), x)),
        UpTo(1e5, &[0], |n: u32, z: C| sph_bessel_i(n.into(), z));
    "spherical_in'" => UpTo(1e5, &[0], |n: u32, x: f64| sph_bessel_i_prime(n.into(), x)),
        UpTo(1e5, &[0], |n: u32, z: C| sph_bessel_i_prime(n.into(), z));
    "spherical_jn" => UpTo(1e5, &[0], |n: u32, x: f64| sph_bessel_j(n.into(), x)),
        UpTo(1e5, &[0], |n: u32, z: C| sph_bessel_j(n.into(), z));
    "spherical_jn'" => UpTo(1e5, &[0], |n: u32, x: f64| sph_bessel_j_prime(n.into(), x)),
        UpTo(1e5, &[0], |n: u32, z: C| sph_bessel_j_prime(n.into(), z));
    "spherical_kn" => UpTo(1e5, &[0], |n: u32, x: f64| sph_bessel_k(n.into(), x)),
        UpTo(1e5, &[0], |n: u32, z: C| sph_bessel_k(n.into(), z));
    "spherical_kn'" => UpTo(1e5, &[0], |n: u32, x: f64| sph_bessel_k_prime(n.into(), x)),
        UpTo(1e5, &[0], |n: u32, z: C| sph_bessel_k_prime(n.into(), z));
    "spherical_yn" => UpTo(1e5, &[0], |n: u32, x: f64| sph_bessel_y(n.into(), x)),
        UpTo(1e5, &[0], |n: u32, z: C| sph_bessel_y(n.into(), z));
    "spherical_yn'" => UpTo(1e5, &[0], |n: u32, x: f64| sph_bessel_y_prime(n.into(), x)),
        UpTo(1e5, &[0], |n: u32, z: C| sph_bessel_y_prime(n.into(), z));
    "stdtr" => stdtr;
    "stdtridf" => stdtridf;
    "stdtrit" => stdtri;
    "struve" => struve_h;
    "tandg" => tandg;
    "tklmbda" => tukeylambdacdf;
    "voigt_profile" => voigt_profile;
    "wofz" => wofz;
    "wright_bessel" => wright_bessel;
    "wrightomega" => wrightomega::<f64>, wrightomega::<C>;
    "xlog1py" => xlog1py::<C>;
    "xlogy" => xlogy::<C>;
    "y0" => bessel_y0;
    "y1" => bessel_y1;
    "yn" => |n: i32, x: f64| bessel_y(n.into(), x);
    "yv" => bessel_y::<f64>, bessel_y::<C>;
    "yve" => bessel_ye::<f64>, bessel_ye::<C>;
    "zeta" => riemann_zeta::<f64>,
        UpTo(1e6, &[0], riemann_zeta::<C>),
        conventions::hurwitz_zeta,
        UpTo(1e6, &[0], conventions::complex_hurwitz_zeta);
    "zetac" => zetac;
}
