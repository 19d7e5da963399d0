// A Web Worker that compiles and runs. Its engine is the page's own, or else the server's.

import { type Answerer, CompileError, Engine, Text } from "#engine/engine.mjs";
import { KernelError } from "#loader/values.mjs";
import type { Analysis, Answer, Call, Details, Limits, Problem } from "../answers";
import { ask } from "../server/api";
import { Evaluator, Refused } from "./arguments";
import { Runner } from "./running";

export type Job = { call: Call } & (
  | { kind: "analyse"; detail: keyof Details | null }
  | { kind: "export" }
  | { kind: "run"; timesScalar: boolean }
);
export interface Message {
  job: Job;
  engine?: WebAssembly.Module;
  /** The page's address. */
  home: string;
}
/** A kernel is being called with this time limit, or no longer; or the job is done. */
export type Report<T> = { callsFor: number | null } | { answer: Answer<T> } | "needs special";
/** The answer to the last of those: the module, or why it did not come. */
export interface Supply {
  special: ArrayBuffer | string;
}

/** As `kernbox playground` has without a configuration. */
const OWN_LIMITS: Limits = { timeout: 5, memory: 512 << 20, output: 1 << 20 };
const COMPILE_SECONDS = 30;

interface Tools {
  engine: Answerer;
  limits: Limits;
  settings: Text["settings"];
  evaluator: Evaluator;
}
let tools: Tools | undefined;
/** Its constants serve the next. */
let latest: Text | undefined;

async function fromServer<T>(home: string, job: string, request: object): Promise<T> {
  const { value, problem } = await ask<T>(home, job, request);
  if (problem) throw new Refused(problem);
  return value as T;
}

let specialBytes: ArrayBuffer | undefined;
let receive: (special: Supply["special"]) => void;

/** The page fetches it, since only its own requests are sure to be answered offline. */
async function special(): Promise<ArrayBuffer> {
  if (specialBytes) return specialBytes;
  postMessage("needs special");
  const supplied = await new Promise<Supply["special"]>((resolve) => (receive = resolve));
  if (typeof supplied === "string")
    throw new Refused({ title: "scipy.special did not load", message: supplied, ofServer: "lasting" });
  specialBytes = supplied;
  return supplied;
}

async function toolsFor({ engine: module, home }: Message): Promise<Tools> {
  const answer = async (request: Uint8Array<ArrayBuffer>) =>
    new Uint8Array(await fromServer<ArrayBuffer>(home, "engine", { request: new Blob([request]) }));
  const engine = module ? Object.assign(new Engine(module), { timeout: COMPILE_SECONDS }) : { answer };
  const limits = module ? OWN_LIMITS : await fromServer<Limits>(home, "limits", {});
  const settings = { timeout: limits.timeout, memory: limits.memory, special };
  return { engine, limits, settings, evaluator: new Evaluator(engine, settings) };
}

function problemOf(error: Error, hasArguments: boolean): Problem {
  if (error instanceof Refused) return error.problem;
  if (error instanceof CompileError) {
    const { title, message, hint, line, column, width, stage, code } = error.problem;
    const ofCall = hasArguments && stage === "compiling" && !["undefined-name", "fault"].includes(code ?? "");
    return { title, message, hint, line: line ?? undefined, column, width, ofCall };
  }
  const line = error instanceof KernelError ? (error.line ?? undefined) : undefined;
  return { title: error.name, message: error.message, line, ofCall: error instanceof KernelError };
}

async function work(message: Message): Promise<Answer<unknown>> {
  const { job } = message;
  let runner: Runner | undefined;
  try {
    tools ??= await toolsFor(message);
    const { engine, limits, settings, evaluator } = tools;
    latest = new Text(engine, job.call.source, settings, latest);
    const given = await evaluator.values(job.call, latest, job.kind !== "run");
    const request = { function: job.call.function, arguments: given.map(({ name, type }) => ({ name, type })) };
    if (job.kind === "export") return { value: (await latest.ask({ ...request, module: "plain" })).module };
    if (job.kind === "run") {
      runner = new Runner(latest, limits, (callsFor) => postMessage({ callsFor }));
      return {
        value: await runner.run(request, given, job.timesScalar),
        output: runner.output,
        warnings: runner.warnings,
      };
    }
    const began = performance.now();
    const { analysis, detail } = await latest.ask({ ...request, analysis: true, detail: job.detail });
    const [seconds, details] = [(performance.now() - began) / 1000, job.detail ? { [job.detail]: detail } : {}];
    return { value: { ...analysis, seconds, details } satisfies Analysis };
  } catch (error) {
    return { problem: problemOf(error as Error, job.call.arguments.length > 0), output: runner?.output };
  }
}

self.onmessage = async ({ data }: MessageEvent<Message | Supply>) =>
  "special" in data ? receive(data.special) : postMessage({ answer: await work(data) });
