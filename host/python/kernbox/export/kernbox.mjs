// Runs a module from `kernbox compile --emit wasm` in a browser or in Node. It needs nothing else.
//
//     const kernel = await load(bytes);
//     const result = kernel(new Float64Array([1, 2, 3]), 0.5);
//
// The module describes its own parameters, result and exceptions in a custom section.

import { formatTemplate, shownAs, strOf } from "./formatting.mjs";
import { Heap } from "./heap.mjs";
import { PythonError } from "./numerals.mjs";
import { Encoder } from "./passing.mjs";
import { Decoder } from "./results.mjs";
import { ROUTINES } from "./routines.mjs";
import { specialFunctions } from "./special.mjs";
import { revive } from "./stored.mjs";
import { counted, Instance, isSingle, KernelError, reader, Tagged } from "./values.mjs";

/** @import { KernelWarning, Routine } from "./routines.mjs" */
/** @import { ArrayResult, ArrayType, Type } from "./values.mjs" */
/**
 * A `layout` is the type as which the kernel takes a container, in which it may store more kinds of items.
 * @typedef {{ class: string, template: string | null, details: Type[], line: number | null, origin?: unknown }} ErrorSite
 * @typedef {{ format: number, name: string, parameters: { name: string, type: Type, layout?: Type }[], result: Type,
 *   inputs: { type: Type, layout?: Type, value: any, entropy?: number, given?: number }[],
 *   slots: (number | "constants" | null)[],
 *   errors: ErrorSite[], fused: [number, number][], routines?: Record<number, Routine | string>, python?: number,
 *   timeout?: number | null, memory?: number | null, obstacles: { message: string, line: number | null }[] }} Manifest
 * @typedef {((...values: unknown[]) => unknown) & { manifest: Manifest, peakMemory: number,
 *   changed: { value: unknown, type: Type }[] }} Kernel The last two tell of its latest call.
 *
 * @typedef {object} Options
 * @property {number} [memory] Limits the bytes of each call, arguments included.
 * @property {number} [timeout] Limits its seconds. Only a module that the engine has made to poll can have this.
 * @property {(text: string) => void} [print] Gets what the kernel prints, in place of the console.
 * @property {(warning: KernelWarning) => void} [warn] Gets its warnings, each once in a call, in place of the console.
 * @property {boolean} [tagged] A value of a union comes as a `Tagged`.
 * @property {boolean} [exactText] Text that would otherwise be changed comes as an `ExactText`.
 * @property {import("./routines.mjs").NumpyTexts} [numpyTexts] Writes NumPy's values, for a caller that has print options.
 * @property {boolean} [keepsOrder] An array whose first axis is its fastest comes in Fortran's order.
 * @property {string[]} [readOnly] The parameters whose containers and instances the kernel may not change.
 * @property {boolean} [writesOnError] A call that raises has still changed its arguments.
 * @property {(type: ArrayType, words: bigint[]) => unknown} [array] Makes each array that comes out, in place of a copy.
 * @property {(exports: WebAssembly.Exports, limit: number) => Heap} [newHeap] Makes the heap of each call.
 */

/**
 * The second has unions, containers other than lists as results, objects, random streams, polls and the names of
 * routines. The third describes each routine, and may hand them any class.
 */
const FORMATS = [1, 2, 3];
const CONSTANTS = 1;
/** Making a longer buffer takes more time than looking at the clock. */
const LONG_BUFFER = 65536;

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
  if (value instanceof Instance || value instanceof Map || value instanceof Set)
    return shownAs("str", { value: type.name });
  if (value instanceof Uint8Array)
    return shownAs("bytes", { value: Array.from(value, (byte) => String.fromCharCode(byte)).join("") });
  if (type.kind === "list") return shownAs("list", { items: [...value].map((item) => detail(type.item, item)) });
  return shownAs("str", { value: type.kind === "array" ? `[${value.data.join(" ")}]` : value });
}

/** @param {ErrorSite} site @param {bigint[]} words @param {Heap} heap @param {number} python */
function raised(site, words, heap, python) {
  const { class: name, template, details, line } = site;
  const [next, decoder] = [reader(words), new Decoder(heap, { tagged: true })];
  const values = details.map((type) => decoder.value(type, next));
  const shown = details.map((type, at) => detail(type, values[at]));
  const message = template === null ? shown.map(strOf).join(", ") : formatTemplate(template, shown, python);
  // For a caller that makes the exception again in Python. A console does not list these.
  return Object.defineProperty(new KernelError(name, message, line), "raised", { value: { site, values } });
}

