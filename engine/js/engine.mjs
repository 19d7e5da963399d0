// Compiles and runs kernels in JavaScript: in a page, a worker, Node or Pyodide.
//
//     const engine = await Engine.load(readFile("engine.wasm"));
//     const total = new Text(engine, "def total(x):\n    return x.sum()\n").function("total");
//     total(Float64Array.of(1, 2, 3));
//
// The engine makes modules, and the loader of exported modules runs them. Nothing here waits unless the engine does.

import { loadSync } from "../../host/python/kernbox/export/kernbox.mjs";
import { KernelError } from "../../host/python/kernbox/export/values.mjs";
import { stored } from "./constants.mjs";
import { typeAsArgument, typeOf } from "./types.mjs";

/** @import { Kernel, Options } from "../../host/python/kernbox/export/kernbox.mjs" */
/** @import { Type } from "../../host/python/kernbox/export/values.mjs" */
/**
 * `engine/src/requests.rs` is the other side of these.
 * @typedef {object} Request
 * @property {string} [function] The name of one of the text's.
 * @property {string} [lambda] Or else a `lambda` or a `def` that sees the text's globals. With neither, the reply lists `functions`.
 * @property {{ name?: string, type: Type }[]} [arguments] The module has one parameter for each.
 * @property {{ name: string, type: Type }[]} [given] Globals beside the text's. A call ends with those that it uses.
 * @property {Record<string, string>} [errstate] The modes of `np.errstate` around the call.
 * @property {string[]} [without] Passes to leave out.
 * @property {boolean} [analysis]
 * @property {string | null} [detail] A view: `ir`, `graph` or `wat`, and on a server `clif` or `asm`.
 * @property {"plain" | "polling"} [module] One that polls can have a time limit, and gives the line of any limit.
 *
 * @typedef {{ title: string, message: string, hint?: string, code?: string, text?: string, line?: number | null,
 *   column?: number, width?: number, stage: "reading" | "compiling" | "exporting" | "showing" }} Problem
 * @typedef {{ problem?: Problem, analysis?: any, warnings?: Problem[], has_no_twin_arrays?: boolean,
 *   detail?: any, functions?: any[], wanted?: { position: number, key: string },
 *   pieces?: number[], needs_special?: boolean, module?: Uint8Array<ArrayBuffer> }} Reply
 * @typedef {{ answer(request: Uint8Array<ArrayBuffer>): Uint8Array | Promise<Uint8Array> }} Answerer
 */

/** The engine has refused. Its `problem` says why and where. */
export class CompileError extends Error {
  constructor(/** @type {Problem} */ problem) {
    super(problem.text ?? problem.message);
    this.name = problem.title;
    this.problem = problem;
  }
}

/** @param {string} message @param {string} hint @returns {Problem} */
const stoppedBy = (message, hint) => ({ title: "CompileError", code: "limit", message, hint, stage: "compiling" });

/** The compiler, built for wasm32. It keeps nothing between requests, so it can always start again. */
export class Engine {
  /** The seconds that one request may take. */
  timeout = Infinity;
  /** @type {any} */
  #exports;
  #deadline = Infinity;
  /** @type {Uint8Array} */
  #said = new Uint8Array();

  /** @param {BufferSource | Response | Promise<BufferSource | Response>} source */
  static async load(source) {
    const given = await source;
    if ("ok" in given && !given.ok) throw new Error(`${given.url} answered ${given.status}`);
    // A file host may not give the media type that streaming needs.
    return new Engine(await WebAssembly.compile("ok" in given ? await given.arrayBuffer() : given));
  }

  constructor(/** @type {WebAssembly.Module} */ module) {
    this.module = module;
  }

  #give(/** @type {Uint8Array} */ bytes) {
    const address = this.#exports.reserve(bytes.length) >>> 0;
    new Uint8Array(this.#exports.memory.buffer, address, bytes.length).set(bytes);
  }

