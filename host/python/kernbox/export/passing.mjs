// Copies a call's arguments into the module's memory, and copies back what the kernel has changed.

import { completeTable, keyHash, tableSizes } from "./tables.mjs";
import {
  attributesOf,
  counted,
  ExactText,
  elementsOf,
  encodeScalar,
  KernelError,
  memberFor,
  resolved,
  wordCount,
} from "./values.mjs";

/** @import { Heap, Span } from "./heap.mjs" */
/** @import { Decoder } from "./results.mjs" */
/** @import { ArrayType, Field, ListType, ObjectType, TableType, Type } from "./values.mjs" */
/**
 * The first two words of a loan, from `at`, are filled in last.
 * @typedef {{ value: unknown, bytes: Span, offset: number, writable: boolean, words: bigint[], at: number, length: number }} Loan
 * @typedef {{ type: Type, handle: number, words: bigint[], count: number, isWritable: boolean, before?: Uint8Array }} Copy
 */

const zeros = (/** @type {number} */ count) => Array(count).fill(0n);

/** An array has its elements as `data`, or in a `span` that only its heap can reach. @param {ArrayType} type @param {any} value @param {string} name @returns {Span} */
function spanOf(type, value, name) {
  if (value?.span) return value.span;
  const data = value?.data ?? value;
  const elements = elementsOf(type.dtype);
  if (!(data instanceof elements || (elements === Uint8Array && data instanceof Uint8ClampedArray))) {
    throw new TypeError(`${name} must hold its ${type.dtype} elements in a ${elements.name}`);
  }
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** The bytes of an array, the offset of its first element, and its shape and strides. @param {ArrayType} type @param {any} value @param {string} name */
function geometryOf(type, value, name) {
  const bytes = spanOf(type, value, name);
  /** @type {number[]} */
  const shape = value.shape ?? [bytes.length / type.itemsize];
  if (shape.length !== type.rank)
    throw new TypeError(`${name} must be { data, shape } with ${counted(type.rank, "dimension")}`);
  const isShape = shape.every((size) => Number.isSafeInteger(size) && size >= 0);
  if (value.strides) {
    if (type.order) throw new TypeError(`${name} must have order "${type.order}", and no strides`);
    /** @type {{ strides: number[], offset?: number }} */
    const { strides, offset = 0 } = value;
    const reach = (/** @type {(...two: number[]) => number} */ side) =>
      shape.reduce((sum, size, axis) => sum + side(0, (size - 1) * Number(strides[axis])), offset);
    const fits = shape.includes(0) || (reach(Math.min) >= 0 && reach(Math.max) + type.itemsize <= bytes.length);
    if (!isShape || strides.length !== type.rank || !fits)
      throw new RangeError(`the strides of ${name} leave its data`);
    return { bytes, offset, axes: [...shape, ...strides] };
  }
  if (!isShape || shape.reduce((a, b) => a * b, type.itemsize) !== bytes.length) {
    throw new RangeError(
      `${name} has ${counted(bytes.length / type.itemsize, "element")}, but its shape is [${shape}]`,
    );
  }
  const order = value.order ?? "C";
  if (shape.filter((size) => size !== 1).length > 1 && !shape.includes(0) && order !== (type.order ?? order)) {
    throw new TypeError(`${name} must have order "${type.order}"`);
  }
  const isFortran = (type.order ?? order) === "F";
  const faster = (/** @type {number} */ axis) => (isFortran ? shape.slice(0, axis) : shape.slice(axis + 1));
  return {
    bytes,
    offset: 0,
    axes: [...shape, ...shape.map((_, axis) => faster(axis).reduce((a, b) => a * b, type.itemsize))],
  };
}

export class Encoder {
  /** @type {bigint[]} */
  words = [];
  /** Those of the outermost containers and instances, which come after all others. @type {bigint[]} */
  lastWords = [];
  /** @type {Loan[]} */
  loans = [];
  /** The buffer of each container, and the record of each instance that has one. @type {Map<any, Copy>} */
  copies = new Map();
  /** @type {Map<object, bigint>} */
  identities = new Map();
  isWritable = true;

  constructor(/** @type {Heap} */ heap) {
    this.heap = heap;
  }

  /** @param {{ type: Type, layout?: Type }} parameter @param {unknown} value @param {string} name @param {boolean} isWritable */
  add({ type, layout = type }, value, name, isWritable) {
    this.isWritable = isWritable;
    this.push(layout, type, value, name, this.words);
  }

  identityOf = (/** @type {object} */ instance) => {
    if (!this.identities.has(instance)) this.identities.set(instance, BigInt(this.identities.size + 1));
    return /** @type {bigint} */ (this.identities.get(instance));
  };

  /**
   * Appends a value's words. The type that it was `declared` to have tells which member of a wider union it is.
   * @param {Type} type @param {Type | undefined} declared @param {unknown} given @param {string} name @param {bigint[]} words
   */
  push(type, declared, given, name, words, isOutermost = words === this.words) {
    const [own, value] = resolved(declared ?? type, given);
    const parts = /** @type {{ items?: Type[], item?: Type }} */ (own);
    if (type.kind === "scalar") {
      words.push(...encodeScalar(type, value, name));
    } else if (type.kind === "tuple") {
      const items = type.names && !Array.isArray(value) ? type.names.map((field) => value?.[field]) : value;
      if (items?.length !== type.items.length)
        throw new TypeError(`${name} must have ${counted(type.items.length, "item")}`);
      for (const [at, item] of type.items.entries()) {
        this.push(item, parts.items?.[at], items[at], `${name}[${at}]`, words, isOutermost);
      }
    } else if (type.kind === "array") {
      const { bytes, offset, axes } = geometryOf(type, value, name);
      const writable = own.kind === "array" ? own.writable : type.writable;
      this.loans.push({ value, bytes, offset, writable, words, at: words.length, length: 2 + axes.length });
      words.push(...[0, 0, ...axes, Number(writable)].map(BigInt));
    } else if (type.kind === "str" || type.kind === "bytes") {
      const isText = type.kind === "str" ? typeof value === "string" : value instanceof Uint8Array;
      if (!isText && !(value instanceof ExactText))
        throw new TypeError(`${name} must be a ${type.kind === "str" ? "string" : "Uint8Array"}`);
      const units =
        value.units ?? (type.kind === "str" ? Uint32Array.from([...value], (one) => one.codePointAt(0)) : value);
      const handle = this.heap.place(new Uint8Array(units.buffer, units.byteOffset, units.byteLength));
      words.push(BigInt(handle), 0n, BigInt(units.length), BigInt(value.isNumpy ?? false));
    } else if (type.kind === "optional") {
      words.push(BigInt(value !== null));
      if (value === null) words.push(...zeros(wordCount(type.inner)));
      else this.push(type.inner, own, value, name, words, false);
    } else if (type.kind === "union") {
      const position = memberFor(type.members, own, value);
      const [member, end] = [type.members[position], words.length + type.words];
      if (!member) throw new TypeError(`${name} must be ${type.name}`);
      words.push(BigInt(position), ...zeros(Number(type.offsets[position]) - 1));
      this.push(member, own, value, name, words, false);
      words.push(...zeros(end - words.length));
    } else if (type.kind === "list" || type.kind === "dict" || type.kind === "set") {
      (isOutermost ? this.lastWords : words).push(BigInt(this.container(type, parts.item, value, name)));
    } else if (type.kind === "object") {
      const isInstance = type.fields.some((field) => field.name === ".identity");
      this.object(
        type,
        own,
        value,
        name,
        isOutermost && isInstance ? this.lastWords : words,
        isOutermost && !isInstance,
      );
    } else if (type.kind === "constant" && (type.name === "Never" || `${value}` !== `${type.value}`)) {
      if (type.name === "Never")
        throw new TypeError(`${name} cannot be there, since its container was compiled as empty`);
      throw new TypeError(`${name} was compiled as ${JSON.stringify(type.value)}, and cannot be anything else`);
    }
  }

  /** The copy of an object, if it has been passed already. @param {Type} type @param {unknown} value @param {string} name */
  earlier(type, value, name) {
    const copy = this.copies.get(value);
    if (copy && copy.type.name !== type.name) {
      throw new TypeError(`${name} is passed both as a ${copy.type.name} and as a ${type.name}`);
    }
    if (copy) copy.isWritable &&= this.isWritable;
    return copy;
  }

  /** @param {Type} type @param {unknown} value @param {number} bytes @param {number} count @returns {Copy} */
  newCopy(type, value, bytes, count) {
    const copy = { type, handle: this.heap.allocate(bytes, 0), words: [], count, isWritable: this.isWritable };
    this.copies.set(value, copy);
    return copy;
  }

  /** @param {ListType | TableType} type @param {Type | undefined} declared Of an item. @param {any} value @param {string} name */
  container(type, declared, value, name) {
    const wanted = type.kind === "dict" ? Map : type.kind === "set" ? Set : Array;
    if (!(value instanceof wanted))
      throw new TypeError(`${name} must be ${wanted === Array ? "an" : "a"} ${wanted.name}`);
    const earlier = this.earlier(type, value, name);
    if (earlier) return earlier.handle;
    const [items, size, itemName] = [[...value], wordCount(type.item), `an item of ${name}`];
    // An item with no words still takes one.
    const listBytes = "at" in type ? 0 : (type.items_at ?? 0) + 8 * items.length * Math.max(size, 1);
    const bytes = "at" in type ? tableSizes(type.at, items.length, size).bytes : listBytes;
    const { handle, words } = this.newCopy(type, value, bytes, items.length);
    words.push(...("at" in type ? zeros(type.at.entries / 8) : [BigInt(items.length), BigInt(items.length)]));
    const row = /** @type {Type & { items: [Type, Type] }} */ (declared ?? type.item);
    for (const item of items) {
      const start = words.length;
      if ("at" in type) words.push(0n);
      this.push(type.item, declared, item, itemName, words);
      if (type.kind === "dict") words[start] = keyHash(row.items[0], item[0], this.identityOf);
      if (type.kind === "set") words[start] = keyHash(row, item, this.identityOf);
    }
    return handle;
  }

  /** @param {ObjectType} type @param {Type} own @param {any} value @param {string} name @param {bigint[]} words @param {boolean} isOutermost */
  object(type, own, value, name, words, isOutermost) {
    if (typeof value !== "object" || value === null) throw new TypeError(`${name} must be an object`);
    const [attributes, declared] = [value.fields ?? value, own.kind === "object" ? attributesOf(own) : []];
    const push = (/** @type {Field} */ field, /** @type {bigint[]} */ target, isOuter = false) => {
      const known = declared.find((one) => one.name === field.name)?.type;
      this.push(field.type, known, attributes[field.name], `${name}.${field.name}`, target, isOuter);
    };
    for (const field of type.fields) {
      if (field.name === ".identity") {
        words.push(this.identityOf(value));
      } else if (field.type.kind === "record") {
        const { fields } = field.type;
        const earlier = this.earlier(field.type, value, name);
        const size = fields.reduce((sum, one) => sum + 1 + wordCount(one.type), 0);
        const record = earlier ?? this.newCopy(field.type, value, 8 * size, 0);
        for (const one of earlier ? [] : fields) {
          const isAssigned = attributes[one.name] !== undefined;
          record.words.push(...(isAssigned ? [1n] : zeros(1 + wordCount(one.type))));
          if (isAssigned) push(one, record.words);
        }
        words.push(BigInt(record.handle));
      } else if (field.name[0] !== ".") {
        push(field, words, isOutermost);
      }
    }
  }

  /** Copies all in, and gives the words of the call. Arrays that overlap share one buffer, so that they still overlap. */
  finish() {
    /** @type {Map<ArrayBufferLike, { start: number, end: number, members: Loan[] }[]>} */
    const bySource = new Map();
    for (const loan of [...this.loans].sort((a, b) => a.bytes.byteOffset - b.bytes.byteOffset)) {
      const { buffer, byteOffset: start, length } = loan.bytes;
      const groups = bySource.get(buffer) ?? [];
      bySource.set(buffer, groups);
      const last = groups.at(-1);
      if (last && start < last.end) {
        last.end = Math.max(last.end, start + length);
        last.members.push(loan);
      } else groups.push({ start, end: start + length, members: [loan] });
    }
    for (const [source, groups] of bySource) {
      for (const { start, end, members } of groups) {
        const handle = BigInt(this.heap.borrow({ buffer: source, byteOffset: start, length: end - start }));
        for (const { bytes, offset, words, at } of members) {
          [words[at], words[at + 1]] = [handle, BigInt(bytes.byteOffset - start + offset)];
        }
      }
    }
    for (const copy of this.copies.values()) {
      const [{ type, handle, count }, target] = [copy, this.heap.words(copy.handle)];
      target.fill(0n).set(copy.words);
      if ("at" in type) completeTable(target, type.at, count, wordCount(type.item));
      copy.before = this.heap.bytes(handle).slice();
    }
    return [...this.words, ...this.lastWords];
  }

  copyArraysBack() {
    for (const { bytes, offset, words, at } of this.loans.filter((loan) => loan.writable)) {
      this.heap.restore(bytes, Number(words[at]), Number(words[at + 1]) - offset);
    }
  }

  /** Changes the caller's containers and instances in place, and tells the decoder of them. Lists those, with their types. */
  copyBack(/** @type {Decoder} */ decoder) {
    const changed = [...this.copies].filter(([, { handle, before = [] }]) => {
      const now = this.heap.bytes(handle);
      return now.length !== before.length || now.some((byte, at) => byte !== before[at]);
    });
    if (changed.some(([, copy]) => !copy.isWritable)) {
      throw new KernelError(
        "ValueError",
        "the kernel changed a container or an instance that is read-only; copy it in the kernel",
      );
    }
    for (const [value, { handle }] of this.copies) decoder.containers.set(handle, value);
    for (const [value, identity] of this.identities) decoder.instances.set(identity, value);
    // The caller's containers keep its own arrays, while an array in the result is always a copy.
    for (const { value, words, at, length } of changed.length > 0 ? this.loans : []) {
      decoder.arrays.set(words.slice(at, at + length).join(), value);
    }
    for (const [value, { type, handle }] of changed) {
      if (type.kind === "record") Object.assign(value.fields ?? value, decoder.record(type.fields, handle));
      if (!("item" in type)) continue;
      const items = decoder.items(type, handle);
      if (Array.isArray(value)) value.length = 0;
      else value.clear();
      for (const item of items) {
        if (type.kind === "dict") value.set(item[0], item[1]);
        else value[type.kind === "set" ? "add" : "push"](item);
      }
    }
    decoder.arrays.clear();
    return changed.map(([value, { type }]) => ({ value, type }));
  }
}
