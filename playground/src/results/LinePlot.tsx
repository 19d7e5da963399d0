import { useMemo, useState } from "preact/hooks";
import type { ArrayValue } from "../answers";
import { useWidth } from "../widgets";
import { elementAt, extent, format, heights } from "./arrays";
import { isWhole, rangeOf, share, ticks } from "./scales";

const HEIGHT = 260;
const MARGIN = { top: 12, bottom: 26 };
/** The width of a digit in a label. */
const DIGIT = 7;

/** Where there are more values than pixels, each pixel's least and greatest are kept, so that no spike is lost. */
function outline(values: Float64Array, pixels: number, x: (at: number) => number, y: (value: number) => number) {
  const group = Math.max(1, Math.floor(values.length / pixels));
  let [path, pen] = ["", "M"];
  for (let start = 0; start < values.length; start += group) {
    const part = values.subarray(start, start + group);
    if (!part.some(Number.isFinite)) {
      pen = "M";
      continue;
    }
    for (const at of extent(part)
      .map((value) => part.indexOf(value))
      .sort((a, b) => a - b)) {
      path += `${pen}${x(start + at).toFixed(1)} ${y(part[at] ?? 0).toFixed(1)}`;
      pen = "L";
    }
  }
  return path;
}

export function LinePlot({ array }: { array: ArrayValue }) {
  const [frame, width] = useWidth<HTMLElement>();
  const [pointed, setPointed] = useState<number | null>(null);
  const plot = useMemo(() => {
    const values = heights(array);
    const [least, greatest] = extent(values);
    const padding =
      least === greatest ? Math.max(Math.abs(least) / 2, isWhole(array) ? 1 : 0) || 1 : greatest / 25 - least / 25;
    const [low, high] = [Math.max(least - padding, -Number.MAX_VALUE), Math.min(greatest + padding, Number.MAX_VALUE)];
    const range = rangeOf(array, values);
    const [up, last] = [range.least ? ticks(low, high, 7, isWhole(array)) : [], values.length - 1];
    const [left, labelWidth] = [
      16 + DIGIT * Math.max(3, ...up.map(({ label }) => label.length)),
      DIGIT * `${last}`.length,
    ];
    const span = Math.max(width - left - Math.max(20, labelWidth / 2 + 2), 1);
    const x = (at: number) => left + (at / last) * span;
    const y = (value: number) => MARGIN.top + (1 - share(value, low, high)) * (HEIGHT - MARGIN.top - MARGIN.bottom);
    const at = (pixel: number) => Math.max(0, Math.min(last, Math.round(((pixel - left) / span) * last)));
    const across = ticks(0, last, Math.max(2, Math.floor(span / (labelWidth + 40))), true);
    return { values, range, x, y, at, across, up, left, span, path: outline(values, span, x, y) };
  }, [array, width]);
  const height = pointed === null ? undefined : plot.values[pointed];
  const { summary } = plot.range;
  return (
    <figure class="plot" ref={frame}>
      <svg
        width={width}
        height={HEIGHT}
        role="img"
        aria-label={`Line plot, ${summary}`}
        onPointerMove={(event) => setPointed(plot.at(event.clientX - event.currentTarget.getBoundingClientRect().left))}
        onPointerLeave={() => setPointed(null)}
      >
        {plot.up.map(({ tick, label }) => (
          <g key={tick}>
            <line class="grid" x1={plot.left} x2={plot.left + plot.span} y1={plot.y(tick)} y2={plot.y(tick)} />
            <text x={plot.left - 8} y={plot.y(tick) + 4} text-anchor="end">
              {label}
            </text>
          </g>
        ))}
        {plot.across.map(({ tick }) => (
          <text key={tick} x={plot.x(tick)} y={HEIGHT - 8} text-anchor="middle">
            {tick}
          </text>
        ))}
        <path class="curve" d={plot.path} />
        {pointed !== null && height !== undefined && Number.isFinite(height) && (
          <circle class="point" cx={plot.x(pointed)} cy={plot.y(height)} r="4" />
        )}
      </svg>
      <figcaption>
        {pointed === null || height === undefined
          ? summary
          : `[${pointed}] = ${format(elementAt(array)(pointed), array.dtype)}`}
      </figcaption>
    </figure>
  );
}
