// Runs an exported module in a Web Worker, which can be stopped whatever the kernel is doing.

import type { Answer, Exported, Outcome } from "../server/api";
import workerUrl from "./worker?worker&url";

declare const trustedTypes:
  | { createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string } }
  | undefined;

// The page's only trusted type: whatever it is given, it names the worker.
const policy =
  typeof trustedTypes === "undefined"
    ? undefined
    : trustedTypes.createPolicy("worker", { createScriptURL: () => workerUrl });

export async function runInWorker(exported: Exported, signal: AbortSignal): Promise<Answer<Outcome>> {
  const worker = new Worker(policy?.createScriptURL("") ?? workerUrl, { type: "module" });
  let timer: number | undefined;
  try {
    return await new Promise((resolve, reject) => {
      const { timeout } = exported;
      const overdue = { title: "TimeLimitExceeded", message: `the call ran past its time limit of ${timeout} s` };
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.onerror = ({ message }) => resolve({ problem: { title: "The worker failed", message: message ?? "" } });
      worker.onmessage = ({ data }: MessageEvent<Answer<Outcome> | "calling" | "called">) => {
        if (data === "calling") timer = setTimeout(() => resolve({ problem: overdue }), timeout * 1000);
        else if (data === "called") clearTimeout(timer);
        else resolve(data);
      };
      worker.postMessage(exported);
    });
  } finally {
    clearTimeout(timer);
    worker.terminate();
  }
}
