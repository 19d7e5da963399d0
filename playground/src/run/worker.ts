// Calls the kernel through the same loader that `kernbox compile` writes out.

import { KernelError, load } from "#loader";
import type { Answer, Exported, Outcome } from "../server/api";
import { isSame } from "./compare";
import { fromLoader, toLoader } from "./values";

/** A quick kernel is called again for this long, and the best time is shown. */
const TIMING_MILLISECONDS = 150;
const MAX_CALLS = 200;

async function run({ wasm, arguments: given, memory, timeout, fingerprint }: Exported): Promise<Outcome> {
  const began = performance.now();
  const kernel = await load(wasm, { memory });
  const loaded = performance.now();
  function callOnCopies() {
    const copies = structuredClone(given);
    const values = copies.map(({ value }) => toLoader(value));
    const start = performance.now();
    return { result: kernel(...values), milliseconds: performance.now() - start, copies };
  }
  postMessage("calling");
  const first = callOnCopies();
  let best = first.milliseconds;
  // An engine optimises code only for the calls after the first, so a second is made if the limit leaves room.
  if (best < (timeout * 1000) / 4) best = Math.min(best, callOnCopies().milliseconds);
  for (let calls = 2; calls < MAX_CALLS && performance.now() + best < loaded + TIMING_MILLISECONDS; calls++) {
    best = Math.min(best, callOnCopies().milliseconds);
  }
  const changed = first.copies.filter(({ value, watched }, at) => watched && !isSame(value, given[at]?.value));
  const seconds = { run: best / 1000, compile: (loaded - began) / 1000, without_simd: null };
  return { result: fromLoader(kernel.manifest.result, first.result), changed, fingerprint, seconds };
}

function failure(error: Error): Answer<Outcome> {
  const line = error instanceof KernelError ? (error.line ?? undefined) : undefined;
  if (error.name !== "NotPortable") return { problem: { title: error.name, message: error.message, line } };
  return { problem: { title: "Cannot run in a browser", message: error.message, line, hint: "use Run instead" } };
}

self.onmessage = async ({ data }: MessageEvent<Exported>) => {
  postMessage(await run(data).then((value) => ({ value }), failure));
};
