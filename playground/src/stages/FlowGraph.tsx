import { effect, signal } from "@preact/signals";
import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Graph } from "../answers";
import { lastGood } from "../compilation";
import { hueOf } from "../editor/appearance";
import { isSelected, selection, selectLine } from "../state";
import { Check, Empty, useWidth } from "../widgets";
import { useTiedLines } from "./Listing";
import { type Layout, layOut, PADDING, ROW } from "./layout";
import { tokens } from "./syntax";

/** Laying out more than this would freeze the page, and nobody could read it. */
const MAX_BLOCKS = 400;
/** Text is not shrunk below this to make the graph fit. */
const LEGIBLE = 0.8;
const TOKEN_CLASSES: Record<string, string> = {
  typeName: "type",
  labelName: "label",
  macroName: "vector",
  meta: "function",
};

const showsAll = signal(false);
/** Null fits the graph to the width. */
const zoom = signal<number | null>(null);
/** The point of the drawing at the top centre of the frame. Like the zoom, it outlasts edits and visits to other views. */
let place: { x: number; y: number } | undefined;
/** The selection that the graph last went to. It goes to each only once. */
let followed: typeof selection.value = null;

effect(() => {
  if (lastGood.value) return;
  place = undefined;
  zoom.value = null;
});

function Block({ block, number }: { block: Layout["blocks"][number]; number: number }) {
  const line = block.lines.find(Boolean) ?? 0;
  return (
    // biome-ignore lint/a11y/useSemanticElements: SVG has no button element.
    <g
      class={block.lines.some(isSelected) ? "block lit" : "block"}
      transform={`translate(${block.x} ${block.y})`}
      role="button"
      tabindex={0}
      aria-description={`Block ${number}${line ? `, from line ${line}` : ""}`}
      onClick={({ target }) => selectLine(Number((target as Element).closest("text")?.dataset.line) || line)}
      onKeyDown={(event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        selectLine(line);
      }}
    >
      <rect class="outline" width={block.width} height={block.height} rx="6" />
      {block.rows.map(({ text, line }, row) => (
        <g key={row} class={hueOf(line)}>
          {line > 0 && <rect class="tie" x="4" y={PADDING + row * ROW} width="3" height={ROW} />}
          <text x={PADDING + 4} y={PADDING + row * ROW + 12} data-line={line}>
            {[...tokens("ir", text)].map(([piece, kind], at) => (
              <tspan key={at} class={kind ? `token-${TOKEN_CLASSES[kind] ?? kind}` : undefined}>
                {piece}
              </tspan>
            ))}
          </text>
        </g>
      ))}
    </g>
  );
}

function Drawing({ graph }: { graph: Graph }) {
  const isBrief = !showsAll.value;
  const layout = useMemo(() => layOut(graph, isBrief), [graph, isBrief]);
  const [frame, width] = useWidth<HTMLDivElement>();
  const scale = zoom.value ?? Math.max(LEGIBLE, Math.min(1, width / layout.width));
  const selected = selection.value;
  useTiedLines(useMemo(() => graph.blocks.flatMap(({ lines }) => lines), [graph]));
  useLayoutEffect(() => {
    const isNew = selected !== followed && selected?.origin === "source";
    followed = selected;
    const lit = isNew || !place ? layout.blocks.find(({ lines }) => lines.some(isSelected)) : undefined;
    const block = lit ?? (place ? undefined : layout.blocks[0]);
    if (block) place = { x: block.x + block.width / 2, y: Math.max(0, block.y - 80) };
    if (place) frame.current?.scrollTo(place.x * scale - frame.current.clientWidth / 2, place.y * scale);
  }, [selected, layout, scale, width, frame]);

  function remember() {
    const { scrollLeft = 0, scrollTop = 0, clientWidth = 0 } = frame.current ?? {};
    place = { x: (scrollLeft + Math.min(clientWidth, layout.width * scale) / 2) / scale, y: scrollTop / scale };
  }
  function setZoom(next: number) {
    // What is in the middle stays there.
    const half = (frame.current?.clientHeight ?? 0) / 2;
    if (place) place = { ...place, y: place.y + half / scale - half / next };
    zoom.value = next;
  }
  function drag({ buttons, pointerType, movementX, movementY }: PointerEvent) {
    if (buttons === 1 && pointerType === "mouse") frame.current?.scrollBy(-movementX, -movementY);
  }
  function fit() {
    setZoom(Math.min(1, width / layout.width, (frame.current?.clientHeight ?? 0) / layout.height) * 0.98);
  }

  return (
    <>
      <div class="tools">
        <span class="caption">Control flow after the last pass</span>
        <span class="count" />
        <Check label="Whole blocks" state={showsAll} />
        <span class="switch">
          <button type="button" aria-label="Zoom out" onClick={() => setZoom(Math.max(0.05, scale / 1.25))}>
            −
          </button>
          <button type="button" onClick={fit}>
            Fit
          </button>
          <button type="button" aria-label="Zoom in" onClick={() => setZoom(Math.min(3, scale * 1.25))}>
            +
          </button>
        </span>
      </div>
      <div class="graph scrolls fills" ref={frame} onPointerMove={drag} onScroll={remember}>
        <svg
          width={layout.width * scale}
          height={layout.height * scale}
          viewBox={`0 0 ${layout.width} ${layout.height}`}
        >
          <title>Control-flow graph</title>
          {["forward", "backward"].map((kind) => (
            <marker
              key={kind}
              id={kind}
              class={kind}
              viewBox="0 0 8 8"
              refX="7"
              refY="4"
              markerWidth="6"
              markerHeight="6"
              orient="auto"
            >
              <path d="M0 0L8 4L0 8z" />
            </marker>
          ))}
          {layout.edges.map(({ path, label, x, y, isBackward }, at) => (
            <g key={at} class={isBackward ? "edge backward" : "edge"}>
              <path d={path} marker-end={isBackward ? "url(#backward)" : "url(#forward)"} />
              {label && (
                <text x={x} y={y + 4} text-anchor="middle">
                  {label}
                </text>
              )}
            </g>
          ))}
          {layout.blocks.map((block, at) => (
            <Block key={at} block={block} number={at} />
          ))}
        </svg>
      </div>
    </>
  );
}

export function FlowGraph({ graph }: { graph: Graph }) {
  if (graph.blocks.length <= MAX_BLOCKS) return <Drawing graph={graph} />;
  return (
    <Empty title="Too large to draw">
      This kernel has {graph.blocks.length} blocks, and the limit is {MAX_BLOCKS}. The IR view shows all of it.
    </Empty>
  );
}
