// Numbers and text as Python writes them, with its format specifications.

/** What Python would raise. The name is its class. */
export class PythonError extends Error {
  /** @param {string} name @param {string} message */
  constructor(name, message) {
    super(message);
    this.name = name;
  }
}

/** The value is `digits[0].digits[1:] * 10**exponent`. @typedef {{ digits: string, exponent: number }} Decimal */

/** @returns {Decimal} */
function decimalOf(/** @type {string} */ scientific) {
  const [mantissa = "", exponent] = scientific.split("e");
  return { digits: mantissa.replace(".", ""), exponent: Number(exponent) };
}

/** A finite magnitude times `10**places`, rounded to the nearest integer, and to the even one at a tie. */
function scaledDigits(/** @type {number} */ size, /** @type {number} */ places) {
  const [bits = 0n] = new BigInt64Array(Float64Array.of(size).buffer);
  const [biased, fraction] = [bits >> 52n, BigInt.asUintN(52, bits)];
  const power = (biased || 1n) - 1075n;
  const top =
    ((biased ? fraction | (1n << 52n) : fraction) * 10n ** BigInt(Math.max(places, 0))) << (power > 0 ? power : 0n);
  const bottom = (10n ** BigInt(Math.max(-places, 0))) << (power < 0 ? -power : 0n);
  const [whole, twice] = [top / bottom, 2n * (top % bottom)];
  return `${twice > bottom || (twice === bottom && whole & 1n) ? whole + 1n : whole}`;
}

/** @returns {Decimal} */
export function toDigits(/** @type {number} */ size, /** @type {number} */ count) {
  const { exponent } = decimalOf(size.toExponential(100));
  const digits = scaledDigits(size, count - 1 - exponent).padEnd(count, "0");
  return { digits: digits.slice(0, count), exponent: exponent + digits.length - count };
}

/** The nearest float of so many bits to a magnitude. @param {number} size @param {number} bits */
export function roundedTo(size, bits) {
  if (bits !== 16 || !Number.isFinite(size)) return bits === 32 ? Math.fround(size) : size;
  // Beside this, a sum has just the spacing of the halves near the size.
  const large = 2 ** (Math.max(Math.floor(Math.log2(size)), -14) + 42);
  return size >= 65520 ? Infinity : size + large - large;
}

/** The fewest digits that tell a magnitude from every other float of its width. @returns {Decimal} */
export function shortest(/** @type {number} */ size, bits = 64) {
  for (let count = 1; bits < 64 && count <= 9; count++) {
    const { digits, exponent } = toDigits(size, count);
    // Above a power of two there is twice the room, so the next numeral may do where the nearest does not.
    for (const tried of [Number(digits), Number(digits) + 1]) {
      const value = Number(`${tried}e${exponent + 1 - count}`);
      if (roundedTo(value, bits) === size) return shortest(value);
    }
  }
  return decimalOf(size.toExponential());
}

/** The digits before the point and after it. @returns {[string, string]} */
export function positional(/** @type {Decimal} */ { digits, exponent }) {
  if (exponent < 0) return ["0", "0".repeat(-exponent - 1) + digits];
  return [digits.slice(0, exponent + 1).padEnd(exponent + 1, "0"), digits.slice(exponent + 1)];
}

export function toPlaces(/** @type {number} */ size, /** @type {number} */ places) {
  const digits = scaledDigits(size, places).padStart(places + 1, "0");
  return positional({ digits, exponent: digits.length - places - 1 });
}

export const exponentText = (/** @type {number} */ exponent, width = 2) =>
  `e${exponent < 0 ? "-" : "+"}${`${Math.abs(exponent)}`.padStart(width, "0")}`;

export const isNegative = (/** @type {number} */ value) => value < 0 || Object.is(value, -0);

/**
 * @typedef {{ fill: string, align: string, sign: string, dropsMinusZero: boolean, isAlternate: boolean, width: number,
 *   grouping: string, precision: number | null, fractionGrouping: string, type: string }} Specification
 */

