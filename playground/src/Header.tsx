import { useRef } from "preact/hooks";
import { analysis, checked, isSettled } from "./compilation";
import { exportModule } from "./engine/jobs";
import { GALLERY } from "./gallery";
import { openExample, writeAddress } from "./history";
import { loaderText } from "./loaderText";
import logo from "./logo.svg";
import { call, notice, source } from "./state";
import { toggleTheme } from "./theme";
import { duration, Icon } from "./widgets";

async function share() {
  writeAddress();
  const caveat = call.value.arguments.some(({ file }) => file) ? " Uploaded files are not part of it." : "";
  try {
    await navigator.clipboard.writeText(location.href);
    notice.value = `Link copied.${caveat}`;
  } catch {
    notice.value = `The link is in the address bar.${caveat}`;
  }
}

function save(name: string, content: BlobPart) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // A browser may start to read it only later.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function saveModule() {
  const current = call.value;
  const { value, problem } = await exportModule(current);
  if (value) save(`${current.function}.wasm`, value);
  else notice.value = `There is no module to save: ${problem?.line ? `line ${problem.line}: ` : ""}${problem?.message}`;
}

interface MenuProps {
  id: string;
  items: { title: string; summary: string; isCurrent?: boolean; choose(): unknown }[];
}

function Menu({ id, items }: MenuProps) {
  const menu = useRef<HTMLDivElement>(null);
  return (
    <div id={id} class="menu" popover="auto" ref={menu}>
      {items.map(({ title, summary, isCurrent, choose }) => (
        <button
          key={title}
          type="button"
          aria-current={isCurrent}
          onClick={() => {
            menu.current?.hidePopover();
            choose();
          }}
        >
          <strong>{title}</strong>
          <span>{summary}</span>
        </button>
      ))}
    </div>
  );
}

function Status() {
  const [known, problem] = [analysis.value, checked.value?.problem];
  const state = !isSettled.value ? "compiling" : problem ? "failed" : "compiled";
  const failure = problem?.ofServer
    ? problem.title
    : problem?.argument || problem?.guessed
      ? "Check the arguments"
      : "Does not compile";
  const success = known
    ? `${known.wasm_bytes.toLocaleString("en")} bytes of Wasm in ${duration(known.seconds)}`
    : "Compiling…";
  return (
    <span class="status" data-state={state}>
      {problem ? failure : success}
    </span>
  );
}

export function Header() {
  const examples = GALLERY.map((example) => ({
    ...example,
    isCurrent: example.source === source.value,
    choose: () => openExample(example),
  }));
  const files = [
    { title: `${call.value.function}.wasm`, summary: "The kernel, for these argument types", choose: saveModule },
    {
      title: "kernbox.mjs",
      summary: "Loads it in any page, or in Node",
      choose: () => save("kernbox.mjs", loaderText),
    },
  ];
  return (
    <header class="top">
      <h1>
        <img src={logo} alt="" />
        kernbox <span>playground</span>
      </h1>
      <button type="button" popovertarget="examples">
        Examples
        <Icon name="down" />
      </button>
      <Menu id="examples" items={examples} />
      <Status />
      <button type="button" class="quiet" aria-label="Export" popovertarget="files">
        <Icon name="download" />
        <span class="wide">Export</span>
      </button>
      <Menu id="files" items={files} />
      <button type="button" class="quiet" aria-label="Share" onClick={share}>
        <Icon name="link" />
        <span class="wide">Share</span>
      </button>
      <button
        type="button"
        class="quiet"
        aria-label="Switch between light and dark"
        title="Light or dark"
        onClick={toggleTheme}
      >
        <Icon name="theme" />
      </button>
    </header>
  );
}
