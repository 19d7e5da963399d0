// The host routines that the loader serves. `SERVED` in `engine/src/export/routines.rs` names them too.

import { CONVERSIONS, formatTemplate, formatValue, interpolate, shownAs, strOf } from "./formatting.mjs";
import { invalid, PythonError } from "./numerals.mjs";
import { parseReal, parseWhole, TEXT_METHODS } from "./text_methods.mjs";

/**
 * What a routine may use of the call that it is in. `python` is 14 for a module that Python 3.14 exported.
 * @typedef {{ bytes(handle: bigint): Uint8Array<ArrayBuffer>, text(words: bigint[]): string, newText(text: string): bigint[],
 *   print(text: string): void, layers: Uint8Array, python: number }} Surroundings
 */

/** The library knows each of these by its position from 1. */
const FAILURES = ["ValueError", "TypeError", "IndexError", "KeyError", "OverflowError"];
const CLASSES = ["NoneType", "str", "numpy.str_", "bytes", "numpy.bytes_", "tuple", "list", "dict"];
const [PYTHON_NUMBER, NUMPY_NUMBER] = [CLASSES.length, CLASSES.length + 1];
const KINDS = ["bool", "int", "uint", "float", "complex"];

/** Reads what `pack` in the library's `text/portable.py` wrote. */
function unpack(/** @type {Uint8Array} */ bytes, /** @type {number} */ start) {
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
    const tag = count();
    const name = CLASSES[tag];
    if (name === "NoneType") return shownAs(name);
    if (name?.match(/str|bytes/))
      return shownAs(name, { value: several(() => String.fromCodePoint(count())).join("") });
    if (name) return shownAs(name, { items: several(value) });
    const [kind = "", bits] = [KINDS[count()], 8 * count()];
    const dtype = kind === "bool" ? kind : kind + bits;
    if (tag === PYTHON_NUMBER) return shownAs(kind.replace("uint", "int"), { value: number(kind) });
    if (tag === NUMPY_NUMBER) return shownAs(`numpy.${dtype}`, { dtype, release, value: number(kind) });
    return shownAs("numpy.ndarray", { dtype, release, shape: several(count), items: several(() => number(kind)) });
  }
  return value();
}

/** @param {bigint[]} words @param {Surroundings} call */
function format([handle = 0n, offset], call) {
  const [{ value: routine }, first, second, third] = unpack(call.bytes(handle), Number(offset)).items;
  const convert = CONVERSIONS[{ str: "s", repr: "r", ascii: "a" }[/** @type {string} */ (routine)] ?? ""];
  if (convert) return call.newText(convert(first));
  if (routine === "line") {
    return call.newText(first.items.map(strOf).join(second.value ?? " ") + (third.value ?? "\n"));
  }
  if (routine === "call_method") {
    const result = TEXT_METHODS[second.value]?.(first.value) ?? false;
    return typeof result === "string" ? call.newText(result) : [BigInt(result)];
  }
  if (routine === "parse_float") {
    const real = parseReal(first.value);
    return [BigInt(real !== null), ...new BigInt64Array(Float64Array.of(real ?? 0).buffer)];
  }
  if (routine === "parse_int") {
    const whole = parseWhole(first.value, Number(second.value));
    const fits = whole !== null && BigInt.asIntN(64, whole) === whole;
    return [BigInt(whole !== null), BigInt(fits), fits ? whole : 0n];
  }
  try {
    if (routine === "format") return [0n, ...call.newText(formatValue(first, second.value, call.python))];
    const text =
      routine === "interpolate"
        ? interpolate(first.value, second, call.python)
        : formatTemplate(first.value, second.items, call.python);
    return [0n, ...call.newText(text)];
  } catch (error) {
    if (!(error instanceof PythonError)) throw error;
    // No `except` in the kernel may catch a limit that Python does not have.
    if (!FAILURES.includes(error.name)) throw invalid(error.message);
    return [BigInt(FAILURES.indexOf(error.name) + 1), ...call.newText(error.message)];
  }
}

/** Each takes the words of its arguments and gives those of its result. @type {Record<string, (words: bigint[], call: Surroundings) => bigint[] | void>} */
export const ROUTINES = {
  "text.format": format,
  "text.print": (words, call) => call.print(call.text(words)),
  "random.layers": ([handle = 0n], call) => call.bytes(handle).set(call.layers),
  // A portable module asks for this only to have entropy.
  "random.seed": ([handle = 0n], call) => void crypto.getRandomValues(call.bytes(handle)),
};
