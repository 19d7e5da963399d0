"""Distribution functions and their inverses, and the transforms of Box and Cox."""

from ...primitives import Scalar, ufunc
from .loops import evaluate


@ufunc("scipy.special.bdtr")
def bdtr(k: Scalar, n: Scalar, p: Scalar) -> Scalar:
    return evaluate("bdtr", ("fff", "dld", "ddd"), k, n, p)


@ufunc("scipy.special.bdtrc")
def bdtrc(k: Scalar, n: Scalar, p: Scalar) -> Scalar:
    return evaluate("bdtrc", ("fff", "dld", "ddd"), k, n, p)


@ufunc("scipy.special.bdtri")
def bdtri(k: Scalar, n: Scalar, y: Scalar) -> Scalar:
    return evaluate("bdtri", ("fff", "dld", "ddd"), k, n, y)


@ufunc("scipy.special.bdtrik")
def bdtrik(y: Scalar, n: Scalar, p: Scalar) -> Scalar:
    return evaluate("bdtrik", ("fff", "ddd"), y, n, p)


@ufunc("scipy.special.bdtrin")
def bdtrin(k: Scalar, y: Scalar, p: Scalar) -> Scalar:
    return evaluate("bdtrin", ("fff", "ddd"), k, y, p)


@ufunc("scipy.special.boxcox")
def boxcox(x: Scalar, lmbda: Scalar) -> Scalar:
    return evaluate("boxcox", ("ff", "dd"), x, lmbda)


@ufunc("scipy.special.boxcox1p")
def boxcox1p(x: Scalar, lmbda: Scalar) -> Scalar:
    return evaluate("boxcox1p", ("ff", "dd"), x, lmbda)


