// The hash tables of dicts and sets, as the library's `containers/tables.py` and `containers/hashing.py` have them.

import { ExactText, resolved } from "./values.mjs";

/** @import { TableOffsets, Type } from "./values.mjs" */

const GOLDEN = 0x9e3779b97f4a7c15n;
const SLOT_BYTES = 4;

const unsigned = (/** @type {bigint} */ word) => BigInt.asUintN(64, word);
const rotated = (/** @type {bigint} */ word, /** @type {bigint} */ bits) =>
  unsigned((word << bits) | (word >> (64n - bits)));
const combined = (/** @type {bigint} */ code, /** @type {bigint} */ part) =>
  unsigned(rotated(unsigned(code * GOLDEN), 29n) + part);

/** Equal numbers have one code, whatever their types. @param {number | bigint | boolean} number */
function numberCode(number, isNarrow = false) {
  if (typeof number !== "number") return unsigned(BigInt(number));
  const real = isNarrow ? Math.fround(number) : number;
  if (real !== Math.trunc(real)) return /** @type {bigint} */ (new BigUint64Array(Float64Array.of(real).buffer)[0]);
  return real >= 2 ** 64 ? unsigned(-1n) : unsigned(BigInt(Math.max(real, -(2 ** 63))));
}

/** @param {Type} declared @param {unknown} given @param {(instance: object) => bigint} identityOf @returns {bigint} */
function codeOf(declared, given, identityOf) {
  const [type, value] = resolved(declared, given);
  const folded = (/** @type {bigint[]} */ codes) => codes.reduce(combined, 0n);
  if (typeof value === "string" || value instanceof Uint8Array || value instanceof ExactText) {
    const stored = value instanceof ExactText ? value.units : value;
    const units = typeof stored === "string" ? Array.from(stored, (one) => one.codePointAt(0) ?? 0) : [...stored];
    return rotated(
      units.reduce((code, unit) => unsigned((code ^ BigInt(unit)) * GOLDEN), 0n),
      32n,
    );
  }
  switch (type.kind) {
    case "scalar":
      if (!type.dtype.startsWith("complex")) return numberCode(value, /float(16|32)/.test(type.dtype));
      return combined(
        numberCode(value.im, type.dtype === "complex64"),
        numberCode(value.re, type.dtype === "complex64"),
      );
    case "tuple":
      return folded(type.items.map((item, at) => codeOf(item, value[at] ?? value[type.names?.[at] ?? at], identityOf)));
    case "set":
      return unsigned([...value].reduce((sum, item) => sum + keyHash(type.item, item, identityOf), 0n));
    case "object": {
      const fields = type.hashed.map((name) => type.fields.find((field) => field.name === name && name[0] !== "."));
      if (!fields.every((field) => field !== undefined)) return identityOf(value);
      return folded(fields.map(({ name, type }) => codeOf(type, (value.fields ?? value)[name], identityOf)));
    }
    default:
      return 0n;
  }
}

/** @param {Type} type @param {unknown} key @param {(instance: object) => bigint} identityOf */
export const keyHash = (type, key, identityOf) => unsigned(codeOf(type, key, identityOf) * GOLDEN) | 1n;

/** The sizes of the smallest table for so many rows of so many words. @param {TableOffsets} at @param {number} count @param {number} size */
export function tableSizes(at, count, size) {
  const capacity = count === 0 ? 0 : 2 ** Math.ceil(Math.log2(Math.max(count, 8)));
  const [slots, slotsAt] = [2 * Math.max(capacity, 1), at.entries + 8 * capacity * (1 + size)];
  return { capacity, slots, slotsAt, bytes: slotsAt + slots * SLOT_BYTES };
}

/** Adds the header and the slots to a table that has only its entries. @param {BigInt64Array} words @param {TableOffsets} at @param {number} count @param {number} size */
export function completeTable(words, at, count, size) {
  const { capacity, slots, slotsAt } = tableSizes(at, count, size);
  const shift = 64 - Math.log2(slots);
  const header = { count, used: count, capacity, shift, slots: slotsAt };
  for (const [name, word] of Object.entries(header))
    words[at[/** @type {keyof TableOffsets} */ (name)] / 8] = BigInt(word);
  const numbers = new Uint32Array(words.buffer, words.byteOffset + slotsAt, slots);
  for (let entry = 0; entry < count; entry++) {
    let slot = Number(unsigned(words[at.entries / 8 + entry * (1 + size)] ?? 0n) >> BigInt(shift));
    while (numbers[slot] !== 0) slot = (slot + 1) % slots;
    numbers[slot] = entry + 1;
  }
}

/** The words of each entry that has not been removed, without its hash. @param {BigInt64Array} words @param {TableOffsets} at @param {number} size */
export function tableRows(words, at, size) {
  const starts = Array.from({ length: Number(words[at.used / 8]) }, (_, entry) => at.entries / 8 + entry * (1 + size));
  return starts.filter((start) => words[start] !== 0n).map((start) => words.subarray(start + 1, start + 1 + size));
}
