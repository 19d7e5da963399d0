// Runs a module from `kernbox compile --emit wasm` in a browser or in Node. It needs nothing else.
//
//     const kernel = await load(bytes);
//     const result = kernel(new Float64Array([1, 2, 3]), 0.5);
//
// The module describes its own parameters, result and exceptions in a custom section.

import { formatTemplate, shownAs, strOf } from "./formatting.mjs";
import { PythonError } from "./numerals.mjs";
import { ROUTINES } from "./routines.mjs";

/**
 * @typedef {Uint8Array | Int8Array | Uint16Array | Int16Array | Uint32Array | Int32Array | BigUint64Array
 *   | BigInt64Array | Float32Array | Float64Array} Elements
 * @typedef {{ dtype: string, shape: number[], data: Elements }} ArrayResult
 * @typedef {{ kind: "scalar", dtype: string, python: boolean }} ScalarType
 * @typedef {{ kind: "array", dtype: string, itemsize: number, rank: number, order: "C" | "F" | null,
 *   writable: boolean }} ArrayType
 * @typedef {ScalarType | ArrayType | { kind: "tuple", items: Type[] }
 *   | { kind: "list" | "dict" | "set", item: Type, length_at?: number, items_at?: number }
 *   | { kind: "union", members: Type[], offsets: number[], words: number }
 *   | { kind: "optional", inner: Type } | { kind: "str" } | { kind: "bytes" }
 *   | { kind: "constant", value: string | number[] | null } | { kind: "opaque", name: string, words: number }} Type
 * @typedef {{ class: string, template: string | null, details: Type[], line: number | null }} ErrorSite
 * @typedef {{ format: number, name: string, parameters: { name: string, type: Type }[], result: Type,
 *   inputs: { type: Type, value: any, entropy?: number }[], slots: (number | "constants" | null)[], errors: ErrorSite[],
 *   fused: [number, number][], routines?: Record<number, string>, python?: number,
 *   obstacles: { message: string, line: number | null }[] }} Manifest
 * @typedef {((...values: unknown[]) => unknown) & { manifest: Manifest }} Kernel
 */

/** The second has unions, dicts, sets, routines and random streams. */
const FORMATS = [1, 2];
const PAGE = 65536;
const ALIGNMENT = 64;
const CONSTANTS = 1;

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

/** One call's buffers, counted by reference, in the module's memory. */
class Heap {
  /** @type {{ address: number, length: number, capacity: number, references: number, children: Map<number, number> | null }[]} */
  buffers = [];
  /** Dead handles, by the capacity of the block that each still holds. @type {Map<number, number[]>} */
  dead = new Map();
  /** The handle that each slot is bound to. @type {number[]} */
  bound = [];
  /** By owner, the shadow of each buffer, to which it holds a reference. @type {Map<number, Map<number, number>>} */
  shadows = new Map();
  top = ALIGNMENT;

  /** @param {WebAssembly.Exports} exports @param {number} limit */
  constructor(exports, limit) {
    this.exports = exports;
    this.memory = /** @type {WebAssembly.Memory} */ (exports.heap);
    this.limit = limit;
  }

  get(/** @type {number} */ handle) {
    const buffer = this.buffers[handle];
    if (!buffer) throw new Error(`the module names a buffer, ${handle}, that does not exist`);
    return buffer;
  }

  bytes(/** @type {number} */ handle) {
    const { address, length } = this.get(handle);
    return new Uint8Array(this.memory.buffer, address, length);
  }

  /** A buffer with no references lasts for the whole call. */
  allocate(/** @type {number} */ length, references = 1) {
    // Eight sizes to each doubling, so that a freed block is likely to fit again.
    const step = Math.max(ALIGNMENT, 2 ** (Math.floor(Math.log2(length + 1)) - 3));
    const capacity = Math.ceil(length / step) * step;
    const reused = this.dead.get(capacity)?.pop();
    if (reused !== undefined) {
      Object.assign(this.get(reused), { length, references });
      return reused;
    }
    const address = this.top;
    if (address + capacity > this.limit) {
      throw new KernelError("MemoryError", `${length} more bytes would pass the memory limit of ${this.limit} bytes`);
    }
    const missing = address + capacity - this.memory.buffer.byteLength;
    try {
      if (missing > 0) this.memory.grow(Math.ceil(missing / PAGE));
    } catch {
      throw new KernelError("MemoryError", `unable to allocate ${length} bytes`);
    }
    this.top += capacity;
    return this.buffers.push({ address, length, capacity, references, children: null }) - 1;
  }

