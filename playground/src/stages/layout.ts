// Places the blocks and edges of a control-flow graph.

import dagre from "@dagrejs/dagre";
import type { Graph } from "../answers";

export const ROW = 16;
export const PADDING = 8;
/** The width of a character at the graph's font size. */
const CHARACTER = 6.6;
const MAX_CHARACTERS = 32;
/** A brief block shows its first rows and its last. */
const BRIEF_ROWS = 5;

interface Point {
  x: number;
  y: number;
}

export interface Row {
  text: string;
  line: number;
}

export interface Layout {
  width: number;
  height: number;
  blocks: (Point & { width: number; height: number; rows: Row[]; lines: number[] })[];
  edges: (Point & { path: string; label: string; isBackward: boolean })[];
}

function rowsOf({ text, lines }: Graph["blocks"][number], isBrief: boolean): Row[] {
  const rows = text.split("\n").map((text, row) => ({
    text: isBrief && text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS - 1)}…` : text,
    line: lines[row] ?? 0,
  }));
  const hidden = rows.length - BRIEF_ROWS + 1;
  if (isBrief && hidden > 1) rows.splice(BRIEF_ROWS - 2, hidden, { text: `; ${hidden} more`, line: 0 });
  return rows;
}

/** A curve that ends at the outer points and is drawn towards the others. */
function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, at) => {
    const next = points[at + 1];
    if (at === 0 || !next) return `${at === 0 ? "M" : "L"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return steps.join("");
}

/** Leaves out the blocks that only jump, and joins the edges through them. */
function withoutBareJumps({ blocks, edges }: Graph): Graph {
  const onward = (block: number) => edges.find(({ from }) => from === block);
  const isBare = blocks.map(({ text }, at) => /^jump @\d+$/.test(text) && onward(at) !== undefined);
  const kept = [...blocks.keys()].filter((at) => !isBare[at]);
  const joined = edges
    .filter(({ from }) => !isBare[from])
    .map(({ from, to, label }) => {
      // Every cycle holds a loop's heading, so this ends.
      for (let next = onward(to); next && isBare[to]; next = onward(to)) [to, label] = [next.to, label || next.label];
      return { from: kept.indexOf(from), to: kept.indexOf(to), label };
    });
  return { blocks: blocks.filter((_, at) => !isBare[at]), edges: joined };
}

export function layOut(whole: Graph, isBrief: boolean): Layout {
  const { blocks, edges } = isBrief ? withoutBareJumps(whole) : whole;
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 24, ranksep: 30, edgesep: 14, marginx: 20, marginy: 20 });
  const boxes = blocks.map((block, at) => {
    const rows = rowsOf(block, isBrief);
    const width = Math.max(4, ...rows.map(({ text }) => text.length)) * CHARACTER + 2 * PADDING + 4;
    const box = { x: 0, y: 0, width, height: rows.length * ROW + 2 * PADDING };
    graph.setNode(`${at}`, box);
    return { box, rows, lines: block.lines };
  });
  const routes = edges.map(({ from, to, label }, at) => {
    const route = {
      x: 0,
      y: 0,
      width: label.length * CHARACTER,
      height: label ? 12 : 0,
      labelpos: "c" as const,
      points: [] as Point[],
    };
    graph.setEdge(`${from}`, `${to}`, route, `${at}`);
    return { route, label, from: boxes[from]?.box, to: boxes[to]?.box };
  });
  dagre.layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    width,
    height,
    blocks: boxes.map(({ box, ...rest }) => ({ ...box, x: box.x - box.width / 2, y: box.y - box.height / 2, ...rest })),
    edges: routes.map(({ route: { x, y, points }, label, from, to }) => ({
      x,
      y,
      label,
      path: curve(points),
      isBackward: (to?.y ?? 0) <= (from?.y ?? 0),
    })),
  };
}
