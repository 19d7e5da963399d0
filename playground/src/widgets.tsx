// Small parts that several views share.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Problem } from "./answers";
import { selectLine } from "./state";

export const RUN_KEYS = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl+Enter";

const LIST = new Intl.ListFormat("en-GB");

const ICONS = {
  play: "M5 3.2v9.6l7.6-4.8z",
  browser: "M2 3h12v10H2zM2 6h12",
  link: "M6.8 9.2l2.4-2.4M7.5 4.5l1-1a2.8 2.8 0 014 4l-1 1M8.5 11.5l-1 1a2.8 2.8 0 01-4-4l1-1",
  download: "M8 2.5v8M5 7.5l3 3 3-3M3 13.5h10",
  upload: "M8 10.5v-8M5 5.5l3-3 3 3M3 13.5h10",
  theme: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 2v12M8 5h5M8 8h6M8 11h5",
  down: "M4.5 6.5L8 10l3.5-3.5",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function duration(seconds: number): string {
  const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

/** A message in which backticks mark code. */
export function Prose({ text }: { text: string }) {
  return <>{text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}

export function LineLink({ line }: { line: number }) {
  return (
    <button type="button" class="line-link" onClick={() => selectLine(line)}>
      line {line}
    </button>
  );
}

export function ProblemBox({ problem, isWarning }: { problem: Problem; isWarning?: boolean }) {
  return (
    <div class={isWarning ? "problem warning" : "problem"} role={isWarning ? "status" : "alert"}>
      <p>
        <strong>{problem.title}</strong>
        {problem.line ? <LineLink line={problem.line} /> : null}
        {problem.argument && <span class="where">argument {problem.argument}</span>}
      </p>
      <p>
        <Prose text={problem.message} />
      </p>
      {problem.hint && (
        <p class="hint">
          Hint: <Prose text={problem.hint} />
        </p>
      )}
      {problem.guessed && (
        <p class="hint">
          <Prose
            text={`The page guessed ${LIST.format(problem.guessed.map((name) => `\`${name}\``))}, which may be the cause. Give the values that you mean under Call.`}
          />
        </p>
      )}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h3>{title}</h3>
      <p>{children}</p>
    </div>
  );
}

/** Safari's keyboard cannot reach what scrolls unless it can have the focus. */
export function Scroller(props: { label: string; fills?: boolean; isBusy?: boolean; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/useSemanticElements: it is not a group of fields.
    <div
      class={props.fills ? "scrolls fills" : "scrolls"}
      role="group"
      aria-label={props.label}
      aria-busy={props.isBusy}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it.
      tabIndex={0}
    >
      {props.children}
    </div>
  );
}

export function Switch({
  options,
  value,
  onChange,
}: {
  options: string[];
  value: string;
  onChange(value: string): void;
}) {
  return (
    <span class="switch">
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </span>
  );
}

export function Check({ label, state }: { label: string; state: { value: boolean } }) {
  return (
    <label class="check">
      <input type="checkbox" checked={state.value} onChange={(event) => (state.value = event.currentTarget.checked)} />
      {label}
    </label>
  );
}

/** A reference for an element, and that element's width as it changes. */
export function useWidth<T extends Element>() {
  const element = useRef<T>(null);
  const [width, setWidth] = useState(400);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setWidth(entry.contentRect.width));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, width] as const;
}