  place(/** @type {Uint8Array} */ bytes) {
    const handle = this.allocate(bytes.length, 0);
    this.bytes(handle).set(bytes);
    return handle;
  }

  resize(/** @type {number} */ handle, /** @type {number} */ length) {
    const buffer = this.get(handle);
    const kept = buffer.length;
    if (length > buffer.capacity) {
      const spare = this.allocate(length);
      this.bytes(spare).set(this.bytes(handle));
      const { address, capacity } = this.get(spare);
      Object.assign(this.get(spare), { address: buffer.address, capacity: buffer.capacity });
      Object.assign(buffer, { address, capacity });
      this.release(spare);
      for (const [slot, bound] of this.bound.entries()) if (bound === handle) this.bind(slot, handle);
    }
    buffer.length = length;
    this.bytes(handle).fill(0, kept);
  }

  retain(/** @type {number} */ handle) {
    const buffer = this.get(handle);
    if (buffer.references > 0) buffer.references += 1;
  }

  release(/** @type {number} */ first) {
    const dropped = [/** @type {[number, number]} */ ([first, 1])];
    for (const [handle, count] of dropped) {
      const buffer = this.get(handle);
      if (buffer.references === 0) continue;
      buffer.references -= count;
      if (buffer.references > 0) continue;
      for (const child of buffer.children ?? []) dropped.push(child);
      buffer.children = null;
      for (const [owner, table] of this.shadows) {
        const ended = owner === handle ? [...table.values()] : [table.get(handle)];
        for (const shadow of ended) if (shadow !== undefined) dropped.push([shadow, 1]);
        table.delete(handle);
      }
      this.shadows.delete(handle);
      if (!this.dead.get(buffer.capacity)?.push(handle)) this.dead.set(buffer.capacity, [handle]);
    }
  }

  /** Changes how many references a container holds to one of its items. */
  hold(/** @type {number} */ parent, /** @type {number} */ child, /** @type {1 | -1} */ change) {
    if (this.get(child).references === 0) return;
    const buffer = this.get(parent);
    buffer.children ??= new Map();
    const count = (buffer.children.get(child) ?? 0) + change;
    if (count > 0) buffer.children.set(child, count);
    else buffer.children.delete(child);
    if (change > 0) this.retain(child);
    else this.release(child);
  }

  duplicate(/** @type {number} */ handle) {
    const copy = this.allocate(this.get(handle).length);
    this.bytes(copy).set(this.bytes(handle));
    return copy;
  }

  /** A new reference to the buffer that has the derivatives of `like`, and from now on of `handle` too. */
  shadow(/** @type {number} */ owner, /** @type {number} */ handle, /** @type {number} */ like) {
    const table = this.shadows.get(owner) ?? new Map();
    this.shadows.set(owner, table);
    if (!table.has(like)) {
      table.set(like, this.allocate(this.get(like).length));
      this.bytes(table.get(like)).fill(0);
    }
    const [shadow, replaced] = [table.get(like), table.get(handle)];
    table.set(handle, shadow);
    this.get(shadow).references += 2;
    if (replaced !== undefined) this.release(replaced);
    return shadow;
  }

  bind(/** @type {number} */ slot, /** @type {number} */ handle) {
    this.bound[slot] = handle;
    /** @type {WebAssembly.Global} */ (this.exports[`base${slot}`]).value = this.get(handle).address;
  }
}

const counted = (/** @type {number} */ count, /** @type {string} */ noun) =>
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

const isSingle = (/** @type {string} */ dtype) => ["float16", "float32", "complex64"].includes(dtype);

