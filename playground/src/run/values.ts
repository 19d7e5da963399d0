// Between the loader's JavaScript values and the form in which the page shows them.

import { type ArrayResult, elementsOf, Tagged, type Type } from "#loader";
import { elementAt, isNumeric } from "../results/arrays";
import type { Value } from "../server/api";

/** As many items of a list as the server sends. */
const MAX_ITEMS = 200;

export function toLoader(value: Value): unknown {
  if (value.kind === "group") return value.items.map(toLoader);
  if (value.kind === "bytes") return new Uint8Array(value.data);
  if (value.kind === "text") return value.label === "str" ? value.text : null;
  if (value.label !== "array") return elementAt(value)(0);
  return { ...value, data: new (elementsOf(value.dtype))(value.data) };
}

/** The loader has big-endian numbers as their bytes, with a dtype such as `>float64`. */
export function inNativeOrder(array: ArrayResult): ArrayResult {
  const dtype = array.dtype.slice(1);
  if (!array.dtype.startsWith(">") || !isNumeric({ dtype })) return array;
  const [elements, swapped] = [elementsOf(dtype), array.data as Uint8Array];
  const bytes = swapped.map((_, at) => swapped[at ^ (elements.BYTES_PER_ELEMENT - 1)] ?? 0);
  return { ...array, dtype, data: new elements(bytes.buffer) };
}

function scalar(type: Type & { kind: "scalar" }, value: unknown): Value {
  const dtype = type.dtype === "float16" ? "float32" : type.dtype;
  const parts = typeof value === "object" && value !== null ? Object.values(value) : [value];
  const { buffer } = new (elementsOf(dtype) as Float64ArrayConstructor)(parts);
  const label = type.python ? type.dtype.replace(/^u|\d+/g, "") : type.dtype;
  return { kind: "array", label, dtype, shape: [], order: "C", data: buffer };
}

export function fromLoader(type: Type, value: unknown): Value {
  const group = (label: string, items: unknown[], typeAt: (at: number) => Type | undefined): Value => {
    const shown = items.slice(0, MAX_ITEMS).map((item, at) => fromLoader(typeAt(at) ?? type, item));
    return { kind: "group", label, items: shown, length: items.length };
  };
  if (value instanceof Tagged) return fromLoader(value.type, value.value);
  if (value === null) return { kind: "text", label: "None", text: "None" };
  if (typeof value === "string") return { kind: "text", label: "str", text: value };
  if (value instanceof Uint8Array) return { kind: "bytes", label: "bytes", data: value.slice().buffer };
  if (type.kind === "optional") return fromLoader(type.inner, value);
  if (type.kind === "scalar") return scalar(type, value);
  if (type.kind === "tuple") return group("tuple", value as unknown[], (at) => type.items[at]);
  if ("item" in type) return group(type.kind, [...(value as Iterable<unknown>)], () => type.item);
  // An argument comes back in the order in which it was passed.
  const { order = "C" } = value as { order?: "C" | "F" };
  const { dtype, shape, data } = inNativeOrder(value as ArrayResult);
  return { kind: "array", label: "array", dtype, shape, order, data: data.buffer as ArrayBuffer };
}
