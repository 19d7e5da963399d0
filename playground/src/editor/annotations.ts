// What the compiler found, drawn on the text: inline types, types on hover and the margin's badges.
// They move with edits until the next compilation replaces them.

import { type EditorState, type Range, RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  GutterMarker,
  gutter,
  hoverTooltip,
  WidgetType,
} from "@codemirror/view";
import type { Analysis, Span } from "../answers";
import { selectLine } from "../state";
import { type LoopNote, loopNotes } from "./remarks";

export function element(tag: string, className: string, text: string): HTMLElement {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** The compiler counts code points, and the editor UTF-16 units. With no column, the span is the line's text. */
export function rangeOf(text: Text, { line = 1, column, width = 1, end }: Partial<Span>) {
  const lineAt = (number: number) => text.line(Math.max(1, Math.min(number, text.lines)));
  const offset = (number: number, column: number) =>
    lineAt(number).from + [...lineAt(number).text].slice(0, column - 1).join("").length;
  if (!column) return { from: lineAt(line).to - lineAt(line).text.trimStart().length, to: lineAt(line).to };
  return { from: offset(line, column), to: offset(...(end ?? [line, column + width])) };
}

class InlineType extends WidgetType {
  constructor(readonly text: string) {
    super();
  }
  override eq(other: InlineType) {
    return other.text === this.text;
  }
  override ignoreEvent() {
    return false;
  }
  toDOM() {
    return element("span", "inline-type", `: ${this.text}`);
  }
}

class Badge extends GutterMarker {
  constructor(readonly note: LoopNote) {
    super();
  }
  override eq({ note }: Badge) {
    return `${note.texts}` === `${this.note.texts}`;
  }
  override toDOM() {
    const badge = element("span", `badge ${this.note.verdict}`, this.note.badge);
    badge.title = this.note.texts.join("\n");
    return badge;
  }
}

interface Annotations {
  inline: DecorationSet;
  /** Never drawn: each holds a type in its `spec`. */
  typed: DecorationSet;
  badges: RangeSet<Badge>;
}

/** One range for each place. A function that is called with several types has all of them. */
function merged(text: Text, spans: (Span & { text: string })[]) {
  const places = new Map<string, { from: number; to: number; types: Set<string> }>();
  for (const span of spans) {
    const range = rangeOf(text, span);
    const key = `${range.from}:${range.to}`;
    const place = places.get(key) ?? { ...range, types: new Set() };
    places.set(key, place);
    place.types.add(span.text);
  }
  return [...places.values()]
    .filter(({ from, to }) => from < to)
    .map((place) => ({ ...place, type: [...place.types].join(" | ") }));
}

function annotate(text: Text, analysis: Analysis): Annotations {
  // A variable's type is shown where it is first given, and again only where it changes.
  const latest = new Map<string, string>();
  const inline: Range<Decoration>[] = [];
  for (const { from, to, type } of merged(text, analysis.variables).sort((a, b) => a.from - b.from)) {
    const name = text.sliceString(from, to);
    const isParameter = /^\s*def\b/.test(text.lineAt(from).text);
    if (isParameter || latest.get(name) !== type)
      inline.push(Decoration.widget({ widget: new InlineType(type), side: 1 }).range(to));
    latest.set(name, type);
  }
  const typed = merged(text, [...analysis.variables, ...analysis.expressions]);
  const notes = loopNotes(analysis.remarks).filter(({ line }) => line <= text.lines);
  return {
    inline: Decoration.set(inline),
    typed: Decoration.set(
      typed.map(({ from, to, type }) => Decoration.mark({ type }).range(from, to)),
      true,
    ),
    badges: RangeSet.of(
      notes.map((note) => new Badge(note).range(text.line(note.line).from)),
      true,
    ),
  };
}

/** An analysis of the editor's present text, or null to clear the annotations. */
export const setAnalysis = StateEffect.define<Analysis | null>();

const NONE: Annotations = { inline: Decoration.none, typed: Decoration.none, badges: RangeSet.empty };

const field = StateField.define<Annotations>({
  create: () => NONE,
  update({ inline, typed, badges }, { effects, changes, newDoc }) {
    for (const effect of effects)
      if (effect.is(setAnalysis)) return effect.value ? annotate(newDoc, effect.value) : NONE;
    return { inline: inline.map(changes), typed: typed.map(changes), badges: badges.map(changes) };
  },
  provide: (self) => EditorView.decorations.from(self, ({ inline }) => inline),
});

/** The smallest expression that covers a stretch of the text. */
export function expressionAt(state: EditorState, start: number, end: number) {
  let best: { from: number; to: number; type: string; text: string } | undefined;
  state.field(field).typed.between(start, end, (from, to, { spec }) => {
    if (from > start || to < end || (best && best.to - best.from <= to - from)) return;
    best = { from, to, type: spec.type, text: state.sliceDoc(from, to) };
  });
  return best;
}

const hover = hoverTooltip(
  ({ state }, position, side) => {
    const found = side < 0 ? expressionAt(state, position - 1, position) : expressionAt(state, position, position + 1);
    if (!found) return null;
    const dom = element("div", "type-tip", "");
    dom.append(element("span", "", found.text), element("span", "token-type", found.type));
    return {
      pos: side < 0 ? position - 1 : position,
      end: side < 0 ? position : position + 1,
      above: true,
      create: () => ({ dom }),
    };
  },
  { hoverTime: 150, hideOnChange: true },
);

export const annotations = [field, hover];
export const margin = gutter({
  class: "margin",
  markers: ({ state }) => state.field(field).badges,
  domEventHandlers: {
    // A finger cannot hover, so a tap shows the reasons under the editor.
    click({ state }, { from }) {
      selectLine(state.doc.lineAt(from).number);
      requestAnimationFrame(() => document.querySelector(".cursor-line")?.scrollIntoView({ block: "nearest" }));
      return true;
    },
  },
});