  #start() {
    const take = (/** @type {number} */ start, /** @type {number} */ length) => {
      this.#said = new Uint8Array(this.#exports.memory.buffer, start >>> 0, length >>> 0).slice();
    };
    const check_time = () => {
      if (this.#deadline === Infinity || performance.now() < this.#deadline) return;
      throw new CompileError(
        stoppedBy(`compiling this kernel exceeds the limit of ${this.timeout} s`, "split the kernel"),
      );
    };
    this.#exports = new WebAssembly.Instance(this.module, {
      caller: { reply: take, panicked: take, check_time },
    }).exports;
    const [environment] = WebAssembly.Module.customSections(this.module, "kernbox.environment");
    if (!environment) throw new TypeError("this is not the engine that `tools/packaging/web_engine.py` builds");
    this.#give(new Uint8Array(environment));
    this.#exports.configure();
  }

  answer(/** @type {Uint8Array} */ request) {
    if (!this.#exports) this.#start();
    [this.#deadline, this.#said] = [performance.now() + 1000 * this.timeout, new Uint8Array()];
    try {
      this.#give(request);
      this.#exports.answer();
      return this.#said;
    } catch (error) {
      this.#exports = undefined;
      if (error instanceof CompileError) throw error;
      // Engines report a full stack as one of these.
      if (error instanceof RangeError || /** @type {Error} */ (error).name === "InternalError") {
        const hint = "nest its expressions, loops and calls less deeply, or compile it with an installed kernbox";
        throw new CompileError(stoppedBy("this kernel nests too deeply for JavaScript's stack", hint));
      }
      const cause = new TextDecoder().decode(this.#said) || `${error}, perhaps for lack of memory`;
      const hint = "this is a fault in kernbox and not in the kernel; please report it, with the kernel's source";
      throw new CompileError({ ...stoppedBy(`the compiler failed: ${cause}`, hint), code: "fault" });
    }
  }
}

/** Goes on with a value at once, or with a promise when it is ready. @param {any} value @param {(value: any) => any} next */
const andThen = (value, next) => (value instanceof Promise ? value.then(next) : next(value));

/** A text of kernels, under a sandbox's rules. With an engine that answers by promises, so does each method. */
export class Text {
  /** Its constants in order, as far as they are known. @type {{ told: object, pieces: Map<number, Uint8Array> }[]} */
  #computed;
  static #pieceCount = 0;

  /**
   * @param {Answerer} engine @param {string} source
   * @param {{ memory?: number, timeout?: number, filename?: string, first_line?: number, python?: number,
   *   numpy?: number, numpy_version?: string, special?: () => ArrayBuffer | Uint8Array | Promise<ArrayBuffer | Uint8Array> }} settings
   *   `special` gives `kernbox/export/special.wasm`, and is called for each module that needs it.
   *   The limits are for its constants, and for calls unless they have their own. The last three are releases to follow.
   * @param {Text} [earlier] Its constants serve as far as the text before them is the same.
   */
  constructor(engine, source, settings = {}, earlier = undefined) {
    this.engine = engine;
    this.source = source;
    this.settings = settings;
    this.#computed = earlier ? [...earlier.#computed] : [];
  }

  /** Throws a `CompileError` if the engine refuses. @param {Request} request @returns {Reply | Promise<Reply>} */
  ask(request) {
    const computed = this.#computed.map(({ told }) => told);
    const whole = JSON.stringify({ ...this.settings, ...request, source: this.source, computed });
    return andThen(this.engine.answer(new TextEncoder().encode(whole)), (bytes) => {
      const reply = this.#read(bytes);
      if (reply.problem) throw new CompileError(reply.problem);
      return andThen(this.#completed(reply), (whole) => (whole.wanted ? this.#compute(whole, request) : whole));
    });
  }

  /** @param {Uint8Array} bytes @returns {Reply} */
  #read(bytes) {
    const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
    /** @type {Reply} */
    const reply = JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)));
    if (!reply.pieces) return reply;
    const kept = new Map(this.#computed.flatMap(({ pieces }) => [...pieces]));
    const parts = [bytes.subarray(end), ...reply.pieces.map((number) => kept.get(number) ?? new Uint8Array())];
    const module = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
    parts.reduce((offset, part) => {
      module.set(part, offset);
      return offset + part.length;
    }, 0);
    return { ...reply, module };
  }

  /** Appends the section with the special functions, if the module needs that. @param {Reply} reply */
  #completed(reply) {
    const { module, needs_special } = reply;
    if (!module || !needs_special) return reply;
    if (!this.settings.special) {
      const message = "this kernel needs scipy.special for browsers, which has not been given to the engine";
      throw new CompileError({ title: "NotPortable", message, stage: "exporting" });
    }
    return andThen(this.settings.special(), (functions) => {
      const name = new TextEncoder().encode("kernbox.special");
      const size = 1 + name.length + functions.byteLength;
      // The size is in LEB128, which may be padded.
      const head = [0, ...[0, 7, 14, 21].map((shift) => ((size >> shift) & 127) | 128), 0, name.length, ...name];
      const whole = new Uint8Array(module.length + head.length + functions.byteLength);
      whole.set(module);
      whole.set(head, module.length);
      whole.set(new Uint8Array(functions), module.length + head.length);
      return { ...reply, module: whole };
    });
  }

  /** Runs the module of a constant that the engine wants, and asks again. @param {Reply} reply @param {Request} request */
  #compute({ wanted: { position, key } = { position: 0, key: "" }, module }, request) {
    const pieces = new Map();
    const keep = (/** @type {Uint8Array} */ bytes) => pieces.set(++Text.#pieceCount, bytes) && Text.#pieceCount;
    /** @type {object} */
    let told;
    try {
      const kernel = this.#loaded(module, { tagged: true, keepsOrder: true, print() {} });
      const type = kernel.manifest.result;
      told = { key, type, value: stored(type, kernel(), keep) };
    } catch (error) {
      if (!(error instanceof KernelError)) throw error;
      told = { key, raised: error.name, message: error.message };
    }
    this.#computed.splice(position, Infinity, { told, pieces });
    return this.ask(request);
  }

  /** @param {BufferSource | undefined} module @param {Options} options */
  #loaded(module, options) {
    const { memory, timeout } = this.settings;
    return loadSync(/** @type {BufferSource} */ (module), { memory, timeout, ...options });
  }

  /** The kernel for some types. It polls if it has a time limit. @param {Request} request @param {Options} options @returns {Kernel | Promise<Kernel>} */
  compile(request, options = {}) {
    const { timeout } = { ...this.settings, ...options };
    const reply = this.ask({ module: timeout === undefined ? "plain" : "polling", ...request });
    return andThen(reply, ({ module }) => this.#loaded(module, options));
  }

  /** A function that compiles for the types of its arguments. @param {string} name @param {Options} options */
  function(name, options = {}) {
    const kernels = new Map();
    return (/** @type {unknown[]} */ ...values) => {
      const types = values.map((value) => ({ type: typeOf(value) }));
      const key = JSON.stringify(types);
      if (!kernels.has(key)) kernels.set(key, this.compile({ function: name, arguments: types }, options));
      return andThen(kernels.get(key), (kernel) => kernel(...values));
    };
  }

  /**
   * The value of an expression, and the type with which to pass it to a kernel of this text.
   * @param {string} expression @returns {{ type: Type, value: unknown } | Promise<{ type: Type, value: unknown }>}
   */
  evaluate(expression) {
    const compiled = this.compile(
      { lambda: `lambda: (\n${expression}\n)` },
      { tagged: true, keepsOrder: true, print() {} },
    );
    return andThen(compiled, (/** @type {Kernel} */ kernel) => {
      const value = kernel();
      return { type: typeAsArgument(kernel.manifest.result, value), value };
    });
  }
}
