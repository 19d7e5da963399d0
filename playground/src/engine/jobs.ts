// Hands work to two Web Workers: one compiles as the visitor types, and one runs, so that ending a run disturbs nothing else.

import type { Analysis, Answer, Call, Details, Outcome, Problem } from "../answers";
import { hasServer, newWorker, specialFunctions } from "./files";
import { headerOf } from "./npy";
import type { Job, Message, Report, Supply } from "./worker";

export { hasServer };

/** A module stops itself at its time limit, and names the line. This is for one that does not. */
const GRACE_SECONDS = 3;

class Helper {
  #started: ReturnType<typeof newWorker> | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  /** One job at a time. A signal ends the worker. */
  ask<T>(job: Job, signal?: AbortSignal): Promise<Answer<T>> {
    const answer = this.#queue.then(() => this.#work<T>(job, signal));
    this.#queue = answer.catch(() => {});
    return answer;
  }

  async #work<T>(job: Job, signal?: AbortSignal): Promise<Answer<T>> {
    signal?.throwIfAborted();
    this.#started ??= newWorker();
    const started = await this.#started.catch((error: Error) => error);
    if (started instanceof Error) {
      this.#started = undefined;
      return { problem: { title: "The compiler did not load", message: started.message, ofServer: "passing" } };
    }
    signal?.throwIfAborted();
    const { worker, engine } = started;
    const done = new AbortController();
    let timer: number | undefined;
    return new Promise<Answer<T>>((resolve, reject) => {
      const end = (problem?: Problem) => {
        worker.terminate();
        this.#started = undefined;
        if (problem) resolve({ problem });
        else reject(signal?.reason);
      };
      signal?.addEventListener("abort", () => end(), { signal: done.signal });
      // Without a message, its script has not come.
      worker.onerror = ({ message }) =>
        end({
          title: "The worker failed",
          message: message ?? "it did not load",
          ofServer: message ? "lasting" : "passing",
        });
      worker.onmessage = ({ data }: MessageEvent<Report<T>>) => {
        clearTimeout(timer);
        const supply = (special: ArrayBuffer | string) => worker.postMessage({ special } satisfies Supply);
        if (data === "needs special") specialFunctions().then(supply, (error: Error) => supply(error.message));
        else if ("answer" in data) resolve(data.answer);
        else if (data.callsFor !== null) {
          const overdue = {
            title: "TimeLimitExceeded",
            message: `the call ran past its time limit of ${data.callsFor} s`,
          };
          timer = setTimeout(() => end(overdue), Math.min((data.callsFor + GRACE_SECONDS) * 1000, 2 ** 31 - 1));
        }
      };
      worker.postMessage({ job, engine, home: location.href } satisfies Message);
    }).finally(() => {
      clearTimeout(timer);
      done.abort();
    });
  }
}

const [compiler, runner] = [new Helper(), new Helper()];

/** The header of a `.npy` file is all that its type depends on. */
function withHeaders(call: Call): Call {
  const shortened = call.arguments.map(({ file, ...rest }) => ({
    ...rest,
    file: file && { ...file, bytes: headerOf(file.bytes) },
  }));
  return { ...call, arguments: shortened };
}

export const analyse = (call: Call, detail: keyof Details | null) =>
  compiler.ask<Analysis>({ kind: "analyse", call: withHeaders(call), detail });

export const exportModule = (call: Call) =>
  compiler.ask<Uint8Array<ArrayBuffer>>({ kind: "export", call: withHeaders(call) });

/** The server times a kernel without SIMD, if there is one. */
export const runInBrowser = (call: Call, signal: AbortSignal) =>
  runner.ask<Outcome>({ kind: "run", call, timesScalar: !hasServer }, signal);
