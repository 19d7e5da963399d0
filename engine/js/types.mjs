// The types of JavaScript's values, as the engine is told them.

import { attributesOf, Instance, NONE, resolved, Tagged } from "../../host/python/kernbox/export/values.mjs";

/** @import { Type } from "../../host/python/kernbox/export/values.mjs" */

/** @param {string} dtype @returns {Type} */
const pythonNumber = (dtype) => ({ kind: "scalar", dtype, python: true });

/** @type {Record<string, Type>} */
const SIMPLE_TYPES = {
  boolean: pythonNumber("bool"),
  bigint: pythonNumber("int64"),
  number: pythonNumber("float64"),
  string: { kind: "str" },
};
const PYTHON_COMPLEX = pythonNumber("complex128");
/** As in a `Sandbox`. It also ends a list that holds itself. */
const MAX_NESTING = 32;

/**
 * A number is a float, a bigint an int, a frozen array a tuple and a bare `Uint8Array` is `bytes`. A `Tagged` has any type.
 * @param {any} value @returns {Type}
 */
export function typeOf(value, depth = 0) {
  const simple = value === null ? NONE : SIMPLE_TYPES[typeof value];
  if (simple) return simple;
  if (value instanceof Tagged) return value.type;
  if (depth === MAX_NESTING) throw new TypeError(`this value is nested more than ${MAX_NESTING} deep`);
  const inner = (/** @type {unknown} */ part) => typeOf(part, depth + 1);
  /** The engine works out the union's words. @param {Iterable<unknown>} items @returns {any} */
  const anyOf = (items) => {
    const distinct = new Map([...new Set(Array.from(items, inner))].map((type) => [JSON.stringify(type), type]));
    return { kind: "union", members: [...distinct.values()] };
  };
  if (Array.isArray(value)) {
    return Object.isFrozen(value) ? { kind: "tuple", items: value.map(inner) } : { kind: "list", item: anyOf(value) };
  }
  if (value instanceof Set) return /** @type {Type} */ ({ kind: "set", item: anyOf(value) });
  if (value instanceof Map) {
    return /** @type {Type} */ ({
      kind: "dict",
      item: { kind: "tuple", items: [anyOf(value.keys()), anyOf(value.values())] },
    });
  }
  if (value instanceof Uint8Array) return { kind: "bytes" };
  if (typeof value?.re === "number") return PYTHON_COMPLEX;
  const data = value?.data ?? value;
  if (!ArrayBuffer.isView(data) || !("BYTES_PER_ELEMENT" in data)) {
    const what = value instanceof Instance ? "an instance without its type" : `this ${typeof value}`;
    throw new TypeError(`a kernel cannot be passed ${what}`);
  }
  const dtype = value.dtype ?? data.constructor.name.replace(/^Big|(Clamped)?Array$/g, "").toLowerCase();
  const [rank, order] = [value.shape?.length ?? 1, value.strides ? null : (value.order ?? "C")];
  return {
    kind: "array",
    dtype,
    itemsize: Number(data.BYTES_PER_ELEMENT),
    rank,
    order,
    writable: value.writable ?? true,
  };
}

/** @param {Type} type @returns {Type} */
function withWritableArrays(type) {
  return JSON.parse(JSON.stringify(type), (key, value) => key === "writable" || value);
}

/**
 * The type that one kernel's result has as an argument of another, given the type that it was returned as.
 * @param {Type} declared @param {unknown} given @returns {Type}
 */
export function typeAsArgument(declared, given) {
  const [type, value] = resolved(declared, given);
  if (type.kind === "array") return { ...type, order: value.order ?? "C", writable: true };
  if (type.kind === "constant" && value !== null) return typeOf(value);
  if (type.kind === "tuple") return { ...type, items: type.items.map((item, at) => typeAsArgument(item, value[at])) };
  if (type.kind === "list" && type.class?.endsWith(".tuple")) {
    return { kind: "tuple", items: value.map((/** @type {unknown} */ item) => typeAsArgument(type.item, item)) };
  }
  if (type.kind !== "object") return withWritableArrays(type);
  const assigned = attributesOf(type).filter(({ name }) => name in value.fields);
  // The label of an enum's member is a part of its type.
  const isMember = type.hashed.join() === "value";
  const fields = assigned.map(({ name, type }) => ({
    name,
    type: isMember ? type : typeAsArgument(type, value.fields[name]),
  }));
  return { ...type, fields };
}
