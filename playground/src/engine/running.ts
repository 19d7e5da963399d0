// Calls a kernel, through the same loader that `kernbox compile` writes out, and times it.

import { CompileError, type Request, type Text } from "#engine/engine.mjs";
import { typeAsArgument } from "#engine/types.mjs";
import type { Kernel, Options } from "#loader/kernbox.mjs";
import { KernelError, type Type } from "#loader/values.mjs";
import type { Limits, Outcome, Problem } from "../answers";
import type { Given } from "./arguments";
import { digest, isSame } from "./bits";
import { copyOf, type Spell, shown } from "./values";

/** A quick kernel is called again for this long, and the best time is shown. */
const TIMING_MILLISECONDS = 150;
const MAX_CALLS = 200;
const MAX_WARNINGS = 20;
const MAX_CHARACTERS = 20_000;
/** Each takes a compilation. */
const MAX_SPELLED_TYPES = 8;

/** The least step of the clock, in milliseconds. */
const TICK = Math.min(
  ...Array.from({ length: 3 }, () => {
    const start = performance.now();
    let now = start;
    while (now === start) now = performance.now();
    return now - start;
  }),
);

/** The server has objects of Python's for these, and so another digest. */
const isComparable = (types: Type[]) => !/"kind":"(object|known|bytearray)"|"head_at"/.test(JSON.stringify(types));

export class Runner {
  /** What the first call printed. */
  output = "";
  warnings: Problem[] = [];
  #calls = 0;
  #spellers = new Map<string, Kernel | undefined>();

  /** `announce` is given the time limit before each call, and null after it. */
  constructor(
    readonly text: Text,
    readonly limits: Limits,
    readonly announce: (seconds: number | null) => void,
  ) {}

  #print = (text: string) => {
    if (this.#calls > 1) return;
    const limit = this.limits.output;
    if (this.output.length + text.length > limit) {
      throw new KernelError("MemoryLimitExceeded", `the call would print more than its limit of ${limit} characters`);
    }
    this.output += text;
  };

  #warn: Options["warn"] = ({ category, message, line }) => {
    if (this.#calls > 1 || this.warnings.length >= MAX_WARNINGS) return;
    this.warnings.push({ title: category, message, line: line ?? undefined });
  };

  #timed(kernel: Kernel, given: Given[]) {
    const once = () => {
      const values = given.map(({ value }) => copyOf(value));
      this.#calls++;
      this.announce(this.limits.timeout);
      const start = performance.now();
      try {
        return { result: kernel(...values), milliseconds: performance.now() - start, values };
      } finally {
        this.announce(null);
      }
    };
    const [began, first] = [performance.now(), once()];
    const times = [first.milliseconds];
    try {
      // An engine optimises code only for the calls after the first, so a second is made if the limit leaves room.
      if (first.milliseconds < (this.limits.timeout * 1000) / 4) times.push(once().milliseconds);
      while (times.length < MAX_CALLS && performance.now() + Math.min(...times) < began + TIMING_MILLISECONDS) {
        times.push(once().milliseconds);
      }
    } catch (error) {
      // A kernel that draws may raise in one call and not in another.
      if (!(error instanceof KernelError)) throw error;
    }
    // A coarse clock gives zero for most short calls, and one tick for the others. Any more was a disturbance.
    const undisturbed = times.filter((time) => time < 1.5 * TICK);
    const best = Math.min(...times) || undisturbed.reduce((a, b) => a + b) / undisturbed.length;
    return { ...first, seconds: best / 1000 };
  }

  #spell: Spell = async (declared, value) => {
    const type = typeAsArgument(declared, value);
    const key = JSON.stringify(type);
    try {
      if (!this.#spellers.has(key) && this.#spellers.size < MAX_SPELLED_TYPES) {
        this.#spellers.set(key, undefined);
        const lambda = `def spell(x):\n    from builtins import repr, str\n    return ${type.kind === "array" ? "str" : "repr"}(x)`;
        this.#spellers.set(key, await this.text.compile({ lambda, arguments: [{ type }] }, { print() {} }));
      }
      return (this.#spellers.get(key)?.(value) as string | undefined)?.slice(0, MAX_CHARACTERS);
    } catch (error) {
      if (error instanceof CompileError || error instanceof KernelError) return undefined;
      throw error;
    }
  };

  /** It gets what is left of the time limit. */
  async #secondsWithoutSimd(request: Request, given: Given[], taken: number) {
    const timeout = Math.max(this.limits.timeout - taken, TIMING_MILLISECONDS / 1000);
    const kernel = await this.text.compile(
      { ...request, without: ["vectorise"] },
      { timeout, print: this.#print, warn: this.#warn },
    );
    try {
      return this.#timed(kernel, given).seconds;
    } catch (error) {
      if (error instanceof KernelError) return null;
      throw error;
    }
  }

  async run(request: Request, given: Given[], timesScalar: boolean): Promise<Outcome> {
    const began = performance.now();
    const kernel = await this.text.compile(request, { tagged: true, print: this.#print, warn: this.#warn });
    const compile = (performance.now() - began) / 1000;
    const { result, values, seconds } = this.#timed(kernel, given);
    const { manifest } = kernel;
    const all = manifest.parameters.map(({ name, type, layout }, at) => ({
      name,
      type: layout ?? type,
      value: values[at],
    }));
    const changed = all.filter(({ value }, at) => !isSame(value, given[at]?.value));
    const named = (some: Given[]) => some.map(({ name, value }): [string, unknown] => [name, value]);
    const canCompare = isComparable([manifest.result, ...all.map(({ type }) => type)]);
    const shownChanges = [];
    for (const { name, type, value } of changed)
      shownChanges.push({ name, value: await shown(type, value, this.#spell) });
    const without_simd = timesScalar ? await this.#secondsWithoutSimd(request, given, seconds) : null;
    return {
      result: await shown(manifest.result, result, this.#spell),
      changed: shownChanges,
      digest: canCompare && !timesScalar ? await digest(result, named(changed)) : null,
      fingerprint: canCompare && !timesScalar ? await digest(null, named(given)) : null,
      seconds: { run: seconds, compile, without_simd },
    };
  }
}
