// NumPy's scalars and arrays as it prints them with its default options.

import { exponentText, isNegative, positional, roundedTo, shortest, toDigits, toPlaces } from "./numerals.mjs";
import { elementText } from "./objects.mjs";

/**
 * `release` is the minor number of NumPy 2. Of a long array, `items` has only those that are printed.
 * @typedef {{ dtype: string, release: number }} Numeric
 * @typedef {Numeric & { shape: number[], items: any[], columns?: Shown[][] }} PrintedArray
 * @typedef {import("./formatting.mjs").Shown} Shown
 */

const [PRECISION, LINE_WIDTH, THRESHOLD, EDGE] = [8, 75, 1000, 3];

const bitsOf = (/** @type {Numeric} */ { dtype }) => ({ float16: 16, float32: 32, complex64: 32 })[dtype] ?? 64;
/** From this size on, a float has an exponent. @param {Numeric} type @param {number} usual */
const cutoffOf = (type, usual) => (type.release >= 3 && { 16: 1e3, 32: 1e6 }[bitsOf(type)]) || usual;
const signText = (/** @type {number} */ value, plus = "") => (isNegative(value) ? "-" : plus);
const wordFor = (/** @type {number} */ value) => (Number.isNaN(value) ? "nan" : "inf");

/** A float, or without `keepsPoint` a part of a complex number. @param {number} value @param {Numeric} type */
export function numpyFloatText(value, type, keepsPoint = true) {
  if (!Number.isFinite(value)) return signText(value) + wordFor(value);
  const size = Math.abs(value);
  const { digits, exponent } = shortest(size, bitsOf(type));
  const isPositional = size === 0 || (size >= 1e-4 && size < cutoffOf(type, 1e16));
  const [whole, fraction] = positional({ digits, exponent: isPositional ? exponent : 0 });
  const point = fraction ? `.${fraction}` : isPositional && keepsPoint ? ".0" : "";
  return signText(value) + whole + point + (isPositional ? "" : exponentText(exponent));
}

const widest = (/** @type {string[]} */ texts) => texts.reduce((most, text) => Math.max(most, text.length), 0);

/** The floats of an array, all of one width and with their points in line. @param {number[]} values @param {Numeric} type */
function floatColumn(values, type, plus = "") {
  const rounded = (/** @type {number} */ size) => roundedTo(size, bitsOf(type));
  const finite = values.filter(Number.isFinite);
  const sizes = finite.map(Math.abs).filter(Boolean);
  const [least, most] = [sizes.reduce((a, b) => Math.min(a, b), Infinity), sizes.reduce((a, b) => Math.max(a, b), 0)];
  const isScientific = most >= cutoffOf(type, 1e8) || least < rounded(1e-4) || rounded(most / least) > 1000;
  const partsOf = (/** @type {number} */ value, fewest = 0) => {
    const size = Math.abs(value);
    let decimal = shortest(size, bitsOf(type));
    if (isScientific && decimal.digits.length > PRECISION + 1) decimal = toDigits(size, PRECISION + 1);
    if (isScientific && decimal.digits.length <= fewest) decimal = toDigits(size, fewest + 1);
    let [whole, fraction] = positional(isScientific ? { ...decimal, exponent: 0 } : decimal);
    if (fraction.length > PRECISION) [whole, fraction] = toPlaces(size, PRECISION);
    return { whole: signText(value, plus) + whole, fraction: fraction.replace(/0+$/, ""), exponent: decimal.exponent };
  };
  const parts = finite.map((value) => partsOf(value));
  const places = widest(parts.map(({ fraction }) => fraction));
  const exponentWidth = isScientific ? widest(parts.map(({ exponent }) => exponentText(exponent))) : 0;
  const longestWord = finite.length === values.length ? 0 : plus || values.includes(-Infinity) ? 4 : 3;
  const width = Math.max(widest(parts.map(({ whole }) => whole)) + 1 + places + exponentWidth, longestWord);
  return values.map((value) => {
    if (!Number.isFinite(value)) return (signText(value, plus) + wordFor(value)).padStart(width);
    const { whole, fraction, exponent } = partsOf(value, places);
    const rest = isScientific
      ? fraction.padEnd(places, "0") + exponentText(exponent, exponentWidth - 2)
      : fraction.padEnd(places);
    return `${whole}.${rest}`.padStart(width);
  });
}

