// Python's `encode` and `decode`, for the encodings and the error handlers that a kernel knows.

import { PythonError } from "./numerals.mjs";

const HANDLERS = ["strict", "ignore", "replace", "backslashreplace", "surrogateescape", "surrogatepass"];
const BYTE_ORDER_MARK = 0xfeff;

/**
 * `width` is the bytes of a unit, and `limit` is above every character of an encoding that is not Unicode's.
 * @typedef {{ width: number, limit: number, isBig: boolean, isMarked: boolean }} Codec
 * @typedef {{ reason: string, start: number, end: number }} Fault
 */

const isSurrogate = (/** @type {number} */ point) => point >= 0xd800 && point < 0xe000;
export const pointsOf = (/** @type {string} */ text) => Array.from(text, (one) => one.codePointAt(0) ?? 0);

export function hexEscape(/** @type {number} */ point) {
  const [letter, width] = point < 0x100 ? ["x", 2] : point < 0x10000 ? ["u", 4] : ["U", 8];
  return `\\${letter}${point.toString(16).padStart(width, "0")}`;
}

/** @param {string} encoding @param {string} errors @returns {Codec} */
function codecOf(encoding, errors) {
  const name = encoding.toLowerCase().replaceAll("_", "-");
  const [isUnicode, dash, bits = "8", ending = ""] =
    /^utf(-?)(8(?=$|-sig)|16|32)((?<=8)-sig|(?<!8)-?[lb]e)?$/.exec(name) ?? [];
  const limit = /^(us-)?ascii$/.test(name) ? 128 : /^(latin-?1|iso-?8859-1)$/.test(name) ? 256 : 0;
  const unknown = (/** @type {string} */ message) => new PythonError("LookupError", message);
  if (!isUnicode && !limit)
    throw unknown(`a kernel knows the encodings UTF-8, UTF-16, UTF-32, ASCII and Latin-1, not '${encoding}'`);
  if (!HANDLERS.includes(errors))
    throw unknown(`a kernel knows the error handlers ${HANDLERS.join(", ")}, not '${errors}'`);
  if (ending && !dash) throw unknown(`unknown encoding: ${encoding}`);
  return {
    width: Number(bits) / 8,
    limit,
    isBig: ending.endsWith("be"),
    isMarked: ending === (bits === "8" ? "-sig" : ""),
  };
}

/** @param {number} point @param {Codec} codec @returns {number[]} */
function encodedPoint(point, codec) {
  const { width, limit, isBig } = codec;
  if (width === 1) {
    const more = limit || point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    const tail = [12, 6, 0].slice(3 - more).map((shift) => 0x80 | ((point >> shift) & 0x3f));
    return [more ? ((0xff80 >> more) & 0xff) | (point >> (6 * more)) : point, ...tail];
  }
  if (width === 2 && point > 0xffff)
    return [0xd7c0 + (point >> 10), 0xdc00 | (point & 0x3ff)].flatMap((unit) => encodedPoint(unit, codec));
  const bytes = Array.from({ length: width }, (_, at) => (point >> (8 * at)) & 0xff);
  return isBig ? bytes.reverse() : bytes;
}

/** @param {number[]} points @param {string} encoding @param {string} errors @returns {number[] | Fault} */
export function encodeText(points, encoding, errors) {
  const codec = codecOf(encoding, errors);
  const isBad = (point = 0) => (codec.limit ? point >= codec.limit : isSurrogate(point) && errors !== "surrogatepass");
  const bytes = codec.isMarked ? encodedPoint(BYTE_ORDER_MARK, codec) : [];
  for (const [start, point] of points.entries()) {
    const instead = isBad(point) ? { ignore: "", replace: "?", backslashreplace: hexEscape(point) }[errors] : null;
    if (instead !== undefined) {
      for (const each of instead === null ? [point] : pointsOf(instead)) bytes.push(...encodedPoint(each, codec));
    } else if (errors === "surrogateescape" && codec.width === 1 && point >> 7 === 0xdc80 >> 7) {
      bytes.push(point & 0xff);
    } else {
      let end = start + 1;
      while (codec.width === 1 && isBad(points[end])) end++;
      return { reason: codec.limit ? `ordinal not in range(${codec.limit})` : "surrogates not allowed", start, end };
    }
  }
  return bytes;
}

