// The types that a module describes, and the JavaScript values that stand for them. `engine/src/descriptions.rs` writes them.

/**
 * @typedef {Uint8Array | Int8Array | Uint16Array | Int16Array | Uint32Array | Int32Array | BigUint64Array
 *   | BigInt64Array | Float32Array | Float64Array} Elements
 * @typedef {{ dtype: string, shape: number[], data: Elements, order?: "C" | "F" }} ArrayResult
 * @typedef {{ kind: "scalar", dtype: string, python: boolean }} ScalarType
 * @typedef {{ kind: "array", dtype: string, itemsize: number, rank: number, order: "C" | "F" | null,
 *   writable: boolean }} ArrayType
 * @typedef {{ kind: "list" | "bytearray", item: Type, length_at?: number, items_at?: number, head_at?: number }} ListType
 * @typedef {Record<"count" | "used" | "capacity" | "shift" | "slots" | "entries", number>} TableOffsets
 * @typedef {{ kind: "dict" | "set", item: Type, at: TableOffsets }} TableType
 * @typedef {{ name: string, type: Type }} Field
 * @typedef {{ kind: "object", fields: Field[], hashed: string[] }} ObjectType
 * @typedef {{ name?: string, class?: string } & (ScalarType | ArrayType | ListType | TableType | ObjectType
 *   | { kind: "tuple", items: Type[], names?: string[] } | { kind: "record", fields: Field[] }
 *   | { kind: "union", members: Type[], offsets: number[], words: number }
 *   | { kind: "optional", inner: Type } | { kind: "str" } | { kind: "bytes" }
 *   | { kind: "constant", value: string | number[] | null } | { kind: "known", integer?: string }
 *   | { kind: "opaque", words: number })} Type
 */

/** An exception that a kernel raised. Its `name` is the Python class, and `line` is in the kernel's source. */
export class KernelError extends Error {
  /** @param {string} name @param {string} message @param {number | null} line */
  constructor(name, message, line = null) {
    super(message);
    this.name = name;
    this.line = line;
  }
}

/** A value of a union, with the member that it turned out to have. */
export class Tagged {
  /** @param {Type} type @param {unknown} value */
  constructor(type, value) {
    this.type = type;
    this.value = value;
  }
}

/** Text that a string or a `Uint8Array` would change: NumPy's, or a str in which two surrogates would become one character. */
export class ExactText {
  /** @param {Uint32Array | Uint8Array} units @param {boolean} isNumpy */
  constructor(units, isNumpy) {
    this.units = units;
    this.isNumpy = isNumpy;
  }
}

/**
 * A Map or a Set has one key for all NaNs, and makes 0 of -0. So a key that it would take for an earlier one is tagged,
 * and with `keepsSign` so is -0.
 * @param {ListType | TableType} type @param {any[]} items @param {boolean | undefined} keepsSign
 */
export function withDistinctKeys({ kind, item }, items, keepsSign) {
  if (kind !== "dict" && kind !== "set") return items;
  const [type, seen] = [kind === "dict" ? /** @type {any} */ (item).items[0] : item, new Set()];
  const distinct = (/** @type {unknown} */ key) =>
    seen.size === seen.add(key).size || (keepsSign && Object.is(key, -0)) ? new Tagged(type, key) : key;
  return items.map((row) => (kind === "dict" ? [distinct(row[0]), row[1]] : distinct(row)));
}

/** An instance of one of the text's classes, a member of an enum, or an object such as a `range`. */
export class Instance {
  /** @param {string} name Of its class. @param {Record<string, unknown>} fields */
  constructor(name, fields) {
    this.class = name;
    this.fields = fields;
  }
}

/** The typed array that holds a dtype. A complex number takes two items, and a float16 is its bits. */
export function elementsOf(/** @type {string} */ dtype) {
  const known = {
    uint8: Uint8Array,
    int8: Int8Array,
    int16: Int16Array,
    int32: Int32Array,
    int64: BigInt64Array,
    uint16: Uint16Array,
    uint32: Uint32Array,
    uint64: BigUint64Array,
    float16: Uint16Array,
    float32: Float32Array,
    float64: Float64Array,
    complex64: Float32Array,
    complex128: Float64Array,
    datetime64: BigInt64Array,
    timedelta64: BigInt64Array,
  };
  return known[/** @type {keyof typeof known} */ (dtype.split("[")[0])] ?? Uint8Array;
}

export const counted = (/** @type {number} */ count, /** @type {string} */ noun) =>
  `${count} ${noun}${count === 1 ? "" : "s"}`;

const scratch = new DataView(new ArrayBuffer(8));

/** @param {number} value @param {boolean} single */
function floatToWord(value, single) {
  if (single) scratch.setFloat32(0, value);
  else scratch.setFloat64(0, value);
  return single ? BigInt(scratch.getUint32(0)) : scratch.getBigInt64(0);
}

/** @param {bigint} word @param {boolean} single */
function wordToFloat(word, single) {
  scratch.setBigInt64(0, word);
  return single ? scratch.getFloat32(4) : scratch.getFloat64(0);
}

export const isSingle = (/** @type {string} */ dtype) => ["float16", "float32", "complex64"].includes(dtype);

