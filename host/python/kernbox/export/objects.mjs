// The classes that the library's `text/parts.py` takes apart, as values that can be written and hashed.

import { pointsOf } from "./codecs.mjs";
import { reprOf, shownAs, strOf } from "./formatting.mjs";
import { bytesHash, frozenSetHash, inSetOrder, numberHash, textHash, tupleHash } from "./hashes.mjs";
import {
  attosecondsOf,
  MICROSECONDS_IN_DAY,
  momentOf,
  momentTexts,
  numpyTimeRepr,
  numpyTimeStr,
  spanFields,
  spanTexts,
  strftime,
} from "./times.mjs";

/** @typedef {import("./formatting.mjs").Shown} Shown */

/** @param {Shown} shown @returns {bigint} */
export function hashOf({ name, value, points, items, hash }) {
  if (hash) return hash();
  if (typeof value === "string") return textHash(points ?? pointsOf(value));
  return name === "NoneType" || value !== undefined ? numberHash(value) : tupleHash(items.map(hashOf));
}

/** Of the bytes in which Python keeps it. @param {bigint} microseconds @param {boolean} hasTime */
function momentHash(microseconds, hasTime) {
  const { year, month, day, hour, minute, second, fraction } = momentOf(microseconds);
  const state = [year >> 8, year, month, day, hour, minute, second, fraction >> 16, fraction >> 8, fraction];
  return bytesHash(Uint8Array.from(state.slice(0, hasTime ? 10 : 4)));
}

const spanHash = (/** @type {bigint} */ microseconds) => tupleHash(spanFields(microseconds).map(numberHash));

/** That of Python's equal time, if there is one. @param {import("./times.mjs").NumpyTime} time */
function numpyTimeHash(time) {
  const [attoseconds, microsecond] = [attosecondsOf(time), 10n ** 12n];
  if (attoseconds === null) return numberHash((time.count ?? 0n) * time.multiple * (time.base === "Y" ? 12n : 1n));
  if (attoseconds % microsecond) return numberHash(attoseconds);
  return time.isDate ? momentHash(attoseconds / microsecond, true) : spanHash(attoseconds / microsecond);
}

const listed = (/** @type {Shown[]} */ items) => items.map(reprOf).join(", ");

const DTYPE_WORDS = { i: "int", u: "uint", f: "float", c: "complex", M: "datetime", m: "timedelta" };

/** Its `str`, and how it is spelled in its own `repr` and as a field. @param {Shown} parts @returns {string[]} */
function dtypeTexts({ items: [{ value: kind }, { value: size }, { value: isNative }, { items: details }] }) {
  if (kind === "V") {
    const fields = details.map(
      (/** @type {Shown} */ { items: [name, field] }) => `(${reprOf(name)}, ${dtypeTexts(field)[2]})`,
    );
    return Array(3).fill(`[${fields.join(", ")}]`);
  }
  if (kind === "b") return ["bool", "'bool'", "'?'"];
  const [base = "generic", multiple] = details.map((/** @type {Shown} */ { value }) => value);
  const unit = base === "generic" ? "" : `[${multiple === 1n ? "" : multiple}${base}]`;
  const code = `${kind === "S" || size === 1n ? "" : isNative ? "<" : ">"}${kind}${kind === "U" ? size / 4n : size}${unit}`;
  const word = isNative && DTYPE_WORDS[/** @type {"i"} */ (kind)];
  const text = word ? `${word}${8n * size}${unit}` : kind === "S" ? `|${code}` : code;
  return [text, `'${word && !/m/i.test(kind) ? text : code}'`, `'${code}'`];
}

