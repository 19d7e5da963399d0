// Python's `str`, `repr`, `format`, `str.format` and `%`, for the values that `text/portable.py` of the library packs.

import { arrayRepr, arrayStr, numpyFloatText } from "./array_text.mjs";
import { hexEscape } from "./codecs.mjs";
import {
  boundedWidth,
  floatText,
  integerText,
  invalid,
  isNegative,
  PythonError,
  padded,
  specificationOf,
} from "./numerals.mjs";

/**
 * `name` is the class. A number of Python's own has no dtype. The items of a dict are its keys and values in turn.
 * The optional fields are for the classes of `objects.mjs`: `texts` has the `str`, and the `repr` if that differs.
 * @typedef {{ name: string, value?: any, dtype: string, release: number, shape: number[], items: any[],
 *   points?: number[], texts?: (string | undefined)[], format?: (text: string, python: number) => string, formatsAsText?: boolean,
 *   hash?: () => bigint, isTuple?: boolean, count?: bigint | null, columns?: Shown[][] }} Shown
 */

/** @param {string} name @param {Partial<Shown>} fields @returns {Shown} */
export const shownAs = (name, fields = {}) => ({ name, dtype: "", release: 0, shape: [], items: [], ...fields });

const isComplex = (/** @type {Shown} */ { value }) => value?.im !== undefined;
const isInteger = (/** @type {Shown} */ { value }) => typeof value === "bigint" || typeof value === "boolean";
const isStr = (/** @type {Shown} */ { name }) => name === "str" || name === "numpy.str_";
const isBinary = (/** @type {Shown} */ shown) => typeof shown.value === "string" && !isStr(shown);
const plain = () => specificationOf("", "float", "", 0);

/** Of an array without dimensions, its element. */
const alone = (/** @type {Shown} */ shown) =>
  shown.name === "numpy.ndarray" && shown.shape.length === 0 && !shown.dtype.includes("(")
    ? (shown.columns?.length === 1 && shown.columns[0]?.[0]) || {
        ...shown,
        name: `numpy.${shown.dtype}`,
        value: shown.items[0],
      }
    : shown;

const escaped = (/** @type {string} */ character) =>
  ({ "\t": "\\t", "\n": "\\n", "\r": "\\r" })[character] ?? hexEscape(character.codePointAt(0) ?? 0);

const asAscii = (/** @type {string} */ text) => text.replace(/[\x80-\u{10ffff}]/gu, escaped);

function quoted(/** @type {string} */ text) {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replaceAll("\\", "\\\\").replaceAll(quote, `\\${quote}`);
  return quote + body.replace(/(?! )[\p{C}\p{Z}]/gu, escaped) + quote;
}

/** @param {{ re: number, im: number }} value @param {(part: number) => string} textOf */
function complexStr({ re, im }, textOf) {
  return Object.is(re, 0) ? `${textOf(im)}j` : `(${textOf(re)}${isNegative(im) ? "" : "+"}${textOf(im)}j)`;
}

/** @param {Shown} given @returns {string} */
export function strOf(given) {
  const shown = alone(given);
  const { name, value, dtype } = shown;
  const textOf = (/** @type {number} */ part, keepsPoint = false) =>
    dtype ? numpyFloatText(part, shown, keepsPoint) : floatText(part, plain(), keepsPoint);
  const { texts } = shown;
  if (texts) return `${texts[0]}`;
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return textOf(value, true);
  if (isComplex(shown)) return complexStr(value, textOf);
  if (name === "numpy.ndarray") return arrayStr(shown);
  if (name.includes("bytes")) return `b${asAscii(quoted(value))}`;
  if (value !== undefined) return `${value}`;
  const items = shown.items.map(reprOf);
  if (name === "tuple") return `(${items.join(", ")}${items.length === 1 ? "," : ""})`;
  if (name === "list") return `[${items.join(", ")}]`;
  return name === "dict" ? `{${items.map((item, at) => (at % 2 ? ": " : at ? ", " : "") + item).join("")}}` : "None";
}

/** @param {Shown} shown @returns {string} */
export function reprOf(shown) {
  const { name, value, texts } = shown;
  if (texts) return `${texts.at(-1)}`;
  if (name === "numpy.ndarray") return arrayRepr(shown);
  const text = name.includes("str") ? quoted(value) : strOf(shown);
  if (!name.startsWith("numpy.")) return text;
  return name === "numpy.bool" ? `np.${text}_` : `np.${name.slice(6)}(${text.replace(/^\((.*)\)$/, "$1")})`;
}

