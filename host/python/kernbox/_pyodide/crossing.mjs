// Values cross to and from Python as nested lists. `passing.py` and `results.py` are the other side.

import { ExactText, Instance, KernelError, resolved, Tagged } from "../export/values.mjs";

/** @import { CopyingHeap } from "./memory.mjs" */

/** The values of one call. Both sides number its containers in the order in which they cross. */
export class Crossing {
  /** @type {Map<unknown, number>} */
  numbers = new Map();
  /** @type {unknown[]} */
  containers = [];
  /** The blocks that hold results. @type {Set<number>} */
  kept = new Set();
  /** @type {CopyingHeap | undefined} */
  heap;

  constructor(/** @type {WebAssembly.Memory} */ memory) {
    this.memory = memory;
  }

  /** The loader's value. @param {any} type @param {any} data @returns {unknown} */
  take(type, data) {
    switch (type.kind) {
      case "scalar":
        if (type.dtype.startsWith("complex")) return { re: data[0], im: data[1] };
        return type.dtype.includes("int") ? BigInt(data) : data;
      case "array": {
        const [byteOffset, length, shape, strides, offset] = data;
        return { span: { buffer: this.memory, byteOffset, length }, shape, strides, offset, order: type.order };
      }
      case "tuple":
        return type.items.map((/** @type {any} */ item, /** @type {number} */ at) => this.take(item, data[at]));
      case "union":
        return new Tagged(type.members[data[0]], this.take(type.members[data[0]], data[1]));
      case "list":
      case "dict":
      case "set": {
        const [number, rows] = data;
        if (!this.containers[number]) {
          const items = rows.map((/** @type {unknown} */ row) => this.take(type.item, row));
          const made = type.kind === "dict" ? new Map(items) : type.kind === "set" ? new Set(items) : items;
          this.containers[number] = made;
          this.numbers.set(made, number);
        }
        return this.containers[number];
      }
      case "object": {
        const field = (/** @type {any} */ it, /** @type {number} */ at) => [it.name, this.take(it.type, data[at])];
        return new Instance(type.class, Object.fromEntries(type.fields.map(field)));
      }
      case "str":
        return typeof data === "string" ? data : new ExactText(Uint32Array.from(data), true);
      case "bytes":
        return data[1] ? new ExactText(Uint8Array.from(data[0]), true) : Uint8Array.from(data[0]);
      case "constant":
        return type.value;
      default:
        return data;
    }
  }

  /** @param {any} type @param {any} container @returns {unknown[]} */
  items(type, container) {
    return Array.from(container, (item) => this.give(type.item, item));
  }

  /** A list that starts with the value's kind. @param {any} declared @param {unknown} given @returns {unknown[]} */
  give(declared, given) {
    const [type, value] = /** @type {[any, any]} */ (resolved(declared, given));
    // Pyodide makes an int of any whole number, which would lose this sign.
    const exact = (/** @type {unknown} */ number) => (Object.is(number, -0) ? "-0" : number);
    if (value instanceof ExactText) return ["text", type.kind, [...value.units], value.isNumpy];
    switch (type.kind) {
      case "scalar":
        return [
          "scalar",
          type.dtype,
          type.python,
          ...(value.im === undefined ? [value] : [value.re, value.im]).map(exact),
        ];
      case "array":
        return this.#array(type, value);
      case "tuple": {
        const items = type.items.map((/** @type {any} */ it, /** @type {number} */ at) => this.give(it, value[at]));
        return ["tuple", items, type.class, type.names];
      }
      case "list":
      case "dict":
      case "set": {
        if (this.numbers.has(value)) return ["container", this.numbers.get(value)];
        this.numbers.set(value, this.numbers.size);
        return ["container", this.numbers.get(value), type.class, this.items(type, value)];
      }
      case "object": {
        const known = type.fields.filter((/** @type {any} */ { name }) => name in value.fields);
        const field = (/** @type {any} */ it) => [it.name, this.give(it.type, value.fields[it.name])];
        return ["object", type.class, known.map(field)];
      }
      case "bytes":
      case "bytearray":
        return [type.kind, [...value]];
      case "str":
      case "constant":
        return value instanceof Uint8Array ? ["bytes", [...value]] : ["plain", value ?? undefined];
      default:
        return ["known", JSON.stringify(type)];
    }
  }

  /** @param {any} type @param {bigint[]} words */
  #array({ dtype, itemsize, record, rank, writable }, words) {
    const [handle, offset, ...axes] = words.slice(0, -1).map(Number);
    const heap = /** @type {CopyingHeap} */ (this.heap);
    const address = heap.reveal(handle);
    if (typeof address !== "number") throw new KernelError("MemoryError", "unable to allocate the result");
    const block = heap.blocks.get(address);
    if (block) this.kept.add(block);
    // `abi.rs` has the bits of the last word. A view's badge tells it from other objects with the same elements.
    const last = words[words.length - 1];
    const isWritable = writable && (last & 1n) === 1n;
    const badge = last & 2n ? Number(BigInt.asUintN(48, last) >> 1n) : 0;
    const elements = JSON.stringify({ dtype, itemsize, record });
    return ["array", elements, block, address + offset, axes.slice(0, rank), axes.slice(rank), isWritable, badge];
  }
}
