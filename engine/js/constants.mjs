// Tells the engine the values of a text's constants. `engine/src/datum.rs` reads them.

import { attributesOf, encodeScalar, memberFor, resolved } from "../../host/python/kernbox/export/values.mjs";

/** @import { Type } from "../../host/python/kernbox/export/values.mjs" */

/**
 * The JSON for a value. `keep` is given the elements of each array, and numbers them.
 * @param {Type} declared @param {unknown} given @param {(bytes: Uint8Array) => number} keep @returns {unknown}
 */
export function stored(declared, given, keep) {
  const [type, value] = resolved(declared, given);
  if (declared.kind === "union") {
    return { member: memberFor(declared.members, type, value), value: stored(type, value, keep) };
  }
  switch (type.kind) {
    case "scalar":
      return encodeScalar(type, value, "a constant").map((word) => `${BigInt.asUintN(64, word)}`);
    case "array":
      return { shape: value.shape, order: value.order, piece: keep(new Uint8Array(value.data.buffer)) };
    case "tuple":
      return type.items.map((item, at) => stored(item, value[at], keep));
    case "list":
    case "dict":
    case "set":
      return Array.from(value, (item) => stored(type.item, item, keep));
    case "object": {
      const assigned = attributesOf(type).filter(({ name }) => name in value.fields);
      return Object.fromEntries(assigned.map(({ name, type }) => [name, stored(type, value.fields[name], keep)]));
    }
    case "bytes":
      return [...value];
    case "str":
      return value;
    default:
      return null;
  }
}
