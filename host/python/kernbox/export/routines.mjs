// The host routines that the loader serves. `SERVED` in `engine/src/export/routines.rs` names them too.

import { decodeBytes, encodeText, pointsOf } from "./codecs.mjs";
import { CONVERSIONS, formatTemplate, formatValue, interpolate, shownAs, strOf } from "./formatting.mjs";
import { sha512 } from "./hashes.mjs";
import { invalid, PythonError } from "./numerals.mjs";
import { hashOf, objectOf } from "./objects.mjs";
import { callMethod, parseHex, parseReal, parseWhole } from "./text_methods.mjs";
import { parseIso, scaledSpan } from "./times.mjs";

/**
 * What a routine may use of the call that it is in. `python` is 14 for a module that Python 3.14 exported.
 * @typedef {{ bytes(handle: bigint): Uint8Array<ArrayBuffer>, text(words: bigint[]): string, place(bytes: Uint8Array): bigint,
 *   print(text: string): void, warn(warning: KernelWarning): void, special(signature: string, words: bigint[]): bigint[],
 *   layers: Uint8Array, python: number, numpyTexts?: NumpyTexts }} Surroundings
 * It gives the `str` and the `repr`, or nothing to have those of the default options.
 * @typedef {(shown: import("./formatting.mjs").Shown) => string[] | undefined} NumpyTexts
 * @typedef {{ category: string, message: string, line: number | null }} KernelWarning
 * The `lines` of a warning are its own, and then those of the calls around it.
 * @typedef {{ name: string, signature?: string, category?: string, lines?: number[] }} Routine
 */

/** The library knows each of these by its position from 1. */
const FAILURES = ["ValueError", "TypeError", "IndexError", "KeyError", "OverflowError"];
const CLASSES = ["NoneType", "str", "numpy.str_", "bytes", "numpy.bytes_", "tuple", "list", "dict"];
const [PYTHON_NUMBER, NUMPY_NUMBER, PARTS] = [8, 9, 11];
const KINDS = ["bool", "int", "uint", "float", "complex"];

/** Reads what `pack` in the library's `text/portable.py` wrote. */
function unpack(
  /** @type {Uint8Array} */ bytes,
  /** @type {number} */ start,
  /** @type {Surroundings} */ { python, numpyTexts },
) {
  const view = new DataView(bytes.buffer, bytes.byteOffset + start);
  let read = 0;
  const count = () => Number(view.getBigInt64(8 * read++, true));
  const real = () => view.getFloat64(8 * read++, true);
  const several = (/** @type {() => any} */ next, length = count()) => Array.from({ length }, next);
  /** @param {string} kind */
  const number = (kind) => {
    if (kind.endsWith("int")) return view[kind === "int" ? "getBigInt64" : "getBigUint64"](8 * read++, true);
    return kind === "bool" ? count() !== 0 : kind === "float" ? real() : { re: real(), im: real() };
  };
  const release = count();
  /** @returns {import("./formatting.mjs").Shown} */
  function value() {
    const shown = withDefaultOptions();
    if (!numpyTexts || !shown.name.startsWith("numpy.")) return shown;
    // Most values are hashed or formatted by a specification, and so never need these.
    const get = () => numpyTexts(shown) ?? shown.texts;
    return Object.defineProperty({ ...shown }, "texts", { get, enumerable: Boolean(shown.texts) });
  }
  /** @returns {import("./formatting.mjs").Shown} */
  function withDefaultOptions() {
    const tag = count();
    const name = CLASSES[tag];
    if (name === "NoneType") return shownAs(name);
    if (tag === PARTS) return objectOf(value().items, release, python);
    if (name?.match(/str|bytes/)) {
      const points = several(count);
      return shownAs(name, { points, value: points.map((point) => String.fromCodePoint(point)).join("") });
    }
    if (name) return shownAs(name, { items: several(value) });
    const [kind = "", bits] = [KINDS[count()], 8 * count()];
    const dtype = kind === "bool" ? kind : kind + bits;
    if (tag === PYTHON_NUMBER) return shownAs(kind.replace("uint", "int"), { value: number(kind) });
    if (tag === NUMPY_NUMBER) return shownAs(`numpy.${dtype}`, { dtype, release, value: number(kind) });
    return shownAs("numpy.ndarray", { dtype, release, shape: several(count), items: several(() => number(kind)) });
  }
  return value();
}

/** A result is made of these: a word, a str, or the units of a str or of bytes. @typedef {bigint | boolean | string | Uint8Array | Uint32Array} Part */

/** The answer of a routine that reports its failure, so that the kernel's own `try` can catch it. @param {() => string} write */
function reported(write) {
  try {
    return [0n, write()];
  } catch (error) {
    if (!(error instanceof PythonError)) throw error;
    // No `except` in the kernel may catch a limit that Python does not have.
    if (!FAILURES.includes(error.name)) throw invalid(error.message);
    return [BigInt(FAILURES.indexOf(error.name) + 1), error.message];
  }
}