/** Each takes the name of the class, the releases of NumPy and Python, and the parts. @type {Record<string, (name: string, releases: { release: number, python: number }, ...parts: any[]) => Partial<Shown>>} */
const SHAPES = {
  written: (_, __, str, repr) => ({ texts: [str.value, repr.value], hash: () => hashOf(repr) }),
  call: (name, _, { items }) => ({ texts: [`${name}(${listed(items)})`] }),
  integer: (_, __, { items }) => ({
    value: items.reduceRight((/** @type {bigint} */ high, /** @type {Shown} */ { value }) => (high << 32n) + value, 0n),
  }),
  dtype(_, __, parts) {
    const [text, spelling] = dtypeTexts(parts);
    return { texts: [text, `dtype(${spelling})`], hash: () => hashOf(parts) };
  },
  // Its parts are positional up to those that have names.
  keywords(name, _, { items: names }, { items }, { value: isTuple } = {}) {
    const parts = items.map((/** @type {Shown} */ item, /** @type {number} */ at) => {
      const keyword = names[at - items.length + names.length];
      return (keyword ? `${keyword.value}=` : "") + reprOf(item);
    });
    return { texts: [`${name}(${parts.join(", ")})`], items, isTuple };
  },
  range(_, __, start, stop, step, { value: length }) {
    const hashed = [length, length > 0 ? start.value : undefined, length > 1 ? step.value : undefined];
    const texts = [`range(${listed(step.value === 1n ? [start, stop] : [start, stop, step])})`];
    return { texts, hash: () => tupleHash(hashed.map(numberHash)) };
  },
  set(name, _, { items }) {
    const inner = items.length > 0 ? `{${listed(inSetOrder(items, hashOf))}}` : "";
    return {
      texts: [name === "set" && inner ? inner : `${name}(${inner})`],
      hash: () => frozenSetHash(items.map(hashOf)),
    };
  },
  member(name, _, key, content, { value: isInteger }) {
    const texts = [isInteger ? strOf(content) : `${name}.${key.value}`, `<${name}.${key.value}: ${reprOf(content)}>`];
    return isInteger ? { texts, value: content.value } : { texts, formatsAsText: true, hash: () => hashOf(key) };
  },
  moment: (name, _, { value: count }) => ({
    texts: momentTexts(count, name.endsWith(".datetime")),
    format: (text, python) => strftime(count, text, python),
    hash: () => momentHash(count, name.endsWith(".datetime")),
  }),
  span(_, __, days, rest) {
    const count = days.value * MICROSECONDS_IN_DAY + rest.value;
    return { texts: spanTexts(count), hash: () => spanHash(count), count };
  },
  time(name, { release }, { value }, { value: base }, { value: multiple }) {
    const time = { isDate: name.endsWith("datetime64"), count: value === -(2n ** 63n) ? null : value, base, multiple };
    const texts = [numpyTimeStr(time), numpyTimeRepr(time, release)];
    return { texts, formatsAsText: true, hash: () => numpyTimeHash(time), count: time.count };
  },
  bytearray(_, { python }, bytes) {
    // Before 3.15 it escapes a single quote even between double ones.
    const text = strOf(bytes).replace(/^b".*/, (whole) => (python < 15 ? whole.replaceAll("'", "\\'") : whole));
    return { value: bytes.value, points: bytes.points, texts: [`bytearray(${text})`] };
  },
  record(_, __, dtype, { items }) {
    const plain = items.map((/** @type {Shown} */ item) =>
      item.count === undefined ? elementText(item) : `'${strOf(item)}'`,
    );
    const text = `(${plain.join(", ")}${items.length === 1 ? "," : ""})`;
    return { texts: [text, `np.void(${text}, dtype=${dtypeTexts(dtype)[0]})`] };
  },
  // Of any dtype but a native number. It has a list of the printed elements for each field, or just one.
  array: (_, { release }, dtype, shape, columns) => ({
    dtype: `${dtypeTexts(dtype)[0]}`,
    release,
    shape: shape.items.map((/** @type {Shown} */ length) => Number(length.value)),
    columns: columns.items.map((/** @type {Shown} */ column) => column.items),
  }),
};

/** NumPy's scalar as its own text within an array or a record. */
export const elementText = (/** @type {Shown} */ item) =>
  typeof item.value === "string" ? reprOf({ ...item, name: item.name.slice(6, -1) }) : strOf(item);

/** @param {Shown[]} parts @param {number} release @param {number} python */
export function objectOf([shape, name, ...parts], release, python) {
  const make = SHAPES[shape?.value];
  if (!make) throw new Error(`the module writes a ${name?.value}, which this loader cannot; export both again`);
  return shownAs(name?.value, make(name?.value, { release, python }, ...parts));
}