/** The texts of one field, or of all the elements. @param {Shown[]} scalars @param {PrintedArray} array @returns {string[]} */
function fieldColumn(scalars, { shape, release }) {
  const dtype = scalars[0]?.dtype;
  if (dtype) return column({ dtype, release, shape, items: scalars.map(({ value }) => value) });
  const isSpan = (/** @type {Shown} */ { name, count }) => name === "numpy.timedelta64" && count !== null;
  if (scalars[0]?.count === undefined) return scalars.map(elementText);
  const texts = scalars.map((each) => (isSpan(each) ? `${each.count}` : `'${elementText(each)}'`));
  return texts.map((text) => text.padStart(widest(texts)));
}

/** @param {PrintedArray} array @returns {string[]} */
function column(array) {
  const { dtype, items, shape, columns } = array;
  if (columns) {
    const [first = [], ...others] = columns.map((scalars) => fieldColumn(scalars, array));
    const record = (/** @type {string} */ text, /** @type {number} */ at) =>
      `(${[text, ...others.map((texts) => texts[at])].join(", ")}${others.length === 0 ? "," : ""})`;
    return dtype.startsWith("[") ? first.map(record) : first;
  }
  if (dtype === "bool") return items.map((item) => (item ? "True" : "False").padStart(shape.length > 0 ? 5 : 0));
  if (dtype.startsWith("float")) return floatColumn(items, array);
  if (dtype.startsWith("complex")) {
    const imaginary = floatColumn(
      items.map(({ im }) => im),
      array,
      "+",
    );
    return floatColumn(
      items.map(({ re }) => re),
      array,
    ).map((real, at) => real + imaginary[at]?.replace(/ *$/, "j$&"));
  }
  const width = widest(items.map(String));
  return items.map((item) => `${item}`.padStart(width));
}

const sizeOf = (/** @type {number[]} */ shape) => shape.reduce((a, b) => a * b, 1);

/** @param {PrintedArray} array @param {string} comma @param {number} margin @param {number} width */
function bracketed(array, comma, margin, width) {
  const { shape } = array;
  if (sizeOf(shape) === 0) return "[]";
  const words = column(array).values();
  /** @returns {string} */
  const block = (/** @type {number} */ axis) => {
    const length = shape[axis];
    if (length === undefined) return words.next().value ?? "";
    const isCut = sizeOf(shape) > THRESHOLD && length > 2 * EDGE;
    const parts = Array.from({ length: isCut ? 2 * EDGE + 1 : length }, (_, at) =>
      isCut && at === EDGE ? "..." : block(axis + 1),
    );
    const indent = " ".repeat(margin + axis + 1);
    if (axis < shape.length - 1) return `[${parts.join(comma + "\n".repeat(shape.length - 1 - axis) + indent)}]`;
    let [lines, line] = ["", indent];
    for (const [at, part] of parts.entries()) {
      if (at > 0) line += `${comma} `;
      if (at > 0 && line.length + part.length > width - axis - 1)
        [lines, line] = [`${lines}${line.trimEnd()}\n`, indent];
      line += part;
    }
    return `[${(lines + line).slice(indent.length)}]`;
  };
  return block(0);
}

export const arrayStr = (/** @type {PrintedArray} */ array) => bracketed(array, "", 0, LINE_WIDTH);

export function arrayRepr(/** @type {PrintedArray} */ array) {
  const { dtype, shape, release } = array;
  const [size, start] = [sizeOf(shape), "array("];
  const text = start + bracketed(array, ",", start.length, LINE_WIDTH - 1);
  const extras = [];
  if ((size === 0 && shape.length > 1) || (size > THRESHOLD && release >= 2)) {
    extras.push(`shape=(${shape.join(", ")}${shape.length === 1 ? "," : ""})`);
  }
  if (size === 0 || !["bool", "int64", "float64", "complex128"].includes(dtype))
    extras.push(`dtype=${/^(\w+$|\[)/.test(dtype) ? dtype : `'${dtype}'`}`);
  if (extras.length === 0) return `${text})`;
  const end = `${extras.join(", ")})`;
  const fits = text.length - text.lastIndexOf("\n") + 1 + end.length <= LINE_WIDTH;
  return `${text},${fits ? " " : `\n${" ".repeat(start.length)}`}${end}`;
}