/** @type {Record<string, (shown: Shown) => string>} */
export const CONVERSIONS = { s: strOf, r: reprOf, a: (shown) => asAscii(reprOf(shown)) };

const unknownCode = (/** @type {string} */ type, /** @type {string} */ name) =>
  invalid(`Unknown format code '${type}' for object of type '${name}'`);

/** @param {string} value @param {string} text @param {string} name @param {number} python */
function formatText(value, text, name, python) {
  const specification = specificationOf(text, name, "s", python);
  const { type, sign, dropsMinusZero, isAlternate, align, precision } = specification;
  if (type !== "s") throw unknownCode(type, name);
  const wrong =
    sign === " "
      ? "Space"
      : sign
        ? "Sign"
        : dropsMinusZero
          ? "Negative zero coercion (z)"
          : isAlternate
            ? "Alternate form (#)"
            : align === "=" && "'=' alignment";
  if (wrong) throw invalid(`${wrong} not allowed in string format specifier`);
  return padded("", [...value].slice(0, precision ?? undefined).join(""), specification);
}

function characterAt(/** @type {bigint} */ point, subject = "%c arg") {
  if (point < 0 || point > 0x10ffff) throw new PythonError("OverflowError", `${subject} not in range(0x110000)`);
  return String.fromCodePoint(Number(point));
}

/** @param {bigint} value @param {string} text @param {string} name @param {number} python */
function formatInteger(value, text, name, python) {
  const specification = specificationOf(text, name, "d", python);
  const { type, precision, dropsMinusZero, sign, isAlternate } = specification;
  if ("eEfFgG%".includes(type)) return floatText(Number(value), specification);
  if (!"bcdnoxX".includes(type)) throw unknownCode(type, name);
  const wrong = precision !== null ? "Precision" : dropsMinusZero && "Negative zero coercion (z)";
  if (wrong) throw invalid(`${wrong} not allowed in integer format specifier`);
  if (type !== "c") return integerText(value, specification);
  if (sign || isAlternate)
    throw invalid(`${sign ? "Sign" : "Alternate form (#)"} not allowed with integer format specifier 'c'`);
  return padded("", characterAt(value), specification);
}

/** @param {{ re: number, im: number }} value @param {string} text @param {number} python */
function formatComplex({ re, im }, text, python) {
  const specification = specificationOf(text, "complex", "", python);
  const { type, fill, align } = specification;
  if (!"eEfFgGn".includes(type)) throw unknownCode(type, "complex");
  if (fill === "0") throw invalid("Zero padding is not allowed in complex format specifier");
  if (align === "=") throw invalid("'=' alignment flag is not allowed in complex format specifier");
  const part = (/** @type {number} */ value, sign = specification.sign) =>
    floatText(value, { ...specification, width: 0, sign }, false);
  const both = `${part(re)}${part(im, "+")}j`;
  return padded("", type ? both : Object.is(re, 0) ? `${part(im)}j` : `(${both})`, specification);
}

/** @param {Shown} given @param {string} text @param {number} python */
export function formatValue(given, text, python) {
  const shown = alone(given);
  const { name, value } = shown;
  // NumPy formats its numbers as Python's.
  if (text === "") return strOf(value === undefined ? shown : { ...shown, dtype: "" });
  if (isInteger(shown)) return formatInteger(BigInt(value), text, typeof value === "boolean" ? "bool" : "int", python);
  if (isComplex(shown)) return formatComplex(value, text, python);
  if (shown.format) return shown.format(text, python);
  if (shown.formatsAsText || isStr(shown)) return formatText(strOf(shown), text, "str", python);
  if (typeof value !== "number")
    throw new PythonError("TypeError", `unsupported format string passed to ${name}.__format__`);
  const specification = specificationOf(text, "float", "", python);
  if (!"eEfFgGn%".includes(specification.type)) throw unknownCode(specification.type, "float");
  return floatText(value, specification);
}

/** `shown[key]`, as a template spells it. @param {Shown} shown @param {string} key @returns {Shown} */
function itemOf({ name, items, isTuple }, key) {
  const isNumber = /^\d+$/.test(key);
  if (name === "dict") {
    const at = items.findIndex(({ value }, at) => at % 2 === 0 && value === (isNumber ? BigInt(key) : key));
    if (at < 0) throw new PythonError("KeyError", key);
    return items[at + 1];
  }
  if (name !== "tuple" && name !== "list" && !isTuple) {
    throw new PythonError("BeyondLimit", `a template in an exported module cannot index a ${name}; pass the item`);
  }
  if (!isNumber) throw new PythonError("TypeError", `${name} indices must be integers or slices, not str`);
  if (Number(key) >= items.length) throw new PythonError("IndexError", `${name} index out of range`);
  return items[Number(key)];
}

