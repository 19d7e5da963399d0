import { useRef } from "preact/hooks";
import type { Details } from "../answers";
import { analysis, checked, detailProblem, lacksServer, lastGood } from "../compilation";
import { Result } from "../results/Result";
import { VIEWS, type View, view } from "../state";
import { Empty, ProblemBox } from "../widgets";
import { FlowGraph } from "./FlowGraph";
import { Listing } from "./Listing";
import { Passes } from "./Passes";
import { Types } from "./Types";

const NAMES = Object.keys(VIEWS) as View[];

const CAPTIONS = {
  wat: "The portable WebAssembly module",
  clif: "Cranelift's IR, after its optimisations",
  asm: "Machine code for the server's processor",
};

function Detail({ name, details }: { name: keyof Details; details: Partial<Details> }) {
  if (name === "ir") return details.ir ? <Passes stages={details.ir} /> : null;
  if (name === "graph") return details.graph ? <FlowGraph graph={details.graph} /> : null;
  const rows = details[name];
  if (!rows) return null;
  return (
    <Listing key={name} rows={rows} syntax={name} label={VIEWS[name]}>
      <span class="caption">{CAPTIONS[name]}</span>
    </Listing>
  );
}

function Compiled({ name }: { name: Exclude<View, "result"> }) {
  const [good, shown, isBroken] = [lastGood.value, analysis.value, checked.value?.problem !== undefined];
  if (lacksServer(name)) {
    return (
      <Empty title="This view needs native code">
        A browser does not show the machine code that it makes. Install kernbox, run <code>kernbox playground</code>,
        and paste the end of this page's address, from the #, after the address that it opens.
      </Empty>
    );
  }
  if (!good || !shown)
    return isBroken ? <Empty title="Nothing has compiled yet">The message under the source says why.</Empty> : null;
  return (
    <>
      {isBroken && <div class="banner">Showing the last version that compiled.</div>}
      {detailProblem.value?.detail === name && <ProblemBox problem={detailProblem.value.problem} />}
      {name === "types" ? (
        <Types name={good.call.function} analysis={shown} />
      ) : (
        <Detail name={name} details={shown.details} />
      )}
    </>
  );
}

export function Views() {
  const tabs = useRef<HTMLDivElement>(null);
  function move({ key }: KeyboardEvent) {
    const here = NAMES.indexOf(view.value);
    const there = { ArrowRight: (here + 1) % NAMES.length, ArrowLeft: here - 1, Home: 0, End: -1 }[key];
    if (there === undefined) return;
    view.value = NAMES.at(there) ?? "result";
    tabs.current?.querySelector<HTMLElement>(`#tab-${view.value}`)?.focus();
  }
  return (
    <section class="panel views" aria-label="Output">
      <div class="bar tabs" role="tablist" aria-label="Views" ref={tabs} onKeyDown={move}>
        {NAMES.map((name) => (
          <button
            key={name}
            id={`tab-${name}`}
            type="button"
            role="tab"
            aria-selected={name === view.value}
            aria-controls="view"
            tabIndex={name === view.value ? 0 : -1}
            onClick={() => (view.value = name)}
          >
            {VIEWS[name]}
          </button>
        ))}
      </div>
      <div id="view" class="view fills" role="tabpanel" aria-labelledby={`tab-${view.value}`}>
        {view.value === "result" ? <Result /> : <Compiled name={view.value} />}
      </div>
    </section>
  );
}