@ufunc("scipy.special.btdtria")
def btdtria(p: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("btdtria", ("fff", "ddd"), p, b, x)


@ufunc("scipy.special.btdtrib")
def btdtrib(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("btdtrib", ("fff", "ddd"), a, b, x)


@ufunc("scipy.special.chdtr")
def chdtr(v: Scalar, x: Scalar) -> Scalar:
    return evaluate("chdtr", ("ff", "dd"), v, x)


@ufunc("scipy.special.chdtrc")
def chdtrc(v: Scalar, x: Scalar) -> Scalar:
    return evaluate("chdtrc", ("ff", "dd"), v, x)


@ufunc("scipy.special.chdtri")
def chdtri(v: Scalar, p: Scalar) -> Scalar:
    return evaluate("chdtri", ("ff", "dd"), v, p)


@ufunc("scipy.special.chdtriv")
def chdtriv(p: Scalar, x: Scalar) -> Scalar:
    return evaluate("chdtriv", ("ff", "dd"), p, x)


@ufunc("scipy.special.chndtr")
def chndtr(x: Scalar, df: Scalar, nc: Scalar) -> Scalar:
    return evaluate("chndtr", ("fff", "ddd"), x, df, nc)


@ufunc("scipy.special.chndtridf")
def chndtridf(x: Scalar, p: Scalar, nc: Scalar) -> Scalar:
    return evaluate("chndtridf", ("fff", "ddd"), x, p, nc)


@ufunc("scipy.special.chndtrinc")
def chndtrinc(x: Scalar, df: Scalar, p: Scalar) -> Scalar:
    return evaluate("chndtrinc", ("fff", "ddd"), x, df, p)


@ufunc("scipy.special.chndtrix")
def chndtrix(p: Scalar, df: Scalar, nc: Scalar) -> Scalar:
    return evaluate("chndtrix", ("fff", "ddd"), p, df, nc)


@ufunc("scipy.special.fdtr")
def fdtr(dfn: Scalar, dfd: Scalar, x: Scalar) -> Scalar:
    return evaluate("fdtr", ("fff", "ddd"), dfn, dfd, x)


@ufunc("scipy.special.fdtrc")
def fdtrc(dfn: Scalar, dfd: Scalar, x: Scalar) -> Scalar:
    return evaluate("fdtrc", ("fff", "ddd"), dfn, dfd, x)


@ufunc("scipy.special.fdtri")
def fdtri(dfn: Scalar, dfd: Scalar, p: Scalar) -> Scalar:
    return evaluate("fdtri", ("fff", "ddd"), dfn, dfd, p)


@ufunc("scipy.special.gdtr")
def gdtr(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("gdtr", ("fff", "ddd"), a, b, x)


@ufunc("scipy.special.gdtrc")
def gdtrc(a: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("gdtrc", ("fff", "ddd"), a, b, x)


@ufunc("scipy.special.gdtria")
def gdtria(p: Scalar, b: Scalar, x: Scalar) -> Scalar:
    return evaluate("gdtria", ("fff", "ddd"), p, b, x)


@ufunc("scipy.special.gdtrib")
def gdtrib(a: Scalar, p: Scalar, x: Scalar) -> Scalar:
    return evaluate("gdtrib", ("fff", "ddd"), a, p, x)


@ufunc("scipy.special.gdtrix")
def gdtrix(a: Scalar, b: Scalar, p: Scalar) -> Scalar:
    return evaluate("gdtrix", ("fff", "ddd"), a, b, p)


@ufunc("scipy.special.inv_boxcox")
def inv_boxcox(y: Scalar, lmbda: Scalar) -> Scalar:
    return evaluate("inv_boxcox", ("ff", "dd"), y, lmbda)


@ufunc("scipy.special.inv_boxcox1p")
def inv_boxcox1p(y: Scalar, lmbda: Scalar) -> Scalar:
    return evaluate("inv_boxcox1p", ("ff", "dd"), y, lmbda)


@ufunc("scipy.special.kolmogi")
def kolmogi(p: Scalar) -> Scalar:
    return evaluate("kolmogi", ("f", "d"), p)


@ufunc("scipy.special.kolmogorov")
def kolmogorov(y: Scalar) -> Scalar:
    return evaluate("kolmogorov", ("f", "d"), y)


@ufunc("scipy.special.log_ndtr")
def log_ndtr(x: Scalar) -> Scalar:
    return evaluate("log_ndtr", ("d", "f", "D", "F"), x)


@ufunc("scipy.special.nbdtr")
def nbdtr(k: Scalar, n: Scalar, p: Scalar) -> Scalar:
    return evaluate("nbdtr", ("lld", "fff", "ddd"), k, n, p)


@ufunc("scipy.special.nbdtrc")
def nbdtrc(k: Scalar, n: Scalar, p: Scalar) -> Scalar:
    return evaluate("nbdtrc", ("lld", "fff", "ddd"), k, n, p)


@ufunc("scipy.special.nbdtri")
def nbdtri(k: Scalar, n: Scalar, y: Scalar) -> Scalar:
    return evaluate("nbdtri", ("lld", "fff", "ddd"), k, n, y)


@ufunc("scipy.special.nbdtrik")
def nbdtrik(y: Scalar, n: Scalar, p: Scalar) -> Scalar:
    return evaluate("nbdtrik", ("fff", "ddd"), y, n, p)


@ufunc("scipy.special.nbdtrin")
def nbdtrin(k: Scalar, y: Scalar, p: Scalar) -> Scalar:
    return evaluate("nbdtrin", ("fff", "ddd"), k, y, p)


@ufunc("scipy.special.ncfdtr")
def ncfdtr(dfn: Scalar, dfd: Scalar, nc: Scalar, f: Scalar) -> Scalar:
    return evaluate("ncfdtr", ("ffff", "dddd"), dfn, dfd, nc, f)


@ufunc("scipy.special.ncfdtri")
def ncfdtri(dfn: Scalar, dfd: Scalar, nc: Scalar, p: Scalar) -> Scalar:
    return evaluate("ncfdtri", ("ffff", "dddd"), dfn, dfd, nc, p)


@ufunc("scipy.special.nctdtr")
def nctdtr(df: Scalar, nc: Scalar, t: Scalar) -> Scalar:
    return evaluate("nctdtr", ("fff", "ddd"), df, nc, t)


@ufunc("scipy.special.nctdtrinc")
def nctdtrinc(df: Scalar, p: Scalar, t: Scalar) -> Scalar:
    return evaluate("nctdtrinc", ("fff", "ddd"), df, p, t)


@ufunc("scipy.special.nctdtrit")
def nctdtrit(df: Scalar, nc: Scalar, p: Scalar) -> Scalar:
    return evaluate("nctdtrit", ("fff", "ddd"), df, nc, p)


@ufunc("scipy.special.ndtri")
def ndtri(y: Scalar) -> Scalar:
    return evaluate("ndtri", ("f", "d"), y)


@ufunc("scipy.special.ndtri_exp")
def ndtri_exp(y: Scalar) -> Scalar:
    return evaluate("ndtri_exp", ("f", "d"), y)


@ufunc("scipy.special.nrdtrimn")
def nrdtrimn(p: Scalar, std: Scalar, x: Scalar) -> Scalar:
    return evaluate("nrdtrimn", ("fff", "ddd"), p, std, x)


@ufunc("scipy.special.nrdtrisd")
def nrdtrisd(mn: Scalar, p: Scalar, x: Scalar) -> Scalar:
    return evaluate("nrdtrisd", ("fff", "ddd"), mn, p, x)


@ufunc("scipy.special.owens_t")
def owens_t(h: Scalar, a: Scalar) -> Scalar:
    return evaluate("owens_t", ("ff", "dd"), h, a)


@ufunc("scipy.special.pdtr")
def pdtr(k: Scalar, m: Scalar) -> Scalar:
    return evaluate("pdtr", ("ff", "dd"), k, m)


@ufunc("scipy.special.pdtrc")
def pdtrc(k: Scalar, m: Scalar) -> Scalar:
    return evaluate("pdtrc", ("ff", "dd"), k, m)


@ufunc("scipy.special.pdtri")
def pdtri(k: Scalar, y: Scalar) -> Scalar:
    return evaluate("pdtri", ("ld", "ff", "dd"), k, y)


@ufunc("scipy.special.pdtrik")
def pdtrik(p: Scalar, m: Scalar) -> Scalar:
    return evaluate("pdtrik", ("ff", "dd"), p, m)


@ufunc("scipy.special.smirnov")
def smirnov(n: Scalar, d: Scalar) -> Scalar:
    return evaluate("smirnov", ("ld", "ff", "dd"), n, d)


@ufunc("scipy.special.smirnovi")
def smirnovi(n: Scalar, p: Scalar) -> Scalar:
    return evaluate("smirnovi", ("ld", "ff", "dd"), n, p)


@ufunc("scipy.special.stdtr")
def stdtr(df: Scalar, t: Scalar) -> Scalar:
    return evaluate("stdtr", ("ff", "dd"), df, t)


@ufunc("scipy.special.stdtridf")
def stdtridf(p: Scalar, t: Scalar) -> Scalar:
    return evaluate("stdtridf", ("ff", "dd"), p, t)


@ufunc("scipy.special.stdtrit")
def stdtrit(df: Scalar, p: Scalar) -> Scalar:
    return evaluate("stdtrit", ("ff", "dd"), df, p)


@ufunc("scipy.special.tklmbda")
def tklmbda(x: Scalar, lmbda: Scalar) -> Scalar:
    return evaluate("tklmbda", ("ff", "dd"), x, lmbda)


@ufunc("scipy.special.voigt_profile")
def voigt_profile(x: Scalar, sigma: Scalar, gamma: Scalar) -> Scalar:
    return evaluate("voigt_profile", ("ddd", "fff"), x, sigma, gamma)