/** @param {ScalarType} type @param {any} value @param {string} name @returns {bigint[]} */
export function encodeScalar({ dtype }, value, name) {
  if (dtype === "bool" && typeof value === "boolean") return [BigInt(value)];
  if (dtype.startsWith("float") && typeof value === "number") return [floatToWord(value, isSingle(dtype))];
  if (dtype.startsWith("complex") && typeof value?.re === "number" && typeof value.im === "number") {
    return [value.re, value.im].map((part) => floatToWord(part, isSingle(dtype)));
  }
  if (dtype.includes("int") && (typeof value === "bigint" || Number.isSafeInteger(value))) {
    const wrap = dtype.startsWith("u") ? BigInt.asUintN : BigInt.asIntN;
    if (wrap(Number(dtype.replace(/\D+/, "")), BigInt(value)) === BigInt(value)) return [BigInt(value)];
    throw new RangeError(`${name}: ${value} does not fit in ${dtype}`);
  }
  throw new TypeError(`${name} must be ${dtype}${dtype.startsWith("complex") ? ", as { re, im }" : ""}`);
}

/** @param {ScalarType} type @param {() => bigint} next */
export function decodeScalar({ dtype }, next) {
  const word = next();
  if (dtype === "bool") return word !== 0n;
  if (dtype === "int64") return word;
  if (dtype.includes("int")) return dtype === "uint64" ? BigInt.asUintN(64, word) : Number(word);
  const real = wordToFloat(word, isSingle(dtype));
  return dtype.startsWith("float") ? real : { re: real, im: wordToFloat(next(), isSingle(dtype)) };
}

/** @param {Type} type @returns {number} */
export function wordCount(type) {
  if (type.kind === "scalar") return type.dtype.startsWith("complex") ? 2 : 1;
  if (type.kind === "array") return 3 + 2 * type.rank;
  if (type.kind === "tuple") return type.items.reduce((sum, item) => sum + wordCount(item), 0);
  if (type.kind === "object") return type.fields.reduce((sum, field) => sum + wordCount(field.type), 0);
  if (type.kind === "optional") return 1 + wordCount(type.inner);
  if ("words" in type) return type.words;
  return { str: 4, bytes: 4, constant: 0, known: 0 }[/** @type {string} */ (type.kind)] ?? 1;
}

/** @param {Iterable<bigint>} words */
export function reader(words) {
  const rest = words[Symbol.iterator]();
  return () => /** @type {bigint} */ (rest.next().value);
}

/** Those of an object, wherever they lie. @param {ObjectType} type @returns {Field[]} */
export const attributesOf = (type) =>
  type.fields
    .flatMap((field) => (field.type.kind === "record" ? field.type.fields : [field]))
    .filter(({ name }) => !name.startsWith("."));

/** @type {Type} */
export const NONE = { kind: "constant", value: null, name: "None" };

/** How well a value that has no tag suits a member of a union: from 0, for not at all, to 2. @param {Type} type @param {any} value */
function fitness(type, value) {
  const is = (/** @type {unknown} */ holds, isBest = true) => (holds ? 1 + Number(isBest) : 0);
  switch (type.kind) {
    case "scalar":
      if (type.dtype === "bool") return is(typeof value === "boolean");
      if (type.dtype.startsWith("complex")) return is(value?.im !== undefined);
      if (type.dtype.startsWith("float")) return is(typeof value === "number");
      return is(typeof value === "bigint" || Number.isSafeInteger(value), typeof value === "bigint");
    case "array": {
      const holdsElements = (value?.data ?? value) instanceof elementsOf(type.dtype);
      return is(holdsElements && (value.shape?.length ?? 1) === type.rank, value?.dtype === type.dtype);
    }
    case "tuple":
      return is(Array.isArray(value) && value.length === type.items.length, Object.isFrozen(value));
    case "list":
      return is(Array.isArray(value), !Object.isFrozen(value));
    case "dict":
    case "set":
      return is(value instanceof (type.kind === "dict" ? Map : Set));
    case "object":
      return is(value?.class === type.class);
    case "str":
    case "bytes":
      return is(type.kind === "str" ? typeof value === "string" : value instanceof Uint8Array);
    default:
      return is(type.kind === "constant" && `${value}` === `${type.value}`);
  }
}

/** @param {any} one @param {any} other */
const areAlike = (one, other) =>
  ["kind", "class", "dtype", "rank", "python"].every((key) => one[key] === other[key]) &&
  one.items?.length === other.items?.length;

/** The position of the member that holds a value, or -1. @param {Type[]} members @param {Type | undefined} own @param {unknown} value */
export function memberFor(members, own, value) {
  const tests = /** @type {((member: Type) => unknown)[]} */ ([
    (member) => own?.name !== undefined && member.name === own.name && member.kind === own.kind,
    (member) => own && areAlike(member, own),
    (member) => fitness(member, value) === 2,
    (member) => fitness(member, value) === 1,
  ]);
  for (const test of tests) {
    const position = members.findIndex(test);
    if (position >= 0) return position;
  }
  return -1;
}

/** A value without its tag, and its own type, which is no union unless it suits no member. @param {Type} type @param {any} value @returns {[Type, any]} */
export function resolved(type, value) {
  if (value instanceof Tagged) return resolved(value.type, value.value);
  if (type.kind === "optional") return value === null ? [NONE, null] : [type.inner, value];
  return [type.kind === "union" ? (type.members[memberFor(type.members, undefined, value)] ?? type) : type, value];
}
