// The memory of a call.

import { KernelError } from "./values.mjs";

/** Some bytes of the caller's, as a `Uint8Array` describes them. @typedef {{ buffer: any, byteOffset: number, length: number }} Span */

const PAGE = 65536;
const ALIGNMENT = 64;

/** One call's buffers, counted by reference, in the module's memory. */
export class Heap {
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

  words(/** @type {number} */ handle) {
    const { address, length } = this.get(handle);
    return new BigInt64Array(this.memory.buffer, address, Math.floor(length / 8));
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
    if (this.top + capacity > this.limit) {
      const message = `allocating ${length} more bytes would pass the memory limit of ${this.limit} bytes`;
      throw new KernelError(this.exports.line ? "MemoryLimitExceeded" : "MemoryError", message);
    }
    const address = this.claim(capacity);
    if (address === null) throw new KernelError("MemoryError", `unable to allocate ${length} bytes`);
    this.top += capacity;
    return this.buffers.push({ address, length, capacity, references, children: null }) - 1;
  }

  /** The address of a new block, if there is room. @param {number} capacity @returns {number | null} */
  claim(capacity) {
    const missing = this.top + capacity - this.memory.buffer.byteLength;
    try {
      if (missing > 0) this.memory.grow(Math.ceil(missing / PAGE));
    } catch {
      return null;
    }
    return this.top;
  }

  /** A buffer for the caller's bytes. @param {Span} span */
  borrow({ buffer, byteOffset, length }) {
    return this.place(new Uint8Array(buffer, byteOffset, length));
  }

  /** Gives the caller what now lies from `start` in such a buffer. @param {Span} span @param {number} handle @param {number} start */
  restore({ buffer, byteOffset, length }, handle, start) {
    new Uint8Array(buffer, byteOffset, length).set(this.bytes(handle).subarray(start, start + length));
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
