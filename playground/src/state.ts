// What the visitor has typed and chosen.

import { batch, computed, signal } from "@preact/signals";
import type { Argument, Call } from "./answers";
import { definitionsIn, likeliest } from "./call/functions";
import type { Example } from "./gallery";

export const VIEWS = {
  result: "Result",
  types: "Types",
  ir: "IR",
  graph: "Graph",
  wat: "WAT",
  clif: "Cranelift",
  asm: "Assembly",
};
export type View = keyof typeof VIEWS;

export const source = signal("");
/** The function to call. If the source has none of this name, the likeliest is called. */
export const chosenFunction = signal("");
/** By parameter. A parameter that is not here gets a guess. */
export const givenArguments = signal<ReadonlyMap<string, Argument>>(new Map());
export const view = signal<View>("result");

/** All that the visitor would miss, with the arguments of functions that are not being called. */
export interface Work {
  source: string;
  function: string;
  arguments: ReadonlyMap<string, Argument>;
  view: View;
}

export const work = computed<Work>(() => ({
  source: source.value,
  function: chosenFunction.value,
  arguments: givenArguments.value,
  view: view.value,
}));

/** The source lines that are lit in every view, and which side chose them. */
export const selection = signal<{ first: number; last: number; origin: "source" | "view" } | null>(null);
/** The source lines that have code in the view on show. */
export const tiedLines = signal<number[]>([]);
export const inlineTypes = signal(true);
/** A short message that floats over the page. */
export const notice = signal("");

export const definitions = computed(() => definitionsIn(source.value));
export const definition = computed(
  () => definitions.value.find(({ name }) => name === chosenFunction.value) ?? likeliest(definitions.value),
);

export const call = computed<Call>(() => ({
  source: source.value,
  function: definition.value?.name ?? "",
  arguments: (definition.value?.parameters ?? []).map(({ name, guess }) => ({
    ...(givenArguments.value.get(name) ?? { expression: guess, dtype: "", order: "", isGuess: guess !== "" }),
    name,
  })),
}));

/** The function on show stays so while others are added, and when it is renamed. */
export function editSource(text: string) {
  const [earlier, chosen] = [
    new Set(definitions.value.map(({ name }) => name)),
    chosenFunction.value || definition.value?.name,
  ];
  batch(() => {
    source.value = text;
    const isThere = definitions.value.some(({ name }) => name === chosen);
    const added = isThere ? undefined : likeliest(definitions.value.filter(({ name }) => !earlier.has(name)));
    chosenFunction.value = added?.name ?? chosen ?? "";
  });
}

export function isSelected(line: number): boolean {
  return selection.value !== null && selection.value.first <= line && line <= selection.value.last;
}

export function selectLine(line: number) {
  selection.value = line > 0 ? { first: line, last: line, origin: "view" } : null;
}

export function workOf({ source, expressions }: Example): Work {
  const rows = Object.entries(expressions);
  const given = new Map(rows.map(([name, expression]) => [name, { expression, dtype: "", order: "" }]));
  return { source, function: "", arguments: given, view: view.value };
}

export function openWork(next: Work) {
  batch(() => {
    source.value = next.source;
    chosenFunction.value = next.function;
    givenArguments.value = next.arguments;
    view.value = next.view;
    selection.value = null;
  });
}