const FIELD = /\{\{|\}\}|\{([^{}!:[.]*)((?:\[[^\]]*\]|\.[^{}!:[]*)*)(?:!(.))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/gsu;

/** @param {string} template @param {Shown[]} values @param {number} python */
export function formatTemplate(template, values, python) {
  let [position, isManual] = [0, false];
  /** @returns {string} */
  const filled = (/** @type {string} */ text) =>
    text.replace(FIELD, (match, name, path, conversion, specification = "") => {
      if (match.length === 1) throw invalid(`Single '${match}' encountered in format string`);
      if (name === undefined) return match.charAt(0);
      if (path.includes(".")) {
        throw new PythonError(
          "BeyondLimit",
          "a template in a kernel cannot name attributes; pass the attribute as the argument",
        );
      }
      if (!/^\d*$/.test(name)) throw new PythonError("KeyError", name);
      if (name ? position > 0 : isManual)
        throw invalid("cannot switch from manual field specification to automatic field numbering");
      isManual = name !== "";
      const at = isManual ? Number(name) : position++;
      let shown = values[at];
      if (!shown) throw new PythonError("IndexError", `Replacement index ${at} out of range for positional args tuple`);
      for (const [, key] of path.matchAll(/\[(.*?)\]/g)) shown = itemOf(shown, key);
      const convert = CONVERSIONS[conversion];
      if (conversion && !convert) throw invalid(`Unknown conversion specifier ${conversion}`);
      return formatValue(convert ? shownAs("str", { value: convert(shown) }) : shown, filled(specification), python);
    });
  return filled(template);
}

/** `argument` is how Python names it, which it does from 3.15 on. @param {string} argument @param {string} type @param {Shown} shown @param {number} python */
function wrongArgument(argument, type, { name, value }, python) {
  const wanted =
    type === "c" ? "an integer or a unicode character" : "oxX".includes(type) ? "an integer" : "a real number";
  const found = type === "c" && name.includes("str") ? `a string of length ${[...value].length}` : name;
  const complaint = (/** @type {string} */ message) => new PythonError("TypeError", message);
  if (python >= 15) return complaint(`${argument}: %${type} requires ${wanted}, not ${found}`);
  if (type === "c")
    return complaint(
      python >= 14 ? `%c requires an int or a unicode character, not ${found}` : "%c requires int or char",
    );
  return complaint(
    "diuoxX".includes(type)
      ? `%${type} format: ${wanted} is required, not ${name}`
      : `must be real number, not ${name}`,
  );
}

/** @param {string} type @param {number} start @param {number} end @param {number} python */
function unknownConversion(type, start, end, python) {
  const code = (type.codePointAt(0) ?? 0).toString(16);
  if (python < 15) {
    const shown = /[ -~]/.test(type) ? type : "?";
    return invalid(type ? `unsupported format character '${shown}' (0x${code}) at index ${end}` : "incomplete format");
  }
  if (/[a-z]/i.test(type)) return invalid(`unsupported format %${type} at position ${start}`);
  const point = `U+${code.toUpperCase().padStart(4, "0")}`;
  const shown = /[ -~]/.test(type)
    ? type === "'"
      ? `"'"`
      : `'${type}'`
    : /[\p{C}\p{Z}]/u.test(type)
      ? point
      : `'${type}' (${point})`;
  return invalid(
    `stray % at position ${start}${type && ` or unexpected format character ${shown} at position ${end}`}`,
  );
}

/** Null if the conversion does not take such a value. @param {Shown} shown @param {string} type */
function integerFor(shown, type) {
  const { name, value } = shown;
  const takesFloats = "diu".includes(type);
  if (isInteger(shown) && (takesFloats || name !== "numpy.bool")) return BigInt(value);
  if (typeof value !== "number" || !takesFloats) return null;
  if (Number.isNaN(value)) throw invalid("cannot convert float NaN to integer");
  if (!Number.isFinite(value)) throw new PythonError("OverflowError", "cannot convert float infinity to integer");
  return BigInt(Math.trunc(value));
}

/** What `%s`, `%b` or `%c` puts into bytes. @param {Shown} shown @param {string} type @param {string} argument @param {number} python */
function rawBytes({ name, value }, type, argument, python) {
  const [isBytes, prefix] = [typeof value === "string" && name.includes("byte"), python >= 15 ? `${argument}: ` : ""];
  if (isBytes && (type !== "c" || value.length === 1)) return /** @type {string} */ (value);
  if (type !== "c" && /^numpy\.(?!str)/.test(name)) {
    throw new PythonError("BeyondLimit", `an exported module cannot put the memory of a ${name} into bytes`);
  }
  if (type !== "c") {
    const wanted = "a bytes-like object, or an object that implements __bytes__";
    throw new PythonError("TypeError", `${prefix}%b requires ${wanted}, not ${python >= 15 ? name : `'${name}'`}`);
  }
  if (typeof value !== "bigint" && typeof value !== "boolean") {
    const found = python < 14 ? "" : `, not ${isBytes ? `a ${name} object of length ${value.length}` : name}`;
    throw new PythonError("TypeError", `${prefix}%c requires an integer in range(256) or a single byte${found}`);
  }
  if (Number(value) >= 0 && Number(value) < 256) return String.fromCharCode(Number(value));
  throw new PythonError("OverflowError", `${prefix}%c ${python >= 15 ? "argument" : "arg"} not in range(256)`);
}

/** `template % given`. Bytes are the characters with the same numbers. @param {string} template @param {Shown} given @param {number} python */
export function interpolate(template, given, python, isOfBytes = false) {
  const values = given.name === "tuple" || given.isTuple ? [...given.items] : [given];
  const count = values.length;
  const miscounted = (/** @type {string} */ message, /** @type {string} */ counts) =>
    new PythonError("TypeError", python >= 15 ? `${message} (${counts})` : message);
  const result = template.replace(
    /%%|%([-+ #0]*)(\d*)(\.\d*)?[hlL]?(.?)/gsu,
    (match, flags, width, point, type, at) => {
      if (match === "%%") return "%";
      const unknown = () => {
        const start = [...template.slice(0, at)].length;
        return unknownConversion(type, start, start + [...match].length - 1, python);
      };
      if (type === "") throw unknown();
      if ("*(".includes(type))
        throw new PythonError("BeyondLimit", "a template in a kernel cannot have `%*` or `%(name)`; use an f-string");
      if (values.length === 0) throw miscounted("not enough arguments for format string", `got ${count}`);
      const [shown, isLeft] = [values.shift(), flags.includes("-")];
      const argument = `format argument${given.name === "tuple" ? ` ${count - values.length}` : ""}`;
      const raw = () => rawBytes(shown, type, argument, python);
      const convert = isOfBytes
        ? { s: raw, b: raw, r: CONVERSIONS.a, a: CONVERSIONS.a }[/** @type {"s"} */ (type)]
        : CONVERSIONS[type];
      const precision = point ? boundedWidth(point.slice(1)) : null;
      const ofText = { ...plain(), align: isLeft ? "<" : ">", width: boundedWidth(width) };
      if (convert) return padded("", [...convert(shown)].slice(0, precision ?? undefined).join(""), ofText);
      const { name, value } = alone(shown);
      const wrong = () => wrongArgument(argument, type, alone(shown), python);
      if (type === "c") {
        if (isOfBytes) return padded("", raw(), ofText);
        if (isStr(shown) && [...value].length === 1) return padded("", value, ofText);
        if (!isInteger(shown) || name === "numpy.bool") throw wrong();
        return padded("", characterAt(BigInt(value), python >= 15 ? `${argument}: %c argument` : undefined), ofText);
      }
      const sign = flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
      const zeros = flags.includes("0") && !isLeft ? { fill: "0", align: "=" } : {};
      const specification = { ...ofText, ...zeros, sign, isAlternate: flags.includes("#"), precision, type };
      if ("diuoxX".includes(type)) {
        const whole = integerFor(alone(shown), type);
        if (whole === null) throw wrong();
        return integerText(whole, specification);
      }
      if (!"eEfFgG".includes(type)) throw unknown();
      if (typeof value !== "number" && !isInteger(alone(shown))) {
        throw isOfBytes && python < 15 ? new PythonError("TypeError", `float argument required, not ${name}`) : wrong();
      }
      return floatText(Number(value), specification);
    },
  );
  // Python takes anything that has items for a mapping, of which none need be used.
  if (values.length > 0 && !(isBinary(given) ? !isOfBytes : /list|dict|ndarray|range|Counter/i.test(given.name))) {
    throw miscounted(
      `not all arguments converted during ${isOfBytes ? "bytes" : "string"} formatting`,
      `required ${count - values.length}, got ${count}`,
    );
  }
  return result;
}
