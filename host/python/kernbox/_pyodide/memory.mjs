// Lets a kernel reach the arrays in Pyodide's memory.

import { Heap } from "../export/heap.mjs";

/** @import { Span } from "../export/heap.mjs" */
/** @typedef {{ memory: WebAssembly.Memory, _malloc(bytes: number): number, _free(address: number): void }} Emscripten */

const LINE_BYTES = 64;
const [IMPORT_SECTION, MEMORY_SECTION] = [2, 5];

/** A number in LEB128, and the position after it. @param {Uint8Array} bytes @param {number} start */
function numberAt(bytes, start) {
  let [value, at] = [0, start];
  do value += (bytes[at] & 127) * 128 ** (at - start);
  while (bytes[at++] & 128);
  return [value, at];
}

const padded = (/** @type {number} */ size) => [0, 7, 14, 21].map((shift) => ((size >> shift) & 127) | 128).concat(0);

/** The module with its one memory imported as `host.memory`. No index changes, since that is still the first. */
export function withImportedMemory(/** @type {Uint8Array} */ bytes) {
  const parts = [bytes.subarray(0, 8)];
  for (let at = 8; at < bytes.length; ) {
    const [size, start] = numberAt(bytes, at + 1);
    if (bytes[at] === IMPORT_SECTION) {
      const [count, first] = numberAt(bytes, start);
      const names = ["host", "memory"].flatMap((name) => [name.length, ...new TextEncoder().encode(name)]);
      const body = [...padded(count + 1), ...bytes.subarray(first, start + size), ...names, 2, 0, 0];
      parts.push(Uint8Array.from([IMPORT_SECTION, ...padded(body.length), ...body]));
    } else if (bytes[at] !== MEMORY_SECTION) parts.push(bytes.subarray(at, start + size));
    at = start + size;
  }
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((offset, part) => {
    whole.set(part, offset);
    return offset + part.length;
  }, 0);
  return whole;
}

/** The heap of a sandbox's module, which has a memory of its own. A span names Pyodide's memory, whose `buffer` may change. */
export class CopyingHeap extends Heap {
  /** By the address of each block of Pyodide's, what `free` takes for it. @type {Map<number, number>} */
  blocks = new Map();
  /** @type {Map<number, number>} */
  #copies = new Map();

  /** @param {WebAssembly.Exports} exports @param {number} limit @param {Emscripten} host */
  constructor(exports, limit, host) {
    super(exports, limit);
    this.host = host;
  }

  /** @param {number} bytes */
  newBlock(bytes) {
    const block = bytes + LINE_BYTES < 2 ** 32 ? this.host._malloc(bytes + LINE_BYTES) >>> 0 : 0;
    if (block === 0) return null;
    const address = Math.ceil(block / LINE_BYTES) * LINE_BYTES;
    this.blocks.set(address, block);
    return address;
  }

  /** @param {Span} span */
  borrow(span) {
    return super.borrow(span.buffer === this.host.memory ? { ...span, buffer: span.buffer.buffer } : span);
  }

  /** @param {Span} span @param {number} handle @param {number} start */
  restore(span, handle, start) {
    super.restore(span.buffer === this.host.memory ? { ...span, buffer: span.buffer.buffer } : span, handle, start);
  }

  /** Where Python finds a buffer's bytes, or null if there is no room for them. @param {number} handle */
  reveal(handle) {
    if (this.#copies.has(handle)) return this.#copies.get(handle);
    const address = this.newBlock(this.get(handle).length);
    if (address === null) return null;
    new Uint8Array(this.host.memory.buffer).set(this.bytes(handle), address);
    this.#copies.set(handle, address);
    return address;
  }

  /** Frees all the blocks but those that Python has taken over. @param {Set<number>} kept */
  close(kept) {
    for (const block of this.blocks.values()) if (!kept.has(block)) this.host._free(block);
  }
}

/** The heap of a module whose memory is Pyodide's, so that nothing is copied in or out. */
export class SharedHeap extends CopyingHeap {
  /** @param {number} capacity */
  claim(capacity) {
    return this.newBlock(capacity);
  }

  /** @param {Span} span */
  borrow(span) {
    if (span.buffer !== this.memory) return super.borrow(span);
    const { byteOffset: address, length } = span;
    return this.buffers.push({ address, length, capacity: length, references: 0, children: null }) - 1;
  }

  /** @param {Span} span @param {number} handle @param {number} start */
  restore(span, handle, start) {
    if (span.buffer !== this.memory) super.restore(span, handle, start);
  }

  /** @param {number} handle */
  reveal(handle) {
    return this.get(handle).address;
  }
}
