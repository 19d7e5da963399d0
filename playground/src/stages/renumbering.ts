// What was compiled from an earlier text stays on show while the source is edited, and must follow its lines.

import { diffArrays } from "diff";
import type { Analysis, Listing } from "../answers";

/** Beyond this many added and removed lines the texts count as unrelated, since comparing them would take long. */
const MAX_CHANGES = 400;

/** The present number of an earlier line, or 0 if it is gone. */
type LineMap = (line: number) => number;

/** Undefined if no line has moved. A line that was edited in its place counts as the same line. */
export function lineMap(earlier: string, present: string): LineMap | undefined {
  if (earlier === present) return undefined;
  const [before, after] = [earlier.split("\n"), present.split("\n")];
  const changes = diffArrays(before, after, { maxEditLength: MAX_CHANGES }) ?? [];
  const numbers = [0];
  let next = 1;
  for (const [at, { added, removed, count }] of changes.entries()) {
    const replacement = changes[at + 1];
    const isKept = !removed || (replacement?.added && replacement.count === count);
    for (let line = 0; line < count && !added; line++) numbers.push(isKept ? next + line : 0);
    if (!removed) next += count;
  }
  return before.every((_, at) => numbers[at + 1] === at + 1) ? undefined : (line) => numbers[line] ?? 0;
}

/** The columns of its spans are left as they were. */
export function renumbered(analysis: Analysis, moved: LineMap): Analysis {
  const placed = <T extends { line: number }>(items: T[]) =>
    items.map((item) => ({ ...item, line: moved(item.line) })).filter(({ line }) => line);
  const listing = <T extends Listing>(rows: T) => ({ ...rows, lines: rows.lines.map(moved) });
  const { ir, graph, wat, clif, asm } = analysis.details;
  return {
    ...analysis,
    variables: placed(analysis.variables),
    remarks: placed(analysis.remarks),
    cautions: placed(analysis.cautions),
    details: {
      ir: ir?.map(listing),
      graph: graph && { ...graph, blocks: graph.blocks.map(listing) },
      wat: wat && listing(wat),
      clif: clif && listing(clif),
      asm: asm && listing(asm),
    },
  };
}
