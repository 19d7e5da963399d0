// From the loader's JavaScript values to the form in which the page shows them.

import { type ArrayResult, elementsOf, Instance, resolved, Tagged, type Type } from "#loader/values.mjs";
import type { Value } from "../answers";
import { isNumeric } from "../results/arrays";

/** As many items of a list, and of all nested ones, as the server sends. */
const [MAX_ITEMS, MAX_VALUES] = [200, 5000];

/** `structuredClone` would lose the classes. */
export function copyOf(value: unknown, copies = new Map<unknown, unknown>()): unknown {
  if (typeof value !== "object" || value === null) return value;
  const inner = (part: unknown) => copyOf(part, copies);
  function copy(original: object) {
    if (original instanceof Tagged) return new Tagged(original.type, inner(original.value));
    if (original instanceof Map) return new Map(Array.from(original, ([key, item]) => [inner(key), inner(item)]));
    if (original instanceof Set) return new Set(Array.from(original, inner));
    if (Array.isArray(original)) return original.map(inner);
    if (ArrayBuffer.isView(original)) return (original as Uint8Array).slice();
    const entries = Object.entries(original).map(([name, field]) => [name, inner(field)]);
    return Object.assign(Object.create(Object.getPrototypeOf(original)), Object.fromEntries(entries));
  }
  if (!copies.has(value)) copies.set(value, copy(value));
  return copies.get(value);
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

/** Python's text for a value that the page has no view of, if the engine can give it. */
export type Spell = (type: Type, value: unknown) => Promise<string | undefined>;

export function shown(whole: Type, wholeValue: unknown, spell: Spell): Promise<Value> {
  let allowance = MAX_VALUES;
  async function group(label: string, all: unknown[], typeAt: (at: number) => Type, isRow = false): Promise<Value> {
    const some = isRow ? all : all.slice(0, Math.min(MAX_ITEMS, allowance));
    allowance -= isRow ? 0 : some.length;
    const items = [];
    for (const [at, item] of some.entries()) items.push(await show(typeAt(at), item, label === "dict"));
    return { kind: "group", label, items, length: all.length };
  }
  async function show(declared: Type, given: unknown, isRow = false): Promise<Value> {
    const [type, value] = resolved(declared, given);
    if (value === null) return { kind: "text", label: "None", text: "None" };
    if (type.kind === "known") return { kind: "text", label: type.integer ? "int" : "constant", text: `${value}` };
    if (typeof value === "string") return { kind: "text", label: "str", text: value };
    if (value instanceof Uint8Array) return { kind: "bytes", label: "bytes", data: value.slice().buffer };
    if (type.kind === "scalar") return scalar(type, value);
    if (type.kind === "tuple") return group(type.class ?? "tuple", value, (at) => type.items[at] ?? type, isRow);
    if ("item" in type) return group(type.class?.endsWith(".tuple") ? "tuple" : type.kind, [...value], () => type.item);
    if (value instanceof Instance) {
      const label = value.class.replace(/.*\./, "");
      return { kind: "text", label, text: (await spell(type, value)) ?? outline(value) };
    }
    // An argument comes back in the order in which it was passed.
    const { dtype, shape, data, order = "C" } = inNativeOrder(value);
    const text = isNumeric({ dtype }) ? undefined : await spell(type, value);
    return { kind: "array", label: "array", dtype, shape, order, data: data.buffer as ArrayBuffer, text };
  }
  return show(whole, wholeValue);
}

/** An instance whose class does not say how to write it, with its public attributes. */
function outline(instance: Instance): string {
  const brief = (given: unknown): string => {
    const value = given instanceof Tagged ? given.value : given;
    if (typeof value === "boolean" || value === null) return value === null ? "None" : value ? "True" : "False";
    return typeof value === "object" ? "…" : typeof value === "string" ? JSON.stringify(value) : `${value}`;
  };
  const fields = Object.entries(instance.fields).flatMap(([name, value]) =>
    name[0] === "_" ? [] : `${name}=${brief(value)}`,
  );
  return `${instance.class.replace(/.*\./, "")}(${fields.join(", ") || "…"})`;
}
