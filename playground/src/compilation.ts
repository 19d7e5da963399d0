// Keeps the compiler's views in step with the text: one request at a time, always for the latest state.

import { batch, computed, effect, signal } from "@preact/signals";
import { type Analysis, type Call, type Details, type Problem, withGuesses } from "./answers";
import { analyse, hasServer } from "./engine/jobs";
import { lineMap, renumbered } from "./stages/renumbering";
import { call, source, view } from "./state";

/** The last call that compiled. It stays on show while the text is broken. */
export const lastGood = signal<{ call: Call; analysis: Analysis } | null>(null);
/** The last call that the engine answered for, and what is wrong with it. */
export const checked = signal<{ call: Call; problem?: Problem } | null>(null);
/** Why the view on show could not be made, though the kernel compiled. */
export const detailProblem = signal<{ detail: keyof Details; problem: Problem } | null>(null);

/** Of the last call that compiled, with the numbers that its lines have now. */
export const analysis = computed(() => {
  const good = lastGood.value;
  const moved = good && lineMap(good.call.source, source.value);
  return moved ? renumbered(good.analysis, moved) : good?.analysis;
});
export const isSettled = computed(() => checked.value?.call === call.value);

/** Whether a view is of native code, which a page alone cannot make. */
export const lacksServer = (name: string) => !hasServer && (name === "clif" || name === "asm");

const wantedDetail = computed(() =>
  view.value === "result" || view.value === "types" || lacksServer(view.value) ? null : view.value,
);

const RETRY_DELAY = 2000;
/** Whether to ask again about a call for which the server was away or busy. */
const isRetryDue = signal(false);
/** Counts the times that other work was opened. An answer about earlier work is dropped. */
let opening = 0;

export function forgetCompilation() {
  opening++;
  batch(() => {
    lastGood.value = null;
    checked.value = null;
    detailProblem.value = null;
  });
}

/** Asks for whatever is missing. Returns whether anything was. */
async function step(): Promise<boolean> {
  const [current, detail, good, asked] = [call.value, wantedDetail.value, lastGood.value, opening];
  if (!isSettled.value || isRetryDue.value) {
    isRetryDue.value = false;
    const { value, problem } = withGuesses(current, await analyse(current, detail));
    if (asked !== opening) return true;
    batch(() => {
      checked.value = { call: current, problem };
      detailProblem.value = null;
      if (value) lastGood.value = { call: current, analysis: value };
    });
    return true;
  }
  if (!good || !detail || good.analysis.details[detail] || detailProblem.value?.detail === detail) return false;
  const { value, problem } = await analyse(good.call, detail);
  if (asked !== opening) return true;
  const details = { ...good.analysis.details, ...value?.details };
  if (problem) detailProblem.value = { detail, problem };
  else lastGood.value = { call: good.call, analysis: { ...good.analysis, details } };
  return true;
}

export function compileAsYouType() {
  let isBusy = false;
  async function catchUp() {
    if (isBusy) return;
    isBusy = true;
    try {
      while (await step());
    } finally {
      isBusy = false;
    }
  }
  const wanted = computed(() => [call.value, wantedDetail.value, checked.value, isRetryDue.value]);
  effect(() => {
    const problems = [checked.value?.problem, detailProblem.value?.problem];
    if (!problems.some((problem) => problem?.ofServer === "passing")) return;
    const timer = setTimeout(() => (isRetryDue.value = true), RETRY_DELAY);
    return () => clearTimeout(timer);
  });
  effect(() => void (wanted.value && queueMicrotask(catchUp)));
}
