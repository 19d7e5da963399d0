// Calls the kernel through the same loader that `kernbox compile` writes out.

import { KernelError, load } from "#loader";
import type { Answer, Exported, Outcome } from "../server/api";
import { digest, isSame } from "./bits";
import { fromLoader, toLoader } from "./values";

/** A quick kernel is called again for this long, and the best time is shown. */
const TIMING_MILLISECONDS = 150;
const MAX_CALLS = 200;

/** What the first call printed. */
let output = "";

async function run({
  wasm,
  arguments: given,
  memory,
  timeout,
  output: limit,
  fingerprint,
}: Exported): Promise<Outcome> {
  const began = performance.now();
  let isFirst = true;
  function print(text: string) {
    if (!isFirst) return;
    if (output.length + text.length > limit) {
      throw new KernelError("MemoryLimitExceeded", `the call would print more than its limit of ${limit} characters`);
    }
    output += text;
  }
  const kernel = await load(wasm, { memory, tagged: true, print });
  const loaded = performance.now();
  function callOnCopies() {
    const values = structuredClone(given).map(({ value }) => toLoader(value));
    const start = performance.now();
    return { result: kernel(...values), milliseconds: performance.now() - start, values };
  }
  postMessage("calling");
  const first = callOnCopies();
  isFirst = false;
  let best = first.milliseconds;
  // An engine optimises code only for the calls after the first, so a second is made if the limit leaves room.
  if (best < (timeout * 1000) / 4) best = Math.min(best, callOnCopies().milliseconds);
  for (let calls = 2; calls < MAX_CALLS && performance.now() + best < loaded + TIMING_MILLISECONDS; calls++) {
    best = Math.min(best, callOnCopies().milliseconds);
  }
  postMessage("called");
  const changed = kernel.manifest.parameters
    .map((parameter, at) => ({ ...parameter, before: given[at], value: first.values[at] }))
    .filter(({ before, value }) => before?.watched && !isSame(value, toLoader(before.value)));
  const seconds = { run: best / 1000, compile: (loaded - began) / 1000, without_simd: null };
  const named = changed.map(({ name, value }): [string, unknown] => [name, value]);
  return {
    result: fromLoader(kernel.manifest.result, first.result),
    changed: changed.map(({ name, type, value }) => ({ name, value: fromLoader(type, value) })),
    digest: await digest(first.result, named),
    fingerprint,
    seconds,
  };
}

function failure(error: Error): Answer<Outcome> {
  const line = error instanceof KernelError ? (error.line ?? undefined) : undefined;
  return { problem: { title: error.name, message: error.message, line, ofCall: error instanceof KernelError } };
}

self.onmessage = async ({ data }: MessageEvent<Exported>) => {
  const answer = await run(data).then((value) => ({ value }), failure);
  postMessage({ ...answer, output });
};