/** @param {WebAssembly.Module} module @returns {Manifest} */
function manifestOf(module) {
  const [section] = WebAssembly.Module.customSections(module, "kernbox");
  if (!section) throw new TypeError("this module was not made by `kernbox compile --emit wasm`");
  /** @type {Manifest} */
  const manifest = JSON.parse(new TextDecoder().decode(section));
  if (!FORMATS.includes(manifest.format)) {
    const known = `up to ${FORMATS.at(-1)}`;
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

/**
 * A module does each fused multiply-add by a slow call. Where the engine gives the same bits, it is left to that.
 * @param {Uint8Array<ArrayBuffer>} bytes @param {WebAssembly.Module} module @returns Whether it has changed the bytes.
 */
function fuse(bytes, module) {
  const { fused } = manifestOf(module);
  if (fused.length === 0 || !fusesMultiplyAdd()) return false;
  for (const [offset, lanes] of fused) bytes.set(multiplyAdd(lanes), offset);
  return true;
}

function copyOfBytes(/** @type {BufferSource} */ given) {
  const view = ArrayBuffer.isView(given) ? new Uint8Array(given.buffer, given.byteOffset, given.byteLength) : given;
  return new Uint8Array(view).slice();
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

const warnOnConsole = (/** @type {KernelWarning} */ { category, message, line }) =>
  console.warn("%s", `${line ? `line ${line}: ` : ""}${category}: ${message}`);

/**
 * Makes a function of an exported module.
 * @param {BufferSource | Response | Promise<BufferSource | Response>} source @param {Options} options
 * @returns {Promise<Kernel>}
 */
export async function load(source, options = {}) {
  const given = await source;
  if ("ok" in given && !given.ok) throw new Error(`${given.url} answered ${given.status}`);
  const bytes = copyOfBytes("ok" in given ? await given.arrayBuffer() : given);
  const plain = await WebAssembly.compile(bytes);
  const module = fuse(bytes, plain) ? await WebAssembly.compile(bytes) : plain;
  const { imports, kernelOf } = linked(module, options);
  return kernelOf((await WebAssembly.instantiate(module, imports)).exports);
}

/**
 * As `load`, without waiting. A page's main thread may refuse a large module.
 * @param {BufferSource} source @param {Options} options
 * @param {{ edit(bytes: Uint8Array): Uint8Array<ArrayBuffer>, imports: WebAssembly.Imports }} [change] Of the module itself.
 */
export function loadSync(source, options = {}, change = undefined) {
  const bytes = copyOfBytes(source);
  const plain = new WebAssembly.Module(bytes);
  const module = fuse(bytes, plain) || change ? new WebAssembly.Module(change?.edit(bytes) ?? bytes) : plain;
  const { imports, kernelOf } = linked(module, options);
  return kernelOf(new WebAssembly.Instance(module, { ...imports, ...change?.imports }).exports);
}

/** @param {WebAssembly.Module} module @param {Options} options */
function linked(module, { print, warn = warnOnConsole, readOnly = [], writesOnError, newHeap, ...options }) {
  const manifest = manifestOf(module);
  const memory = Math.min(options.memory ?? 2 ** 32, manifest.memory ?? Infinity);
  const timeout = Math.min(options.timeout ?? Infinity, manifest.timeout ?? Infinity);
  if (timeout < Infinity && !WebAssembly.Module.exports(module).some(({ name }) => name === "line")) {
    throw new TypeError("this module cannot have a time limit; to stop it, run it in a worker and end that");
  }
  const section = (/** @type {string} */ name) =>
    WebAssembly.Module.customSections(module, name)[0] ?? new ArrayBuffer(0);
  const [constants, stored] = [new Uint8Array(section("kernbox.constants")), section("kernbox.inputs")];
  const inputs = manifest.inputs.map((input) =>
    "given" in input ? { ...input, revived: null } : { ...input, revived: revive(input.type, input.value, stored) },
  );
  const givenCount = inputs.filter((input) => "given" in input).length;
  let deadline = Infinity;
  function checkTime() {
    if (deadline < Infinity && performance.now() > deadline) {
      throw new KernelError("TimeLimitExceeded", `the call ran past its time limit of ${timeout} s`);
    }
  }
  /** @type {Heap} */
  let heap;
  /** @type {bigint[]} */
  let pushed = [];
  let pop = reader([]);
  const [output, warned] = [consoleOutput(), new Set()];
  /** @type {import("./routines.mjs").Surroundings} */
  const surroundings = {
    bytes: (handle) => heap.bytes(Number(handle)),
    text: (words) => `${new Decoder(heap).value({ kind: "str" }, reader(words))}`,
    place(bytes) {
      const handle = heap.allocate(bytes.length);
      heap.bytes(handle).set(bytes);
      return BigInt(handle);
    },
    print: print ?? output.print,
    warn(warning) {
      if (warned.size < warned.add(JSON.stringify(warning)).size) warn(warning);
    },
    special: specialFunctions(() => section("kernbox.special")),
    python: manifest.python ?? 11,
    numpyTexts: options.numpyTexts,
    layers: new Uint8Array(section("kernbox.layers")),
  };
  function serve(/** @type {bigint | undefined} */ number, /** @type {bigint[]} */ words) {
    const listed = manifest.routines?.[Number(number)] ?? "";
    const described = typeof listed === "string" ? { name: listed } : listed;
    const routine = ROUTINES[described.name];
    if (!routine) throw new Error(`the module calls a routine, ${number}, that this loader lacks; export both again`);
    checkTime();
    return routine(words, surroundings, described) ?? [];
  }
  /** @type {Record<string, (...words: [bigint, bigint, bigint]) => unknown>} */
  const runtime = {
    allocate(bytes, zeroed) {
      const handle = heap.allocate(Number(BigInt.asUintN(64, bytes)));
      if (bytes > LONG_BUFFER) checkTime();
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
    duplicate(handle) {
      if (heap.get(Number(handle)).length > LONG_BUFFER) checkTime();
      return BigInt(heap.duplicate(Number(handle)));
    },
    poll: checkTime,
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

  function encoded(/** @type {unknown[]} */ values) {
    const { name, parameters } = manifest;
    const given = values.splice(values.length - givenCount);
    const omitted = parameters.slice(values.length);
    if (omitted.every(({ type }) => type.kind === "constant" && type.value === null)) {
      values.push(...omitted.map(() => null));
    }
    if (values.length !== parameters.length) {
      throw new TypeError(
        `${name} takes (${parameters.map((one) => one.name).join(", ")}), not ${counted(values.length, "argument")}`,
      );
    }
    const encoder = new Encoder(heap);
    for (const [at, parameter] of parameters.entries()) {
      encoder.add(parameter, values[at], parameter.name, !readOnly.includes(parameter.name));
    }
    for (const input of inputs) {
      if ("given" in input) {
        encoder.add(input, given.shift(), "a global", !readOnly.includes("a global"));
        continue;
      }
      // Each call has new global random streams.
      const state = input.entropy ? /** @type {ArrayResult} */ (revive(input.type, input.value, stored)) : null;
      if (state)
        crypto.getRandomValues(
          new Uint8Array(/** @type {ArrayBuffer} */ (state.data.buffer)).subarray(-Number(input.entropy)),
        );
      encoder.add(input, state ?? input.revived, "a constant", false);
    }
    return encoder;
  }

  /** @param {WebAssembly.Exports} exports @param {bigint[]} words @returns {bigint[]} */
  function entered(exports, words) {
    const line = /** @type {WebAssembly.Global | undefined} */ (exports.line);
    if (line) line.value = 0;
    deadline = performance.now() + 1000 * timeout;
    try {
      return [/** @type {Function} */ (exports.kernel)(...words) ?? []].flat();
    } catch (caught) {
      let error = caught instanceof PythonError ? new KernelError(caught.name, caught.message) : caught;
      // Engines report a full stack as one of these.
      if (error instanceof RangeError || /** @type {Error} */ (error)?.name === "InternalError") {
        error = new KernelError("RecursionError", "maximum recursion depth exceeded");
      }
      if (error instanceof KernelError) error.line ??= line?.value || null;
      throw error;
    } finally {
      output.finish();
    }
  }

  /** @param {WebAssembly.Exports} exports @returns {Kernel} */
  function kernelOf(exports) {
    function call(/** @type {unknown[]} */ ...values) {
      [heap, pushed, kernel.changed] = [newHeap?.(exports, memory) ?? new Heap(exports, memory), [], []];
      warned.clear();
      heap.place(new Uint8Array());
      heap.place(constants);
      const encoder = encoded(values);
      const words = encoder.finish();
      for (const [slot, from] of manifest.slots.entries()) {
        if (from !== null) heap.bind(slot, from === "constants" ? CONSTANTS : Number(words[from]));
      }
      const decoder = new Decoder(heap, options);
      /** @type {bigint[]} */
      let returned;
      try {
        returned = entered(exports, words);
      } catch (error) {
        // A limit may have been met in the middle of changing a container.
        if (writesOnError) encoder.copyArraysBack();
        if (writesOnError && error instanceof KernelError && ("raised" in error || !/Limit|Memory/.test(error.name)))
          kernel.changed = encoder.copyBack(decoder);
        throw error;
      } finally {
        kernel.peakMemory = heap.top;
      }
      kernel.changed = encoder.copyBack(decoder);
      encoder.copyArraysBack();
      return decoder.value(manifest.result, reader(returned));
    }
    /** @type {Kernel} */
    const kernel = Object.assign(call, { manifest, peakMemory: 0, changed: [] });
    return kernel;
  }
  return { imports: { kernbox: runtime }, kernelOf };
}