/** @param {ScalarType} type @param {any} value @param {string} name @returns {bigint[]} */
function encodeScalar({ dtype }, value, name) {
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

/** @typedef {{ bytes: Uint8Array, writable: boolean, word: number }} Loan */

/**
 * Appends a value's words. The first two of an array or a text are left for `lend` to fill.
 * @param {Type} type @param {any} value @param {string} name @param {bigint[]} words @param {Loan[]} loans
 */
function encode(type, value, name, words, loans) {
  if (type.kind === "scalar") {
    words.push(...encodeScalar(type, value, name));
  } else if (type.kind === "tuple") {
    if (value?.length !== type.items.length)
      throw new TypeError(`${name} must have ${counted(type.items.length, "item")}`);
    for (const [at, item] of type.items.entries()) encode(item, value[at], `${name}[${at}]`, words, loans);
  } else if (type.kind === "array") {
    const data = value?.data ?? value;
    const elements = elementsOf(type.dtype);
    if (!(data instanceof elements || (elements === Uint8Array && data instanceof Uint8ClampedArray))) {
      throw new TypeError(`${name} must hold its ${type.dtype} elements in a ${elements.name}`);
    }
    /** @type {number[]} */
    const shape = value.shape ?? [data.byteLength / type.itemsize];
    if (shape.length !== type.rank)
      throw new TypeError(`${name} must be { data, shape } with ${counted(type.rank, "dimension")}`);
    const isShape = shape.every((size) => Number.isSafeInteger(size) && size >= 0);
    if (!isShape || shape.reduce((a, b) => a * b, type.itemsize) !== data.byteLength) {
      throw new RangeError(
        `${name} has ${counted(data.byteLength / type.itemsize, "element")}, but its shape is [${shape}]`,
      );
    }
    const order = value.order ?? "C";
    if (type.rank > 1 && order !== (type.order ?? order))
      throw new TypeError(`${name} must have order "${type.order}"`);
    const faster = (/** @type {number} */ axis) => (order === "F" ? shape.slice(0, axis) : shape.slice(axis + 1));
    const strides = shape.map((_, axis) => faster(axis).reduce((a, b) => a * b, type.itemsize));
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    loans.push({ bytes, writable: type.writable, word: words.length });
    words.push(...[0, 0, ...shape, ...strides, Number(type.writable)].map(BigInt));
  } else if (type.kind === "str" || type.kind === "bytes") {
    const isText = type.kind === "str" ? typeof value === "string" : value instanceof Uint8Array;
    if (!isText) throw new TypeError(`${name} must be a ${type.kind === "str" ? "string" : "Uint8Array"}`);
    const units = type.kind === "str" ? Uint32Array.from([...value], (one) => one.codePointAt(0)) : value;
    loans.push({
      bytes: new Uint8Array(units.buffer, units.byteOffset, units.byteLength),
      writable: false,
      word: words.length,
    });
    words.push(0n, 0n, BigInt(units.length), 0n);
  } else if (type.kind === "optional") {
    words.push(BigInt(value !== null));
    if (value === null) words.push(...Array(wordCount(type.inner)).fill(0n));
    else encode(type.inner, value, name, words, loans);
  } else if (type.kind === "constant" && `${value}` !== `${type.value}`) {
    throw new TypeError(`${name} was compiled as ${JSON.stringify(type.value)}, and cannot be anything else`);
  }
}

/**
 * Copies the arrays in. Those that overlap share one buffer, so that they still overlap.
 * @param {Loan[]} loans @param {bigint[]} words @param {Heap} heap
 */
function lend(loans, words, heap) {
  /** @type {{ source: ArrayBufferLike, start: number, end: number, members: Loan[] }[]} */
  const groups = [];
  for (const loan of [...loans].sort((a, b) => a.bytes.byteOffset - b.bytes.byteOffset)) {
    const { buffer: source, byteOffset: start, length } = loan.bytes;
    const group = groups.find((known) => known.source === source && start < known.end);
    if (group) Object.assign(group, { end: Math.max(group.end, start + length), members: [...group.members, loan] });
    else groups.push({ source, start, end: start + length, members: [loan] });
  }
  for (const { source, start, end, members } of groups) {
    const handle = heap.place(new Uint8Array(source, start, end - start));
    for (const { bytes, word } of members) words.splice(word, 2, BigInt(handle), BigInt(bytes.byteOffset - start));
  }
}

/** @param {ScalarType} type @param {() => bigint} next */
function decodeScalar({ dtype }, next) {
  const word = next();
  if (dtype === "bool") return word !== 0n;
  if (dtype === "int64") return word;
  if (dtype.includes("int")) return dtype === "uint64" ? BigInt.asUintN(64, word) : Number(word);
  const real = wordToFloat(word, isSingle(dtype));
  return dtype.startsWith("float") ? real : { re: real, im: wordToFloat(next(), isSingle(dtype)) };
}

/** @param {ArrayType} type @param {() => bigint} next @param {Heap} heap @returns {ArrayResult} */
function decodeArray({ dtype, itemsize, rank }, next, heap) {
  const take = (/** @type {number} */ length) => Array.from({ length }, () => Number(next()));
  const [[handle = 0, offset = 0], shape, strides] = [take(2), take(rank), take(rank), next()];
  const source = heap.bytes(handle);
  const target = new Uint8Array(shape.reduce((a, b) => a * b, itemsize));
  let [outer, run, filled] = [rank, itemsize, 0];
  while (outer > 0 && strides[outer - 1] === run) run *= shape[--outer] ?? 1;
  const copy = (/** @type {number} */ axis, /** @type {number} */ from) => {
    if (axis === outer) {
      target.set(source.subarray(from, from + run), filled);
      filled += run;
    } else for (let index = 0; index < (shape[axis] ?? 0); index++) copy(axis + 1, from + index * (strides[axis] ?? 0));
  };
  if (target.length > 0) copy(0, offset);
  return { dtype, shape, data: new (elementsOf(dtype))(target.buffer) };
}

/** @param {Type} type @returns {number} */
function wordCount(type) {
  if (type.kind === "scalar") return type.dtype.startsWith("complex") ? 2 : 1;
  if (type.kind === "array") return 3 + 2 * type.rank;
  if (type.kind === "tuple") return type.items.reduce((sum, item) => sum + wordCount(item), 0);
  if (type.kind === "optional") return 1 + wordCount(type.inner);
  return "words" in type ? type.words : { str: 4, bytes: 4, list: 1, dict: 1, set: 1, constant: 0 }[type.kind];
}

/** @param {Iterable<bigint>} words */
function reader(words) {
  const rest = words[Symbol.iterator]();
  return () => /** @type {bigint} */ (rest.next().value);
}

/** @param {Type} type @param {() => bigint} next @param {Heap} heap @returns {unknown} */
function decode(type, next, heap, tagged = false) {
  switch (type.kind) {
    case "scalar":
      return decodeScalar(type, next);
    case "array":
      return decodeArray(type, next, heap);
    case "tuple":
      return type.items.map((item) => decode(item, next, heap, tagged));
    case "optional":
      if (next() !== 0n) return decode(type.inner, next, heap, tagged);
      Array.from({ length: wordCount(type.inner) }, next);
      return null;
    case "union": {
      const words = Array.from({ length: type.words }, next);
      const position = Number(words[0]);
      const member = type.members[position];
      if (!member) throw new Error(`the module names a member of a union, ${position}, that does not exist`);
      const value = decode(member, reader(words.slice(type.offsets[position])), heap, tagged);
      return tagged ? new Tagged(member, value) : value;
    }
    case "list":
    case "dict":
    case "set": {
      const bytes = heap.bytes(Number(next()));
      const words = new BigInt64Array(bytes.buffer, bytes.byteOffset, bytes.length / 8);
      // A module that does not give these offsets has the first ones.
      const length = Number(words[(type.length_at ?? 0) / 8]);
      const stored = reader(words.subarray((type.items_at ?? 16) / 8));
      const items = Array.from({ length }, () => /** @type {any} */ (decode(type.item, stored, heap, tagged)));
      return type.kind === "dict" ? new Map(items) : type.kind === "set" ? new Set(items) : items;
    }
    case "str":
    case "bytes": {
      const [handle, offset, length, _tag] = [Number(next()), Number(next()), Number(next()), next()];
      const units = heap.bytes(handle).slice(offset, offset + length * (type.kind === "str" ? 4 : 1));
      if (type.kind === "bytes") return units;
      return Array.from(new Uint32Array(units.buffer), (point) => String.fromCodePoint(point)).join("");
    }
    case "constant":
      return Array.isArray(type.value) ? Uint8Array.from(type.value) : type.value;
    case "opaque":
      Array.from({ length: type.words }, next);
      return type.name;
  }
}

/** A value in an exception, for formatting. @param {Type} type @param {any} value @returns {ReturnType<typeof shownAs>} */
function detail(type, value) {
  if (value instanceof Tagged) return detail(value.type, value.value);
  if (value === null) return shownAs("NoneType");
  if (type.kind === "optional") return detail(type.inner, value);
  if (type.kind === "scalar") {
    const number = type.dtype.includes("int") ? BigInt(value) : value;
    return shownAs(type.dtype, { value: number, dtype: isSingle(type.dtype) ? type.dtype : "" });
  }
  if (type.kind === "tuple") return shownAs("tuple", { items: type.items.map((item, at) => detail(item, value[at])) });
  if (value instanceof Uint8Array)
    return shownAs("bytes", { value: Array.from(value, (byte) => String.fromCharCode(byte)).join("") });
  if (type.kind === "list") return shownAs("list", { items: [...value].map((item) => detail(type.item, item)) });
  return shownAs("str", { value: type.kind === "array" ? `[${value.data.join(" ")}]` : value });
}

/** @param {ErrorSite} site @param {bigint[]} words @param {Heap} heap @param {number} python */
function raised({ class: name, template, details, line }, words, heap, python) {
  const next = reader(words);
  const shown = details.map((type) => detail(type, decode(type, next, heap, true)));
  const message = template === null ? shown.map(strOf).join(", ") : formatTemplate(template, shown, python);
  return new KernelError(name, message, line);
}

/**
 * A module-level constant that the kernel takes as a hidden argument.
 * @param {Type} type @param {any} value @param {ArrayBuffer} stored @returns {unknown}
 */
function revive(type, value, stored) {
  if (type.kind === "tuple") return type.items.map((item, at) => revive(item, value[at], stored));
  if (value?.end === undefined) return value;
  const bytes = stored.slice(value.start, value.end);
  if (type.kind === "array") return { ...value, data: new (elementsOf(type.dtype))(bytes) };
  return type.kind === "scalar" ? decodeScalar(type, reader(new BigInt64Array(bytes))) : new Uint8Array(bytes);
}

/** @param {WebAssembly.Module} module @returns {Manifest} */
function manifestOf(module) {
  const [section] = WebAssembly.Module.customSections(module, "kernbox");
  if (!section) throw new TypeError("this module was not made by `kernbox compile --emit wasm`");
  /** @type {Manifest} */
  const manifest = JSON.parse(new TextDecoder().decode(section));
  if (!FORMATS.includes(manifest.format)) {
    const known = FORMATS.join(" and ");
    throw new TypeError(`this module has format ${manifest.format} and this loader reads ${known}; export both again`);
  }
  const [obstacle] = manifest.obstacles;
  if (obstacle) throw new KernelError("NotPortable", obstacle.message, obstacle.line);
  return manifest;
}

/** The instruction `relaxed_madd`, for two lanes or four. */
const multiplyAdd = (/** @type {number} */ lanes) => [0xfd, lanes === 2 ? 0x87 : 0x85, 0x02];

/** Whether the engine has that instruction, and rounds its result only once. */
function fusesMultiplyAdd() {
  const splats = [0, 1, 2].flatMap((parameter) => [0x20, parameter, 0xfd, 0x14]);
  const body = [0, ...splats, ...multiplyAdd(2), 0xfd, 0x21, 0, 0x0b];
  const [type, name] = [
    [1, 8, 1, 0x60, 3, 0x7c, 0x7c, 0x7c, 1, 0x7c],
    [7, 5, 1, 1, 0x66, 0, 0],
  ];
  const code = [10, body.length + 2, 1, body.length, ...body];
  const probe = Uint8Array.from([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, ...type, 3, 2, 1, 0, ...name, ...code]);
  if (!WebAssembly.validate(probe)) return false;
  const { f } = new WebAssembly.Instance(new WebAssembly.Module(probe)).exports;
  return /** @type {Function} */ (f)(1 + 2 ** -30, 1 - 2 ** -30, -1) === -(2 ** -60);
}

/** A module does each fused multiply-add by a slow call. Where the engine gives the same bits, it is left to that. */
async function compile(/** @type {BufferSource} */ given) {
  const view = ArrayBuffer.isView(given) ? new Uint8Array(given.buffer, given.byteOffset, given.byteLength) : given;
  const bytes = new Uint8Array(view).slice();
  const module = await WebAssembly.compile(bytes);
  const manifest = manifestOf(module);
  if (manifest.fused.length === 0 || !fusesMultiplyAdd()) return { module, manifest };
  for (const [offset, lanes] of manifest.fused) bytes.set(multiplyAdd(lanes), offset);
  return { module: await WebAssembly.compile(bytes), manifest };
}

/** Gives the console whole lines. What is left of one waits for more, or for the end of the call. */
function consoleOutput() {
  let rest = "";
  return {
    print(/** @type {string} */ text) {
      const lines = text.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) console.log("%s", line);
    },
    finish() {
      if (rest) console.log("%s", rest);
      rest = "";
    },
  };
}

