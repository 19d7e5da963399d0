import "./styles/base.css";
import "./styles/layout.css";
import "./styles/code.css";
import "./styles/views.css";
import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./App";
import { compileAsYouType } from "./compilation";
import { GALLERY } from "./gallery";
import { fragment, restore } from "./link";
import { forgetRuns, showExample, startAndShow } from "./run/runs";
import { notice, source } from "./state";
import { restoreTheme } from "./theme";

/** Browsers limit how often a page may rewrite its address. */
const ADDRESS_DELAY = 400;
const NOTICE_DURATION = 8000;

/** A link's kernel is compiled, but runs only when the visitor asks. */
function openAddress() {
  forgetRuns();
  const complaint = location.hash ? restore(location.hash) : undefined;
  notice.value = complaint ?? "";
  if (!location.hash || (complaint && !source.value)) showExample(GALLERY[0]);
}

function after(delay: number, action: () => void) {
  const timer = setTimeout(action, delay);
  return () => clearTimeout(timer);
}

restoreTheme();
openAddress();
compileAsYouType();
const opening = fragment();
effect(() => {
  const link = fragment();
  // Rewriting the address, even with itself, can cancel a step back that is under way.
  return after(ADDRESS_DELAY, () => link !== (location.hash || opening) && history.replaceState(null, "", link));
});
effect(() => (notice.value ? after(NOTICE_DURATION, () => (notice.value = "")) : undefined));
// `hashchange` comes later, by when the timer above may have overwritten the address that was returned to.
addEventListener("popstate", openAddress);
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  startAndShow(event.shiftKey ? "browser" : "server");
});
render(<App />, document.body.appendChild(Object.assign(document.createElement("div"), { id: "page" })));
