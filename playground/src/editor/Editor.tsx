import { closeBrackets, closeBracketsKeymap, insertBracket } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers, type ViewUpdate } from "@codemirror/view";
import { batch, computed, effect, signal } from "@preact/signals";
import { render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Problem } from "../answers";
import { analysis, checked, lastGood } from "../compilation";
import { lastRun } from "../run/runs";
import { call, editSource, inlineTypes, selection, source, tiedLines } from "../state";
import { Check, ProblemBox, Prose } from "../widgets";
import { annotations, expressionAt, margin, rangeOf, setAnalysis } from "./annotations";
import { appearance } from "./appearance";
import { lighting, setLighting } from "./lighting";
import { loopNotes } from "./remarks";

/** Marks a change that came from the state, and so need not be reported back to it. */
const fromState = Annotation.define<true>();
const atCursor = signal<{ text: string; type: string } | undefined>(undefined);

const cautions = computed(() => (checked.value?.problem ? [] : (analysis.value?.cautions ?? [])));
const failure = computed(
  () => checked.value?.problem ?? (lastRun.value?.call === call.value ? lastRun.value.problem : undefined),
);

function report({ state, docChanged, selectionSet, transactions }: ViewUpdate) {
  const { from, to } = state.selection.main;
  batch(() => {
    atCursor.value = expressionAt(state, from, to);
    if (transactions.some((transaction) => transaction.annotation(fromState))) return;
    if (docChanged) editSource(state.doc.toString());
    if (!docChanged && !selectionSet) return;
    const [first, last] = [state.doc.lineAt(from).number, state.doc.lineAt(Math.max(from, to - 1)).number];
    const known = selection.peek();
    if (known?.first !== first || known.last !== last || known.origin !== "source")
      selection.value = { first, last, origin: "source" };
  });
}

function diagnostic(editor: EditorView, problem: Problem, isWarning: boolean): Diagnostic {
  const renderMessage = () => {
    const box = document.createElement("div");
    render(<ProblemBox problem={{ ...problem, line: undefined }} isWarning={isWarning} />, box);
    return box;
  };
  return {
    ...rangeOf(editor.state.doc, problem),
    severity: isWarning ? "warning" : "error",
    message: problem.message,
    renderMessage,
  };
}

/** Each of these keeps one thing in the editor in step with the state. */
function followers(editor: EditorView): (() => void)[] {
  const annotations = fromState.of(true);
  const isOnShow = (text: string | undefined) => text === editor.state.doc.toString();
  return [
    () => {
      if (isOnShow(source.value)) return;
      const changes = { from: 0, to: editor.state.doc.length, insert: source.value };
      editor.dispatch({
        changes,
        selection: { anchor: 0 },
        effects: setAnalysis.of(null),
        scrollIntoView: true,
        annotations,
      });
    },
    () => {
      const good = lastGood.value;
      if (good && isOnShow(good.call.source)) editor.dispatch({ effects: setAnalysis.of(good.analysis), annotations });
    },
    () => {
      const problems = [...cautions.value, ...(failure.value ? [failure.value] : [])].filter(({ line }) => line);
      if (!isOnShow(checked.value?.call.source)) return;
      const diagnostics = problems.map((problem) => diagnostic(editor, problem, problem !== failure.value));
      editor.dispatch(setDiagnostics(editor.state, diagnostics), { annotations });
    },
    () => {
      const { first = 1, last = 0 } = selection.value ?? {};
      const lit = Array.from({ length: last - first + 1 }, (_, at) => first + at);
      editor.dispatch({ effects: setLighting.of({ lit, coloured: tiedLines.value }), annotations });
    },
    () => {
      if (selection.value?.origin !== "view") return;
      const anchor = rangeOf(editor.state.doc, { line: selection.value.first }).from;
      // Where the whole page scrolls, this would take the view that was just clicked off the screen.
      const scrollIntoView = editor.scrollDOM.scrollHeight > editor.scrollDOM.clientHeight;
      editor.dispatch({ selection: { anchor }, scrollIntoView, annotations });
    },
  ];
}

/** Left to replace a selection, Chromium writes style attributes, which the page's policy refuses. */
const typingOverSelections = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, editor) {
    const { state } = editor;
    if (inputType !== "insertText" || !data || state.selection.main.empty) return false;
    editor.dispatch(
      insertBracket(state, data) ?? state.update(state.replaceSelection(data), { userEvent: "input.type" }),
    );
    return true;
  },
});

function createEditor(parent: HTMLElement): EditorView {
  const editing = defaultKeymap.filter(({ key }) => key !== "Mod-Enter");
  return new EditorView({
    parent,
    doc: source.peek(),
    extensions: [
      appearance,
      margin,
      lineNumbers(),
      python(),
      indentUnit.of("    "),
      history(),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      typingOverSelections,
      highlightSpecialChars(),
      annotations,
      lighting,
      keymap.of([...closeBracketsKeymap, ...editing, ...searchKeymap, ...historyKeymap, indentWithTab]),
      EditorView.contentAttributes.of({
        "aria-label": "Kernel source",
        "aria-description": "Press Escape and then Tab to leave",
      }),
      EditorView.updateListener.of(report),
    ],
  });
}

/** What hovering shows, for the keyboard and for touch. */
function CursorLine() {
  const note = loopNotes(analysis.value?.remarks ?? []).find(({ line }) => line === selection.value?.first);
  return (
    <div class="cursor-line">
      {atCursor.value && (
        <code>
          <span>{atCursor.value.text}</span>: <span class="token-type">{atCursor.value.type}</span>
        </code>
      )}
      {note && (
        <span class="remark">
          <span class={`badge ${note.verdict}`}>{note.badge}</span> <Prose text={note.texts.join("; ")} />
        </span>
      )}
      {!atCursor.value && !note && (
        <span class="aside">Point at an expression for its type. Select a line to follow it through the compiler.</span>
      )}
    </div>
  );
}

export function Editor() {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const editor = createEditor(parent.current as HTMLElement);
    const stops = followers(editor).map((follow) => effect(follow));
    return () => {
      for (const stop of stops) stop();
      editor.destroy();
    };
  }, []);
  const problem = checked.value?.problem;
  return (
    <section class={inlineTypes.value ? "panel editor" : "panel editor without-types"} aria-label="Source">
      <header class="bar">
        <h2>kernel.py</h2>
        <Check label="Inline types" state={inlineTypes} />
      </header>
      <div class="code fills" ref={parent} />
      <div class="problems">
        {problem && <ProblemBox problem={problem} />}
        {cautions.value.map((caution) => (
          <ProblemBox key={`${caution.line}${caution.message}`} problem={caution} isWarning />
        ))}
      </div>
      <CursorLine />
    </section>
  );
}