/**
 * Makes a function of an exported module.
 * @param {BufferSource | Response | Promise<BufferSource | Response>} source
 * @param {{ memory?: number, tagged?: boolean, print?: (text: string) => void }} options `memory` limits the bytes of
 *   each call, arguments included. With `tagged`, a value of a union comes as a `Tagged`. `print` gets what the kernel
 *   prints, in place of the console.
 * @returns {Promise<Kernel>}
 */
export async function load(source, { memory = 2 ** 32, tagged = false, print } = {}) {
  const given = await source;
  if ("ok" in given && !given.ok) throw new Error(`${given.url} answered ${given.status}`);
  const { module, manifest } = await compile("ok" in given ? await given.arrayBuffer() : given);
  const section = (/** @type {string} */ name) =>
    WebAssembly.Module.customSections(module, name)[0] ?? new ArrayBuffer(0);
  const [constants, stored] = [new Uint8Array(section("kernbox.constants")), section("kernbox.inputs")];
  const inputs = manifest.inputs.map((input) => ({ ...input, revived: revive(input.type, input.value, stored) }));
  /** @type {Heap} */
  let heap;
  /** @type {bigint[]} */
  let pushed = [];
  let pop = reader([]);
  const output = consoleOutput();
  /** @type {import("./routines.mjs").Surroundings} */
  const surroundings = {
    bytes: (handle) => heap.bytes(Number(handle)),
    text: (words) => `${decode({ kind: "str" }, reader(words), heap)}`,
    newText(text) {
      const units = Uint32Array.from([...text], (one) => one.codePointAt(0) ?? 0);
      const handle = heap.allocate(units.byteLength);
      heap.bytes(handle).set(new Uint8Array(units.buffer));
      return [handle, 0, units.length, 0].map(BigInt);
    },
    print: print ?? output.print,
    layers: new Uint8Array(section("kernbox.layers")),
    python: manifest.python ?? 11,
  };
  function serve(/** @type {bigint | undefined} */ number, /** @type {bigint[]} */ words) {
    const routine = ROUTINES[manifest.routines?.[Number(number)] ?? ""];
    if (!routine) throw new Error(`the module calls a routine, ${number}, that this loader lacks; export both again`);
    return routine(words, surroundings) ?? [];
  }
  /** @type {Record<string, (...words: [bigint, bigint, bigint]) => unknown>} */
  const runtime = {
    allocate(bytes, zeroed) {
      const handle = heap.allocate(Number(BigInt.asUintN(64, bytes)));
      if (zeroed) heap.bytes(handle).fill(0);
      return BigInt(handle);
    },
    resize: (handle, bytes) => heap.resize(Number(handle), Number(BigInt.asUintN(64, bytes))),
    retain: (handle) => heap.retain(Number(handle)),
    release: (handle) => heap.release(Number(handle)),
    adopt: (parent, child) => heap.hold(Number(parent), Number(child), 1),
    disown: (parent, child) => heap.hold(Number(parent), Number(child), -1),
    bind: (slot, handle) => heap.bind(Number(slot), Number(handle)),
    size: (handle) => BigInt(heap.get(Number(handle)).length),
    duplicate: (handle) => BigInt(heap.duplicate(Number(handle))),
    shadow: (owner, handle, like) => BigInt(heap.shadow(Number(owner), Number(handle), Number(like))),
    push: (word) => pushed.push(word),
    routine(number) {
      pop = reader(serve(number, pushed.splice(0)));
    },
    short_routine: (...words) => serve(words.at(-1), words.slice(0, -1))[0] ?? 0n,
    pop: () => pop(),
    fail(site, first, second) {
      const error = /** @type {ErrorSite} */ (manifest.errors[Number(site)]);
      throw raised(error, pushed.length > 0 ? pushed : [first, second], heap, surroundings.python);
    },
  };
  const { exports } = await WebAssembly.instantiate(module, { kernbox: runtime });

  function kernel(/** @type {unknown[]} */ ...values) {
    const { name, parameters, slots, result } = manifest;
    const omitted = parameters.slice(values.length);
    if (omitted.every(({ type }) => type.kind === "constant" && type.value === null)) {
      values.push(...omitted.map(() => null));
    }
    if (values.length !== parameters.length) {
      throw new TypeError(
        `${name} takes (${parameters.map((one) => one.name).join(", ")}), not ${counted(values.length, "argument")}`,
      );
    }
    const [words, loans] = /** @type {[bigint[], Loan[]]} */ ([[], []]);
    for (const [at, parameter] of parameters.entries())
      encode(parameter.type, values[at], parameter.name, words, loans);
    for (const { type, value, revived, entropy } of inputs) {
      // Each call has new global random streams.
      const given = entropy ? /** @type {ArrayResult} */ (revive(type, value, stored)) : null;
      if (given)
        crypto.getRandomValues(
          new Uint8Array(/** @type {ArrayBuffer} */ (given.data.buffer)).subarray(-Number(entropy)),
        );
      encode(type, given ?? revived, "a constant", words, loans);
    }
    [heap, pushed] = [new Heap(exports, memory), []];
    heap.place(new Uint8Array());
    heap.place(constants);
    lend(loans, words, heap);
    for (const [slot, from] of slots.entries()) {
      if (from !== null) heap.bind(slot, from === "constants" ? CONSTANTS : Number(words[from]));
    }
    /** @type {bigint[]} */
    let returned;
    try {
      returned = [/** @type {Function} */ (exports.kernel)(...words) ?? []].flat();
    } catch (error) {
      if (error instanceof PythonError) throw new KernelError(error.name, error.message);
      // Engines report a full stack as one of these.
      const isOverflow = error instanceof RangeError || /** @type {Error} */ (error).name === "InternalError";
      throw isOverflow ? new KernelError("RecursionError", "maximum recursion depth exceeded") : error;
    } finally {
      output.finish();
    }
    for (const { bytes, word } of loans.filter((loan) => loan.writable)) {
      const start = Number(words[word + 1]);
      bytes.set(heap.bytes(Number(words[word])).subarray(start, start + bytes.length));
    }
    return decode(result, reader(returned), heap, tagged);
  }
  return Object.assign(kernel, { manifest });
}
