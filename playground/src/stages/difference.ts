// What a pass changed.

import { diffArrays } from "diff";
import type { Listing } from "../answers";
import type { Change, Rows } from "./Listing";

/** Unchanged lines that are kept on each side of a change. */
const CONTEXT = 3;
/** Beyond this many edits the texts are shown as wholly replaced, so that the page stays responsive. */
const MAX_EDITS = 2000;

/** Values are numbered in order of appearance, so one new value renumbers the rest. That is not a change. */
const essence = (line: string) =>
  line
    .trim()
    .replace(/\s*; line \d+$/, "")
    .replace(/([%@]|(?<=[\p{L}_]\d*)\.)\d+/gu, "$1");

type Row = { text: string; line: number; change: Change };

export interface Difference {
  rows: Rows;
  added: number;
  removed: number;
}

function compare(before: Listing, after: Listing): Row[] {
  const split = ({ text, lines }: Listing) => text.split("\n").map((text, row) => ({ text, line: lines[row] ?? 0 }));
  const [old, fresh] = [split(before), split(after)];
  const [a, b] = [old.map(({ text }) => essence(text)), fresh.map(({ text }) => essence(text))];
  const parts = diffArrays(a, b, { maxEditLength: MAX_EDITS }) ?? [
    { added: false, removed: true, count: old.length },
    { added: true, removed: false, count: fresh.length },
  ];
  return parts.flatMap(({ added, removed, count }) => {
    const [gone, come] = [added ? [] : old.splice(0, count), removed ? [] : fresh.splice(0, count)];
    const change: Change = added ? "added" : removed ? "removed" : undefined;
    return (removed ? gone : come).map((row) => ({ ...row, change }));
  });
}

export function difference(before: Listing, after: Listing): Difference {
  const all = compare(before, after);
  const isNear = (at: number) => all.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some(({ change }) => change);
  const count = (wanted: Change) => all.filter(({ change }) => change === wanted).length;
  const kept: Row[] = [];
  for (let at = 0; at < all.length; ) {
    let end = at;
    while (end < all.length && !isNear(end)) end++;
    if (end - at > 1) kept.push({ text: `; ${end - at} unchanged lines`, line: 0, change: "skipped" });
    else kept.push(all[at] as Row);
    at = Math.max(end, at + 1);
  }
  const text = kept.map(({ text }) => text).join("\n");
  const rows = { text, lines: kept.map(({ line }) => line), changes: kept.map(({ change }) => change) };
  return { rows, added: count("added"), removed: count("removed") };
}
