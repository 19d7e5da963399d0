// Makes JavaScript's values of a module's words.

import { tableRows } from "./tables.mjs";
import {
  decodeScalar,
  ExactText,
  elementsOf,
  Instance,
  reader,
  Tagged,
  withDistinctKeys,
  wordCount,
} from "./values.mjs";

/** @import { Heap } from "./heap.mjs" */
/** @import { ArrayResult, ArrayType, Field, ListType, ObjectType, TableType, Type } from "./values.mjs" */

export class Decoder {
  /** One buffer is one container, which for an argument is the caller's own. @type {Map<number, any>} */
  containers = new Map();
  /** Likewise by their identities. @type {Map<bigint, any>} */
  instances = new Map();
  /** The caller's own arrays, by their words. @type {Map<string, unknown>} */
  arrays = new Map();

  /** @param {Heap} heap @param {{ tagged?: boolean, exactText?: boolean, keepsOrder?: boolean, array?: (type: ArrayType, words: bigint[]) => unknown }} options */
  constructor(heap, options = {}) {
    this.heap = heap;
    this.options = options;
  }

  /** @param {Type} type @param {() => bigint} next @returns {unknown} */
  value(type, next) {
    switch (type.kind) {
      case "scalar":
        return decodeScalar(type, next);
      case "array": {
        const whole = Array.from({ length: wordCount(type) }, next);
        if (this.options.array) return this.options.array(type, whole);
        const words = whole.slice(0, -1);
        return this.arrays.get(words.join()) ?? this.array(type, words.map(Number));
      }
      case "tuple":
        return type.items.map((item) => this.value(item, next));
      case "optional":
        if (next() !== 0n) return this.value(type.inner, next);
        Array.from({ length: wordCount(type.inner) }, next);
        return null;
      case "union": {
        const words = Array.from({ length: type.words }, next);
        const position = Number(words[0]);
        const member = type.members[position];
        if (!member) throw new Error(`the module names a member of a union, ${position}, that does not exist`);
        const value = this.value(member, reader(words.slice(type.offsets[position])));
        return this.options.tagged ? new Tagged(member, value) : value;
      }
      case "list":
      case "dict":
      case "set": {
        const handle = Number(next());
        if (!this.containers.has(handle)) {
          const items = this.items(type, handle);
          this.containers.set(
            handle,
            type.kind === "dict" ? new Map(items) : type.kind === "set" ? new Set(items) : items,
          );
        }
        return this.containers.get(handle);
      }
      case "bytearray": {
        const [handle, start] = [Number(next()), type.items_at ?? 0];
        return this.heap.bytes(handle).slice(start, start + Number(this.heap.words(handle)[(type.length_at ?? 0) / 8]));
      }
      case "object":
        return this.object(type, next);
      case "record":
        return this.record(type.fields, Number(next()));
      case "str":
      case "bytes": {
        const [handle, offset, length, tag] = [Number(next()), Number(next()), Number(next()), next()];
        const units = this.heap.bytes(handle).slice(offset, offset + length * (type.kind === "str" ? 4 : 1));
        const [points, isNumpy] = [type.kind === "str" ? new Uint32Array(units.buffer) : units, tag === 1n];
        if (this.options.exactText && (isNumpy || points.some((point) => point >= 0xd800 && point < 0xe000)))
          return new ExactText(points, isNumpy);
        return type.kind === "bytes" ? units : Array.from(points, (point) => String.fromCodePoint(point)).join("");
      }
      case "constant":
        return Array.isArray(type.value) ? Uint8Array.from(type.value) : type.value;
      case "known":
        return type.integer ? BigInt(type.integer) : type.name;
      case "opaque":
        Array.from({ length: type.words }, next);
        return type.name;
    }
  }

  /** @param {ListType | TableType} type @param {number} handle @returns {any[]} */
  items(type, handle) {
    const [words, size] = [this.heap.words(handle), wordCount(type.item)];
    if ("at" in type) {
      const rows = tableRows(words, type.at, size).map((row) => this.value(type.item, reader(row)));
      return withDistinctKeys(type, rows, this.options.tagged);
    }
    // A module that does not give these offsets has the first ones.
    const length = Number(words[(type.length_at ?? 0) / 8]);
    const unused = type.head_at ? size * Number(words[type.head_at / 8]) : 0;
    const stored = reader(words.subarray((type.items_at ?? 16) / 8 + unused));
    return Array.from({ length }, () => this.value(type.item, stored));
  }

  /** @param {ObjectType & { class?: string }} type @param {() => bigint} next */
  object(type, next) {
    const entries = type.fields.map(({ name, type }) => [name, this.value(type, next)]);
    const { ".identity": identity, ".record": record, ...rest } = Object.fromEntries(entries);
    const fields = Object.fromEntries(Object.entries({ ...rest, ...record }).filter(([name]) => name[0] !== "."));
    const instance = this.instances.get(identity) ?? new Instance(type.class ?? "", fields);
    if (identity !== undefined) this.instances.set(identity, instance);
    return instance;
  }

  /** The attributes that a kernel can assign. Before each is a word that says whether it has a value. @param {Field[]} fields @param {number} handle */
  record(fields, handle) {
    const next = reader(this.heap.words(handle));
    const entries = fields.flatMap(({ name, type }) => {
      const [isAssigned, words] = [next() !== 0n, Array.from({ length: wordCount(type) }, next)];
      return isAssigned ? [[name, this.value(type, reader(words))]] : [];
    });
    return Object.fromEntries(entries);
  }

  /** @param {ArrayType} type @param {number[]} words @returns {ArrayResult} */
  array({ dtype, itemsize, rank }, [handle = 0, offset = 0, ...axes]) {
    const [shape, strides] = [axes.slice(0, rank), axes.slice(rank)];
    const source = this.heap.bytes(handle);
    const target = new Uint8Array(shape.reduce((a, b) => a * b, itemsize));
    const steps = strides.filter((_, axis) => shape[axis] !== 1).map(Math.abs);
    const rises = steps.length > 1 && steps.every((step, at) => step > (steps[at - 1] ?? 0));
    const isFortran = this.options.keepsOrder && rises;
    const [lengths, moves] = isFortran ? [[...shape].reverse(), [...strides].reverse()] : [shape, strides];
    let [outer, run, filled] = [rank, itemsize, 0];
    while (outer > 0 && moves[outer - 1] === run) run *= lengths[--outer] ?? 1;
    const copy = (/** @type {number} */ axis, /** @type {number} */ from) => {
      if (axis === outer) {
        target.set(source.subarray(from, from + run), filled);
        filled += run;
      } else
        for (let index = 0; index < (lengths[axis] ?? 0); index++) copy(axis + 1, from + index * (moves[axis] ?? 0));
    };
    if (target.length > 0) copy(0, offset);
    return { dtype, shape, data: new (elementsOf(dtype))(target.buffer), ...(isFortran && { order: "F" }) };
  }
}
