// Keeps the work in step with the browser's history: each entry has a draft, and an address that can be shared.

import { batch, effect } from "@preact/signals";
import { newId } from "./call/uploads";
import { forgetCompilation } from "./compilation";
import { loadDraft, saveDraft } from "./drafts";
import { type Example, GALLERY } from "./gallery";
import { fragment, readLink } from "./link";
import { forgetRuns, start, USUAL_PLACE } from "./run/runs";
import { notice, openWork, source, type Work, work, workOf } from "./state";

/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_DELAY = 400;

/** The id of the entry on show. */
let entry = "";
/** The work as a link or an example gave it. Until that changes, the entry's address and draft need no writing. */
let opened: Work | undefined;

/** Nothing that was made of the earlier work stays on show. */
function show(next: Work, isDraft = false) {
  batch(() => {
    forgetRuns();
    forgetCompilation();
    openWork(next);
    opened = isDraft ? undefined : work.peek();
  });
}

function showExample(example: Example) {
  show(workOf(example));
  if (example.runs) void start(USUAL_PLACE);
}

/** A link's kernel is compiled, but runs only when the visitor asks. */
function openEntry() {
  entry = history.state?.entry ?? newId();
  if (!history.state?.entry) history.replaceState({ entry }, "");
  const draft = loadDraft(entry);
  const found = draft?.work ?? (location.hash ? readLink(location.hash) : undefined);
  notice.value = typeof found === "string" ? found : "";
  if (draft?.lost.length) notice.value = `Upload ${draft.lost.join(" and ")} again: the browser could not keep it.`;
  if (typeof found === "object") show(found, draft !== undefined);
  else if (!found || !source.value) showExample(GALLERY[0]);
}

export function writeAddress() {
  const link = fragment();
  // Rewriting the address, even with itself, can cancel a step back that is under way.
  if (link !== location.hash) history.replaceState({ entry }, "", link);
}

/** The way back to what was being written is the browser's Back button. */
export function openExample(example: Example) {
  writeAddress();
  entry = newId();
  history.pushState({ entry }, "");
  showExample(example);
  writeAddress();
}

export function followHistory() {
  openEntry();
  effect(() => {
    if (work.value === opened) return;
    saveDraft(entry, work.value);
    const timer = setTimeout(writeAddress, ADDRESS_DELAY);
    return () => clearTimeout(timer);
  });
  // `hashchange` comes later, by when the timer above may have overwritten the address that was returned to.
  addEventListener("popstate", openEntry);
}
