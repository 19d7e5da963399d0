// All that Python calls in JavaScript. `bridge.py` is the other side. The wheel has this joined with what it imports.

import { CompileError, Engine, Text } from "../../../../engine/js/engine.mjs";
import { loadSync } from "../export/kernbox.mjs";
import { KernelError } from "../export/values.mjs";
import { Crossing } from "./crossing.mjs";
import { CopyingHeap, SharedHeap, withImportedMemory } from "./memory.mjs";

/** Python has an exception waiting, and the kernel must end. */
class Stopped extends KernelError {}

/** @param {any} error @param {Crossing} crossing */
function describedError(error, crossing) {
  const { site, values } = error.raised ?? {};
  const hasArguments = site?.template === null && !/"kind":"(array|object)"/.test(JSON.stringify(site.details));
  const argument = (/** @type {any} */ type, /** @type {number} */ at) => crossing.give(type, values[at]);
  const { name, message, line } = error;
  const facts = { name, message, line, is_raised: error instanceof KernelError, ...site?.origin };
  return [JSON.stringify(facts), hasArguments ? site.details.map(argument) : undefined];
}

/** JSON has no form for a bigint, a NaN or -0. @param {string} _ @param {any} value */
function numbersAsText(_, value) {
  if (value?.im !== undefined) return [value.re, value.im];
  return Object.is(value, -0) ? "-0" : typeof value === "number" || typeof value === "bigint" ? `${value}` : value;
}

/**
 * @param {any} pyodide @param {string} folder The package's, in Pyodide's file system.
 * @param {(text: string, category?: string, line?: number) => boolean} tell Prints or warns, and says whether that failed.
 * @param {(described: string) => string | false | undefined} write Has NumPy write a value, and gives false if that failed.
 */
export function connectPython(pyodide, folder, tell, write) {
  const host = pyodide._module;
  const engine = new Engine(new WebAssembly.Module(pyodide.FS.readFile(`${folder}/_pyodide/engine.wasm`)));
  const special = () => pyodide.FS.readFile(`${folder}/export/special.wasm`);
  const told = (/** @type {Parameters<typeof tell>} */ ...parts) => {
    if (tell(...parts)) throw new Stopped("Stopped", "");
  };

  /** @param {BufferSource} module @param {any} request @param {{ is_sandboxed: boolean, timeout?: number, memory?: number }} rules */
  function callable(module, request, { is_sandboxed, timeout, memory }) {
    /** @type {Crossing | undefined} */
    let current;
    /** @type {string[]} */
    const readOnly = [];
    let hasDefaultOptions = false;
    /** @type {import("../export/routines.mjs").NumpyTexts} */
    function numpyTexts({ name, dtype, shape, items, value, columns }) {
      if (hasDefaultOptions) return undefined;
      const numbers = !dtype || columns ? null : value === undefined ? items : [value];
      const texts = write(JSON.stringify({ name, dtype, shape, numbers }, numbersAsText));
      if (texts === false) throw new Stopped("Stopped", "");
      hasDefaultOptions = texts === undefined;
      return (texts && JSON.parse(texts)) ?? undefined;
    }
    const kernel = loadSync(
      module,
      {
        timeout,
        memory,
        readOnly,
        tagged: true,
        exactText: true,
        numpyTexts,
        writesOnError: !is_sandboxed,
        print: (text) => told(text),
        warn: ({ message, category, line }) => told(message, category, line ?? 0),
        array: (_, words) => words,
        newHeap(exports, limit) {
          const heap = new (is_sandboxed ? CopyingHeap : SharedHeap)(exports, limit, host);
          /** @type {Crossing} */ (current).heap = heap;
          return heap;
        },
      },
      is_sandboxed ? undefined : { edit: withImportedMemory, imports: { host: { memory: host.memory } } },
    );
    const { parameters, inputs, result } = kernel.manifest;
    const used = inputs.flatMap(({ given }) => given ?? []);
    const types = [...request.arguments, ...used.map((at) => request.given[at])].map(({ type }) => type);
    const names = [...parameters.map(({ name }) => name), ...used.map(() => "a global")];

    /** Gives the changed containers, the result or the error, and the peak of memory. @param {[unknown[], number[]]} given */
    function call([data, unchangeable]) {
      if (current)
        return [[], undefined, describedError(new Error("it is called while it prints or warns"), current), 0];
      const crossing = new Crossing(host.memory);
      [current, hasDefaultOptions] = [crossing, false];
      readOnly.splice(0, Infinity, ...unchangeable.map((at) => names[at]));
      const changes = () =>
        kernel.changed.splice(0).map(({ value, type }) => [crossing.numbers.get(value), crossing.items(type, value)]);
      try {
        const value = kernel(...types.map((type, at) => crossing.take(type, data[at])));
        return [changes(), crossing.give(result, value), undefined, kernel.peakMemory];
      } catch (error) {
        crossing.kept.clear();
        return [changes(), undefined, describedError(error, crossing), kernel.peakMemory];
      } finally {
        crossing.heap?.close(crossing.kept);
        current = undefined;
      }
    }
    return { call, facts: { used, result } };
  }

  return {
    free: (/** @type {number} */ block) => host._free(block),
    newText: (/** @type {string} */ source, /** @type {string} */ settings) =>
      new Text(engine, source, { ...JSON.parse(settings), special }),
    /** The reply as JSON; and for a module, its bytes and what calls it. @param {Text} text @param {string} asked */
    ask(text, asked) {
      const { request, rules } = JSON.parse(asked);
      engine.timeout = rules.compile_timeout ?? Infinity;
      try {
        const { module, ...reply } = /** @type {import("../../../../engine/js/engine.mjs").Reply} */ (
          text.ask(request)
        );
        const loaded = module && callable(module, request, rules);
        return { reply: JSON.stringify({ ...reply, ...loaded?.facts }), module, call: loaded?.call };
      } catch (error) {
        const problem =
          error instanceof CompileError ? error.problem : { message: `this browser cannot load the kernel: ${error}` };
        return { reply: JSON.stringify({ problem }) };
      }
    },
  };
}
