// The functions of `scipy.special`, from the module that `special/web` builds. A module that needs it has it in a section.

import { invalid } from "./numerals.mjs";

/** As in `Exchange` there. */
const [EXCHANGE_WORDS, SIGNATURE_BYTES, TOO_LARGE] = [10, 48, -2];

/** As Rust writes it. */
const scientific = (/** @type {number} */ size) => (size < Infinity ? size.toExponential().replace("+", "") : "inf");

/** @param {() => BufferSource} bytes @returns {(signature: string, words: bigint[]) => bigint[]} */
export function specialFunctions(bytes) {
  /** @type {WebAssembly.Module | undefined} */
  let module;
  /** @type {any} */
  let exports;
  let [address, named, exchange] = [0, "", new BigInt64Array()];
  return (signature, words) => {
    if (!exports) {
      module ??= new WebAssembly.Module(bytes());
      exports = new WebAssembly.Instance(module).exports;
      [address, named] = [exports.exchange(), ""];
    }
    const { memory } = exports;
    if (signature !== named) {
      const spelled = new TextEncoder().encode(signature.padEnd(SIGNATURE_BYTES, "\0"));
      new Uint8Array(memory.buffer, address + 8 * EXCHANGE_WORDS, SIGNATURE_BYTES).set(spelled);
      [named, exchange] = [signature, new BigInt64Array(memory.buffer, address, EXCHANGE_WORDS)];
    }
    exchange.set(words);
    const name = () => `scipy.special.${signature.split(":")[0]}`;
    let count;
    try {
      count = exports.evaluate();
    } catch (cause) {
      exports = undefined;
      throw new Error(`${name()} failed; this is a fault in kernbox, please report it`, { cause });
    }
    // Its memory may have grown.
    if (exchange.length === 0) exchange = new BigInt64Array(memory.buffer, address, EXCHANGE_WORDS);
    if (count === TOO_LARGE) {
      const [magnitude, limit] = Array.from(new Float64Array(memory.buffer, address, 2), scientific);
      throw invalid(`${name()} would take too long for ${magnitude}; a kernel allows ${limit}`);
    }
    if (count < 0) throw new Error(`the module calls ${name()}, which its functions lack; export it again`);
    return [...exchange.subarray(0, count)];
  };
}
