import checksum from "./examples/checksum.py?raw";
import endless from "./examples/endless.py?raw";
import fusion from "./examples/fusion.py?raw";
import gradient from "./examples/gradient.py?raw";
import gufunc from "./examples/gufunc.py?raw";
import mandelbrot from "./examples/mandelbrot.py?raw";
import stencil from "./examples/stencil.py?raw";
import typeError from "./examples/type_error.py?raw";
import ufunc from "./examples/ufunc.py?raw";

export interface Example {
  title: string;
  summary: string;
  source: string;
  /** An expression for each parameter. */
  expressions: Record<string, string>;
  /** Whether opening it also runs it. */
  runs: boolean;
}

export const GALLERY: [Example, ...Example[]] = [
  {
    title: "Mandelbrot",
    summary: "A loop that leaves early, run on several points at once",
    source: mandelbrot,
    expressions: { xs: "np.linspace(-2.2, 0.8, 720)", ys: "np.linspace(-1.125, 1.125, 540)", limit: "100" },
    runs: true,
  },
  {
    title: "Ufunc",
    summary: "One element's arithmetic, with exp and cos in SIMD",
    source: ufunc,
    expressions: { t: "np.linspace(0, 2, 100_000)", decay: "1.5" },
    runs: true,
  },
  {
    title: "Gufunc",
    summary: "A moving average, in which each step needs the last",
    source: gufunc,
    expressions: { series: "np.sign(np.sin(np.linspace(0, 20, 1000)))", weight: "0.03" },
    runs: true,
  },
  {
    title: "Stencil",
    summary: "Heat on a plate, with indices checked before the loop",
    source: stencil,
    expressions: { plate: "np.sin(np.arange(160)[:, None] * np.arange(240) / 500)", steps: "50" },
    runs: true,
  },
  {
    title: "Array expressions",
    summary: "NumPy code, fused into loops",
    source: fusion,
    expressions: { x: "np.linspace(0, 3, 100_000) ** 3" },
    runs: true,
  },
  {
    title: "Gradient",
    summary: "How a simulated epidemic's peak depends on each day's contacts",
    source: gradient,
    expressions: { contacts: "np.full(300, 0.25)", recovery: "0.1" },
    runs: true,
  },
  {
    title: "Bytes",
    summary: "A hash and a count over text",
    source: checksum,
    expressions: { data: 'b"a few words, many times over " * 10_000' },
    runs: true,
  },
  {
    title: "Type error",
    summary: "What a refusal looks like",
    source: typeError,
    expressions: { values: "np.cos(np.arange(101))" },
    runs: false,
  },
  {
    title: "Endless loop",
    summary: "The sandbox stops it, and says where",
    source: endless,
    expressions: { n: "0" },
    runs: false,
  },
];