/** A character or what is wrong, and the bytes that it takes. @param {number[]} bytes @param {number} at @returns {[number | string, number]} */
function nextOfUtf8(bytes, at, takesSurrogates = false) {
  const first = bytes[at] ?? 0;
  if (first < 0x80) return [first, 1];
  if (first < 0xc2 || first > 0xf4) return ["invalid start byte", 1];
  const size = Math.clz32(~first << 24);
  const isWholeSurrogate = takesSurrogates && (bytes[at + 2] ?? 0) >> 6 === 2;
  let [point, least] = [first & (0x7f >> size), first === 0xe0 ? 0xa0 : first === 0xf0 ? 0x90 : 0x80];
  let most = first === 0xed && !isWholeSurrogate ? 0x9f : first === 0xf4 ? 0x8f : 0xbf;
  for (let taken = 1; taken < size; taken++) {
    const byte = bytes[at + taken];
    if (byte === undefined) return ["unexpected end of data", taken];
    if (byte < least || byte > most) return ["invalid continuation byte", taken];
    [point, least, most] = [(point << 6) | (byte & 0x3f), 0x80, 0xbf];
  }
  return [point, size];
}

/** @param {number[]} bytes @param {number} at @param {Codec} codec @returns {[number | string, number]} */
function nextCharacter(bytes, at, { width, limit, isBig }, takesSurrogates = false) {
  const unitAt = (/** @type {number} */ start) => {
    const own = bytes.slice(start, start + width);
    return (isBig ? own : own.reverse()).reduce((sum, byte) => 256 * sum + byte, 0);
  };
  if (width === 1 && !limit) return nextOfUtf8(bytes, at, takesSurrogates);
  const [unit, left] = [unitAt(at), bytes.length - at];
  if (limit) return [unit < limit ? unit : `ordinal not in range(${limit})`, 1];
  if (left < width) return ["truncated data", left];
  if (unit > 0x10ffff) return ["code point not in range(0x110000)", 4];
  const isPair = width === 2 && unit >> 10 === 0x36 && left >= 4 && unitAt(at + 2) >> 10 === 0x37;
  if (isPair) return [((unit - 0xd7c0) << 10) | (unitAt(at + 2) & 0x3ff), 4];
  if (!isSurrogate(unit) || takesSurrogates) return [unit, width];
  if (width === 4) return ["code point in surrogate code point range(0xd800, 0xe000)", 4];
  return unit >= 0xdc00
    ? ["illegal encoding", 2]
    : left < 4
      ? ["unexpected end of data", left]
      : ["illegal UTF-16 surrogate", 2];
}

/** @param {number[]} given @param {string} encoding @param {string} errors @returns {number[] | Fault} */
export function decodeBytes(given, encoding, errors) {
  const named = codecOf(encoding, errors);
  const orders = named.isMarked ? [named, { ...named, isBig: true }] : [];
  const marked = orders.find((each) => nextCharacter(given, 0, each)[0] === BYTE_ORDER_MARK);
  // Only in UTF-8 does a position not count the mark.
  const [codec, bytes] = [marked ?? named, marked?.width === 1 ? given.slice(3) : given];
  const points = [];
  for (let start = marked && marked.width > 1 ? marked.width : 0; start < bytes.length; ) {
    let [found, size] = nextCharacter(bytes, start, codec, errors === "surrogatepass");
    if (typeof found === "number" || errors === "replace") points.push(typeof found === "number" ? found : 0xfffd);
    else if (errors === "backslashreplace")
      points.push(
        ...pointsOf(
          bytes
            .slice(start, start + size)
            .map(hexEscape)
            .join(""),
        ),
      );
    else if (errors === "surrogateescape" && (bytes[start] ?? 0) >= 0x80) {
      size = [...bytes.slice(start, start + size), 0].findIndex((byte) => byte < 0x80);
      points.push(...bytes.slice(start, start + size).map((byte) => 0xdc00 + byte));
    } else if (errors !== "ignore") return { reason: found, start, end: start + size };
    start += size;
  }
  return points;
}
