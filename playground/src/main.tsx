import "./styles/base.css";
import "./styles/layout.css";
import "./styles/code.css";
import "./styles/views.css";
import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./App";
import { checked, compileAsYouType } from "./compilation";
import { keepForOffline } from "./engine/files";
import { followHistory } from "./history";
import { startAndShow, USUAL_PLACE } from "./run/runs";
import { notice } from "./state";
import { restoreTheme } from "./theme";

const NOTICE_DURATION = 8000;

restoreTheme();
followHistory();
compileAsYouType();
// Not before the first result, which would have to share the network.
const stopWaiting = effect(() => {
  if (!checked.value || checked.value.problem?.ofServer) return;
  void keepForOffline();
  stopWaiting();
});
effect(() => {
  const timer = notice.value ? setTimeout(() => (notice.value = ""), NOTICE_DURATION) : undefined;
  return () => clearTimeout(timer);
});
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  startAndShow(event.shiftKey ? "browser" : USUAL_PLACE);
});
render(<App />, document.body.appendChild(Object.assign(document.createElement("div"), { id: "page" })));