const isOfBytes = (/** @type {{ name: string }} */ { name }) => name.includes("byte");
/** Python takes no digit or space beyond ASCII from bytes. */
const numeralIn = (/** @type {any} */ text) => (isOfBytes(text) ? text.value.replace(/[\x80-\xff]/g, "?") : text.value);

/** The entries of `ROUTINES` in `_running/text.py`. The last argument is Python's release. @type {Record<string, (...values: any[]) => Part[]>} */
const RELAYED = {
  ascii: (value) => [CONVERSIONS.a?.(value) ?? ""],
  repr: (value) => [CONVERSIONS.r?.(value) ?? ""],
  str: (value) => [strOf(value)],
  hash: (value) => [hashOf(value)],
  digest: ({ points }) => [Uint8Array.from(sha512(points))],
  line: ({ items }, sep, end) => [items.map(strOf).join(sep.value ?? " ") + (end.value ?? "\n")],
  format: (value, specification, python) => reported(() => formatValue(value, specification.value, python)),
  format_template: (template, { items }, python) => reported(() => formatTemplate(template.value, items, python)),
  interpolate: (template, values, python) =>
    reported(() => interpolate(template.value, values, python, isOfBytes(template))),
  call_method(text, { value: method }) {
    const result = callMethod(text.value, method, isOfBytes(text));
    return [
      isOfBytes(text) && method !== "hex" && typeof result === "string" ? Uint8Array.from(pointsOf(result)) : result,
    ];
  },
  parse_float(text) {
    const real = parseReal(numeralIn(text));
    return [real !== null, ...new BigInt64Array(Float64Array.of(real ?? 0).buffer)];
  },
  parse_int(text, base) {
    const whole = parseWhole(numeralIn(text), Number(base.value));
    const fits = whole !== null && BigInt.asIntN(64, whole) === whole;
    return [whole !== null, fits, fits ? whole : 0n];
  },
  parse_hex({ value }) {
    const bytes = parseHex(value);
    return [bytes !== null, Uint8Array.from(bytes ?? [])];
  },
  parse_iso(name, text, python) {
    const count = parseIso(text.value, name.value === "datetime", python);
    return [count !== null, count ?? 0n];
  },
  scale_span({ count }, factor, isDivided) {
    const parts = scaledSpan(count, factor.value, isDivided.value);
    return [parts !== null, ...(parts ?? [0n, 0n])];
  },
  transcode(text, encoding, errors) {
    const result = (isOfBytes(text) ? decodeBytes : encodeText)(text.points, encoding.value, errors.value);
    const units = new (isOfBytes(text) ? Uint32Array : Uint8Array)(Array.isArray(result) ? result : []);
    if (Array.isArray(result)) return [true, units, "", 0n, 0n];
    return [false, units, result.reason, BigInt(result.start), BigInt(result.end)];
  },
};

/** @param {bigint[]} words @param {Surroundings} call */
function relay([handle = 0n, offset], call) {
  const [{ value: name }, ...values] = unpack(call.bytes(handle), Number(offset), call).items;
  const routine = RELAYED[name];
  if (!routine) throw new Error(`the module asks for \`${name}\`, which this loader lacks; export both again`);
  /** @type {Part[]} */
  let parts;
  try {
    parts = routine(...values, call.python);
  } catch (error) {
    throw error instanceof PythonError && error.name === "BeyondLimit" ? invalid(error.message) : error;
  }
  return parts.flatMap((part) => {
    if (typeof part === "bigint" || typeof part === "boolean") return BigInt(part);
    const units = typeof part === "string" ? Uint32Array.from(pointsOf(part)) : part;
    return [call.place(new Uint8Array(units.buffer)), 0n, BigInt(units.length), 0n];
  });
}

/** Each takes the words of its arguments and gives those of its result. @type {Record<string, (words: bigint[], call: Surroundings, routine: Routine) => bigint[] | void>} */
export const ROUTINES = {
  "text.format": relay,
  "text.print": (words, call) => call.print(call.text(words)),
  "scipy.special": (words, call, { signature = "" }) => call.special(signature, words),
  "warnings.warn"(words, call, { category = "", lines = [] }) {
    const level = Math.min(Math.max(Number(words.at(-1)), 1), lines.length);
    call.warn({ category, message: call.text(words), line: lines[level - 1] ?? null });
    return [0n];
  },
  "random.layers": ([handle = 0n], call) => call.bytes(handle).set(call.layers),
  // A portable module asks for this only to have entropy.
  "random.seed": ([handle = 0n], call) => void crypto.getRandomValues(call.bytes(handle)),
};
