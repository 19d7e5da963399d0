import { signal } from "@preact/signals";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { hueOf } from "../editor/appearance";
import type { Graph } from "../server/api";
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

function Block({ block, number }: { block: Layout["blocks"][number]; number: number }) {
  const line = block.lines.find(Boolean) ?? 0;
  return (
    // biome-ignore lint/a11y/useSemanticElements: SVG has no button element.
    <g
      class={block.lines.some(isSelected) ? "block lit" : "block"}
      transform={`translate(${block.x} ${block.y})`}
      role="button"
      tabindex={0}
      aria-label={`Block ${number}${line ? `, from line ${line}` : ""}`}
      onClick={({ target }) => selectLine(Number((target as Element).closest("text")?.dataset.line) || line)}
      onKeyDown={({ key }) => key === "Enter" && selectLine(line)}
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
  const [zoom, setZoom] = useState<number | null>(null);
  const scale = zoom ?? Math.max(LEGIBLE, Math.min(1, width / layout.width));
  const selected = selection.value;
  useTiedLines(useMemo(() => graph.blocks.flatMap(({ lines }) => lines), [graph]));
  useLayoutEffect(() => {
    if (selected?.origin === "view") return;
    const block = layout.blocks.find(({ lines }) => lines.some(isSelected)) ?? layout.blocks[0];
    if (block) frame.current?.scrollTo((block.x + block.width / 2) * scale - width / 2, block.y * scale - 80);
  }, [selected, layout, scale, width, frame]);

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
      <div class="graph scrolls fills" ref={frame} onPointerMove={drag}>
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
