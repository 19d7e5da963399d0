// Tells whether two of the loader's values have the same bits. host/python/kernbox/playground/bits.py must agree.

import { type ArrayResult, Instance, Tagged } from "#loader/values.mjs";
import { isNumeric } from "../results/arrays";
import { inNativeOrder } from "./values";

/** A copy of an array's bytes, in which every NaN has all its bits set. */
function elementBytes(array: ArrayResult): Uint8Array {
  const bytes = new Uint8Array(array.data.buffer, array.data.byteOffset, array.data.byteLength).slice();
  const { dtype, data } = inNativeOrder(array);
  if (!isNumeric({ dtype })) return bytes;
  const size = data.BYTES_PER_ELEMENT;
  for (let at = 0; at < data.length; at++) {
    const isNan = dtype === "float16" ? (Number(data[at]) & 0x7fff) > 0x7c00 : Number.isNaN(data[at]);
    if (isNan) bytes.fill(0xff, at * size, (at + 1) * size);
  }
  return bytes;
}

function compareBytes(one: Uint8Array, other: Uint8Array): number {
  const at = one.findIndex((byte, at) => byte !== other[at]);
  return at < 0 ? one.length - other.length : (one[at] ?? 0) - (other[at] ?? -1);
}

function bitsOf(...values: unknown[]): Uint8Array<ArrayBuffer> {
  let [bytes, length] = [new Uint8Array(256), 0];
  function append(part: Uint8Array) {
    if (length + part.length > bytes.length) {
      const earlier = bytes;
      bytes = new Uint8Array(2 * length + part.length);
      bytes.set(earlier.subarray(0, length));
    }
    bytes.set(part, length);
    length += part.length;
  }
  const [record, encoder] = [new Uint8Array(9), new TextEncoder()];
  const fields = new DataView(record.buffer);
  function marked(mark: string, number: number) {
    record[0] = mark.charCodeAt(0);
    if (Number.isNaN(number)) fields.setBigUint64(1, 0x7ff8n << 48n, true);
    else fields.setFloat64(1, number, true);
    append(record);
  }
  function add(value: unknown) {
    if (value instanceof Tagged) {
      add(value.value);
    } else if (typeof value === "bigint" && !Number.isSafeInteger(Number(value))) {
      append(encoder.encode(`i${value};`));
    } else if (typeof value === "string") {
      marked("s", value.length);
      append(new Uint8Array(new Uint16Array(value.length).map((_, at) => value.charCodeAt(at)).buffer));
    } else if (typeof value !== "object") {
      marked("n", Number(value));
    } else if (value === null) {
      append(encoder.encode("0"));
    } else if (value instanceof Uint8Array) {
      marked("b", value.length);
      append(value);
    } else if (Array.isArray(value)) {
      marked("[", value.length);
      for (const item of value) add(item);
    } else if (value instanceof Map) {
      add([...value]);
    } else if (value instanceof Instance) {
      add(Object.entries(value.fields));
    } else if (value instanceof Set) {
      marked("{", value.size);
      for (const item of Array.from(value, (one) => bitsOf(one)).sort(compareBytes)) append(item);
    } else if ("re" in value && "im" in value) {
      append(encoder.encode("c"));
      add([value.re, value.im]);
    } else {
      append(encoder.encode("a"));
      add((value as ArrayResult).shape);
      append(elementBytes(value as ArrayResult));
    }
  }
  for (const value of values) add(value);
  return bytes.subarray(0, length);
}

export function isSame(first: unknown, second: unknown): boolean {
  const [one, other] = [bitsOf(first), bitsOf(second)];
  return one.length === other.length && one.every((byte, at) => byte === other[at]);
}

/** Of a result and the arguments that changed. Browsers can make one only over HTTPS or on loopback. */
export async function digest(result: unknown, changed: [string, unknown][]): Promise<string | null> {
  if (!isSecureContext) return null;
  const hashed = new Uint8Array(await crypto.subtle.digest("SHA-256", bitsOf(result, changed)));
  return Array.from(hashed, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
