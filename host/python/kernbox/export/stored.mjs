// The values of a text's constants, which a module holds as JSON. `engine/src/datum.rs` writes them.

import { attributesOf, decodeScalar, elementsOf, Instance, reader, Tagged, withDistinctKeys } from "./values.mjs";

/** @import { Type } from "./values.mjs" */

/** The elements of its arrays are in `stored`. @param {Type} type @param {any} value @param {ArrayBuffer} stored @returns {unknown} */
export function revive(type, value, stored) {
  const bytes = () => stored.slice(value.start, value.end);
  switch (type.kind) {
    case "tuple":
      return type.items.map((item, at) => revive(item, value[at], stored));
    case "array":
      return { ...value, data: new (elementsOf(type.dtype))(bytes()) };
    case "scalar": {
      const words = Array.isArray(value) ? BigInt64Array.from(value, BigInt) : new BigInt64Array(bytes());
      return decodeScalar(type, reader(words));
    }
    case "bytes":
      return Array.isArray(value) ? Uint8Array.from(value) : new Uint8Array(bytes());
    case "optional":
      return value === null ? null : revive(type.inner, value, stored);
    case "union": {
      const member = /** @type {Type} */ (type.members[value.member]);
      return new Tagged(member, revive(member, value.value, stored));
    }
    case "list":
    case "dict":
    case "set": {
      const rows = value.map((/** @type {unknown} */ item) => revive(type.item, item, stored));
      const items = withDistinctKeys(type, rows, true);
      return type.kind === "dict" ? new Map(items) : type.kind === "set" ? new Set(items) : items;
    }
    case "object": {
      const fields = attributesOf(type).map(({ name, type }) => [name, revive(type, value[name], stored)]);
      return new Instance(type.class ?? "", Object.fromEntries(fields));
    }
    case "constant":
      return type.value;
    default:
      return value;
  }
}
