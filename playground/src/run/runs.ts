// Starts, cancels and remembers runs, on the server and in this browser.

import { batch, signal } from "@preact/signals";
import { type Answer, type Call, type Outcome, withGuesses } from "../answers";
import { outdatedUploads } from "../call/uploads";
import { checked } from "../compilation";
import { hasServer, runInBrowser } from "../engine/jobs";
import { runOnServer } from "../server/api";
import { call, view } from "../state";

export type Place = "server" | "browser";
export const USUAL_PLACE: Place = hasServer ? "server" : "browser";

export interface Run extends Answer<Outcome> {
  call: Call;
  place: Place;
  cancelled?: boolean;
  /** For a run in the browser, whether the server's run of the same call gave the same bits. */
  agrees?: boolean;
  /** Or else why the two cannot be compared, if there was such a run. */
  incomparable?: string;
  /** The uploads whose files have changed on the disk since. */
  outdated?: string[];
}

export const lastRun = signal<Run | null>(null);
export const running = signal<{ place: Place; controller: AbortController } | null>(null);
let lastOnServer: Run | undefined;

async function inBrowser(current: Call, signal: AbortSignal): Promise<Partial<Run>> {
  const answer = await runInBrowser(current, signal);
  const [own, reference] = [answer.value, lastOnServer?.call === current ? lastOnServer.value : undefined];
  if (!own || !reference) return answer;
  if (!own.digest || !own.fingerprint) {
    const incomparable = isSecureContext ? "not for objects of this kind" : "needs a page that comes over HTTPS";
    return { ...answer, incomparable };
  }
  if (own.fingerprint !== reference.fingerprint) return { ...answer, incomparable: "random arguments need a seed" };
  return { ...answer, agrees: own.digest === reference.digest };
}

export async function start(place: Place) {
  cancel();
  const [current, controller] = [call.value, new AbortController()];
  running.value = { place, controller };
  // A failure to reach the server is not a property of the text, so it is worth asking again.
  if (checked.value?.problem && !checked.value.problem.line) checked.value = null;
  let finished: Run = { call: current, place, cancelled: true };
  try {
    const answer = await (place === "server" ? runOnServer : inBrowser)(current, controller.signal);
    finished = { call: current, place, ...withGuesses(current, answer), outdated: await outdatedUploads(current) };
  } catch (error) {
    if (!controller.signal.aborted) throw error;
  } finally {
    if (running.value?.controller === controller) {
      if (place === "server") lastOnServer = finished;
      batch(() => {
        lastRun.value = finished;
        running.value = null;
      });
    }
  }
}

export function startAndShow(place: Place) {
  view.value = "result";
  // On a narrow screen the result lies below the form.
  document.querySelector(".views")?.scrollIntoView({ block: "nearest" });
  void start(place);
}

export function cancel() {
  running.value?.controller.abort();
}

export function forgetRuns() {
  cancel();
  batch(() => {
    running.value = null;
    lastRun.value = null;
  });
}
