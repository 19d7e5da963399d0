// Read-only text in which each line is tied to a line of the source.

import { standardKeymap } from "@codemirror/commands";
import { searchKeymap } from "@codemirror/search";
import { EditorState, RangeSetBuilder, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, keymap } from "@codemirror/view";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Listing as Text } from "../answers";
import { element } from "../editor/annotations";
import { appearance, hueOf } from "../editor/appearance";
import { isSelected, selection, selectLine, tiedLines } from "../state";
import { language, type Syntax } from "./syntax";

export type Change = "added" | "removed" | "skipped" | undefined;

export interface Rows extends Text {
  changes?: Change[];
}

export function useTiedLines(lines: number[]) {
  useLayoutEffect(() => {
    tiedLines.value = [...new Set(lines)];
    return () => {
      tiedLines.value = [];
    };
  }, [lines]);
}

class Origin extends GutterMarker {
  constructor(
    readonly label: string,
    override readonly elementClass: string,
  ) {
    super();
  }
  override eq(other: Origin) {
    return other.label === this.label && other.elementClass === this.elementClass;
  }
  override toDOM() {
    return element("span", "", this.label);
  }
}

const setRows = StateEffect.define<Rows>();

const shown = StateField.define({
  create: () => ({ rows: { text: "", lines: [] } as Rows, decorations: Decoration.none }),
  update(value, { effects, newDoc }) {
    const rows = effects.find((effect) => effect.is(setRows))?.value as Rows | undefined;
    if (!rows) return value;
    const decorations = new RangeSetBuilder<Decoration>();
    for (const [row, line] of rows.lines.slice(0, newDoc.lines).entries()) {
      const classes = [rows.changes?.[row], isSelected(line) && "lit"].filter(Boolean).join(" ");
      if (classes)
        decorations.add(newDoc.line(row + 1).from, newDoc.line(row + 1).from, Decoration.line({ class: classes }));
    }
    return { rows, decorations: decorations.finish() };
  },
  provide: (self) => EditorView.decorations.from(self, ({ decorations }) => decorations),
});

const origins = gutter({
  class: "origins",
  lineMarkerChange: (update) => update.state.field(shown) !== update.startState.field(shown),
  lineMarker({ state }, { from }) {
    const [{ lines }, row] = [state.field(shown).rows, state.doc.lineAt(from).number - 1];
    const line = lines[row];
    return line ? new Origin(line === lines[row - 1] ? "" : `${line}`, `tied ${hueOf(line)}`) : null;
  },
});

function createViewer(parent: HTMLElement, syntax: Syntax, label: string) {
  const follow = EditorView.updateListener.of(({ state, transactions }) => {
    if (!transactions.some((transaction) => transaction.isUserEvent("select"))) return;
    selectLine(state.field(shown).rows.lines[state.doc.lineAt(state.selection.main.head).number - 1] ?? 0);
  });
  const extensions = [
    appearance,
    language(syntax),
    shown,
    origins,
    follow,
    EditorState.readOnly.of(true),
    keymap.of([...standardKeymap, ...searchKeymap]),
    EditorView.contentAttributes.of({ "aria-label": label, inputmode: "none" }),
  ];
  return new EditorView({ parent, extensions });
}

/** The first row of each run of selected rows. */
const litRuns = ({ lines }: Rows) =>
  [...lines.keys()].filter((row) => isSelected(lines[row] ?? 0) && !isSelected(lines[row - 1] ?? 0));

/** The run that starts the screenful with most selected rows. The first is often only what was hoisted from a loop. */
function fullestRun(rows: Rows): number | undefined {
  const runs = litRuns(rows);
  const counts = runs.map((start) => rows.lines.slice(start, start + 25).filter(isSelected).length);
  return runs[counts.indexOf(counts.reduce((a, b) => Math.max(a, b), 0))];
}

function reveal(viewer: EditorView, row: number) {
  const anchor = viewer.state.doc.line(Math.min(row + 1, viewer.state.doc.lines)).from;
  viewer.dispatch({ selection: { anchor } });
  // Scrolling only this element keeps the editor in place where the whole page scrolls.
  viewer.scrollDOM.scrollTop = viewer.lineBlockAt(anchor).top - viewer.scrollDOM.clientHeight / 3;
}

interface ListingProps {
  rows: Rows;
  syntax: Syntax;
  label: string;
  children?: ComponentChildren;
}

export function Listing({ rows, syntax, label, children }: ListingProps) {
  const parent = useRef<HTMLDivElement>(null);
  const viewer = useRef<EditorView | null>(null);
  const [selected, runs] = [selection.value, litRuns(rows)];
  useTiedLines(rows.lines);
  useLayoutEffect(() => {
    viewer.current = createViewer(parent.current as HTMLElement, syntax, label);
    return () => viewer.current?.destroy();
  }, [syntax, label]);
  useLayoutEffect(() => {
    const view = viewer.current;
    if (!view) return;
    const [isNew, top] = [view.state.field(shown).rows.text !== rows.text, view.scrollDOM.scrollTop];
    const changes = isNew ? { from: 0, to: view.state.doc.length, insert: rows.text } : undefined;
    view.dispatch({ changes, effects: setRows.of(rows) });
    if (isNew) view.scrollDOM.scrollTop = top;
    const row = isNew || selected?.origin === "source" ? fullestRun(rows) : undefined;
    if (row !== undefined) reveal(view, row);
  }, [rows, selected]);

  function revealNext() {
    const view = viewer.current;
    const row = view ? view.state.doc.lineAt(view.state.selection.main.head).number - 1 : 0;
    if (view) reveal(view, runs.find((start) => start > row) ?? runs[0] ?? 0);
  }

  const lines =
    selected &&
    (selected.first === selected.last ? `line ${selected.first}` : `lines ${selected.first}–${selected.last}`);
  return (
    <div class="listing fills">
      <div class="tools">
        {children}
        <span class="aside count">
          {selected
            ? `${rows.lines.filter(isSelected).length} of ${rows.lines.length} from ${lines}`
            : `${rows.lines.length} lines`}
        </span>
        {runs.length > 1 && (
          <button type="button" class="small" onClick={revealNext}>
            Next
          </button>
        )}
      </div>
      <div class="code fills" ref={parent} />
    </div>
  );
}
