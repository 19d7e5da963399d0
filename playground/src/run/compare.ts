import { elementAt, isNumeric, sizeOf } from "../results/arrays";
import type { ArrayValue, Outcome, Value } from "../server/api";

function isSameBytes(a: ArrayBuffer, b: ArrayBuffer): boolean {
  const other = new Uint8Array(b);
  return a.byteLength === b.byteLength && new Uint8Array(a).every((byte, at) => byte === other[at]);
}

/** Equal bits, except that any NaN equals any other: Wasm leaves their bits to the engine. */
function isSameArray(a: ArrayValue, b: ArrayValue): boolean {
  if (a.dtype !== b.dtype || `${a.shape}` !== `${b.shape}`) return false;
  if (!isNumeric(a)) return isSameBytes(a.data, b.data);
  const [first, second] = [elementAt(a), elementAt(b)];
  for (let position = sizeOf(a.shape) - 1; position >= 0; position--) {
    const [x, y] = [first(position), second(position)];
    const isComplex = typeof x === "object" && typeof y === "object";
    if (!(isComplex ? Object.is(x.re, y.re) && Object.is(x.im, y.im) : Object.is(x, y))) return false;
  }
  return true;
}

export function isSame(a: Value, b: Value | undefined): boolean {
  if (a.kind === "array") return b?.kind === "array" && isSameArray(a, b);
  if (a.kind === "bytes") return b?.kind === "bytes" && isSameBytes(a.data, b.data);
  if (a.kind === "text") return b?.kind === "text" && a.text === b.text;
  return b?.kind === "group" && a.length === b.length && a.items.every((item, at) => isSame(item, b.items[at]));
}

export function isSameOutcome(a: Outcome, b: Outcome): boolean {
  const isChangedAlike = a.changed.every(({ value }, at) => isSame(value, b.changed[at]?.value));
  return isSame(a.result, b.result) && a.changed.length === b.changed.length && isChangedAlike;
}