const MAX_WIDTH = 100_000;
const SPECIFICATION = /^(?:(.)?([<>=^]))?([-+ ])?(z)?(#)?(0)?(\d*)([,_]{0,2})(?:(\.\d*)(,_|_,|[,_])?)?(.*)$/su;

export function invalid(/** @type {string} */ message) {
  return new PythonError("ValueError", message);
}

export function boundedWidth(/** @type {string} */ digits) {
  if (Number(digits) <= MAX_WIDTH) return Number(digits);
  throw new PythonError("BeyondLimit", `a width or precision in a kernel can be at most ${MAX_WIDTH}`);
}

/** @param {string} text @param {string} className @param {"s" | "d" | ""} usualType @param {number} python @returns {Specification} */
export function specificationOf(text, className, usualType, python) {
  const [, fill, align, sign = "", z, hash, zero, width = "", grouping = "", point = "", marks = "", last = ""] =
    SPECIFICATION.exec(text) ?? [];
  const [fractionGrouping, rest] = python >= 14 ? [marks, last] : ["", marks + last];
  const type = rest || usualType;
  for (const [first, second] of [grouping, fractionGrouping].filter((one) => one.length > 1)) {
    throw invalid(first === second ? `Cannot specify '${first}' with '${first}'.` : "Cannot specify both ',' and '_'.");
  }
  if (point === "." && !fractionGrouping) throw invalid("Format specifier missing precision");
  if ([...rest].length > 1) throw invalid(`Invalid format specifier '${text}' for object of type '${className}'`);
  if (grouping && !(grouping === "_" ? "deEfFgG%boxX" : "deEfFgG%").includes(type)) {
    throw invalid(`Cannot specify '${grouping}' with '${type}'.`);
  }
  if (fractionGrouping && type === "n") throw invalid(`Cannot specify '${fractionGrouping}' with 'n'.`);
  return {
    fill: fill ?? (zero ? "0" : " "),
    align: align ?? (usualType === "s" ? "<" : zero ? "=" : ">"),
    sign,
    dropsMinusZero: Boolean(z),
    isAlternate: Boolean(hash),
    width: boundedWidth(width),
    grouping,
    precision: point.length > 1 ? boundedWidth(point.slice(1)) : null,
    fractionGrouping,
    type,
  };
}

/** @param {string} head @param {string} body @param {Specification} specification */
export function padded(head, body, { fill, align, width }) {
  const room = Math.max(width - [...head, ...body].length, 0);
  if (align === "=") return head + fill.repeat(room) + body;
  const before = align === "<" ? 0 : align === "^" ? room >> 1 : room;
  return fill.repeat(before) + head + body + fill.repeat(room - before);
}

/** @param {boolean} hasMinus @param {string} prefix @param {string} whole @param {string} rest @param {Specification} specification */
function laidOut(hasMinus, prefix, whole, rest, specification) {
  const { sign, grouping, fill, align, width, type } = specification;
  const head = (hasMinus ? "-" : sign.replace("-", "")) + prefix;
  const least = fill === "0" && align === "=" ? width - head.length - rest.length : 0;
  const run = /[boxX]/.test(type) ? 4 : 3;
  let grouped = grouping && whole ? "" : whole;
  for (let count = 0; grouping && whole && (count < whole.length || grouped.length < least); count++) {
    grouped = (whole.at(-1 - count) ?? "0") + (count > 0 && count % run === 0 ? grouping : "") + grouped;
  }
  return padded(head, grouped + rest, specification);
}

/** With a precision, as for `%`, it has at least so many digits. @param {bigint} value @param {Specification} specification */
export function integerText(value, specification) {
  const { type, isAlternate, precision } = specification;
  const base = { b: 2, o: 8, x: 16, X: 16 }[type] ?? 10;
  const digits = (value < 0 ? -value : value).toString(base).padStart(precision ?? 0, "0");
  const prefix = isAlternate && base !== 10 ? `0${type}` : "";
  return laidOut(value < 0, prefix, type === "X" ? digits.toUpperCase() : digits, "", specification);
}

/** The digits before the point, those after it, and the exponent. @returns {[string, string, string]} */
function floatParts(/** @type {number} */ size, /** @type {Specification} */ specification, keepsPoint = true) {
  const { precision, isAlternate } = specification;
  const type = specification.type.toLowerCase();
  if (type === "f" || type === "%") return [...toPlaces(size, precision ?? 6), ""];
  const isShortest = type === "" && precision === null;
  const count = type === "e" ? (precision ?? 6) + 1 : Math.max(precision ?? 6, 1);
  const needsFraction = type === "" && keepsPoint;
  let { digits, exponent } = isShortest ? shortest(size) : toDigits(size, count);
  if (type !== "e" && !isAlternate) digits = digits.replace(/(?<=.)0+$/, "");
  if (type === "e" || exponent < -4 || exponent >= (isShortest ? 16 : count - Number(needsFraction))) {
    return [digits.slice(0, 1), digits.slice(1), exponentText(exponent)];
  }
  const [whole, fraction] = positional({ digits, exponent });
  return [whole, fraction || (needsFraction ? "0" : ""), ""];
}

/** `keepsPoint` is false for a part of a complex number. @param {number} given @param {Specification} specification */
export function floatText(given, specification, keepsPoint = true) {
  const { type, isAlternate, dropsMinusZero, fractionGrouping } = specification;
  const value = type === "%" ? given * 100 : given;
  const cased = (/** @type {string} */ text) =>
    (/[EFG]/.test(type) ? text.toUpperCase() : text) + (type === "%" ? type : "");
  if (!Number.isFinite(value))
    return laidOut(value < 0, "", "", cased(Number.isNaN(value) ? "nan" : "inf"), specification);
  const [whole, fraction, exponent] = floatParts(Math.abs(value), specification, keepsPoint);
  const hasMinus = isNegative(value) && !(dropsMinusZero && /^0*$/.test(whole + fraction));
  const grouped = fraction.replace(/\d{3}(?=\d)/g, `$&${fractionGrouping}`);
  return laidOut(hasMinus, "", whole, cased((fraction || isAlternate ? "." : "") + grouped + exponent), specification);
}
