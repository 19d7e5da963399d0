import { useMemo, useState } from "preact/hooks";
import type { ArrayValue } from "../server/api";
import { useWidth } from "../widgets";
import { brief, elementAt, extent, format, heights } from "./arrays";

const HEIGHT = 260;
const MARGIN = { left: 62, right: 20, top: 12, bottom: 26 };

/** Round values between two bounds, about `count` of them. */
function ticks(low: number, high: number, count: number): number[] {
  const rough = high / count - low / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: count + 1 }, (_, at) => (first + at) * step).filter((tick) => tick <= high);
}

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
    const padding = least === greatest ? Math.abs(least) / 2 || 1 : greatest / 25 - least / 25;
    const [low, high] = [Math.max(least - padding, -Number.MAX_VALUE), Math.min(greatest + padding, Number.MAX_VALUE)];
    const [span, last] = [Math.max(width - MARGIN.left - MARGIN.right, 1), values.length - 1];
    const x = (at: number) => MARGIN.left + (at / last) * span;
    const y = (value: number) =>
      MARGIN.top + ((high / 2 - value / 2) / (high / 2 - low / 2)) * (HEIGHT - MARGIN.top - MARGIN.bottom);
    const at = (pixel: number) => Math.max(0, Math.min(last, Math.round(((pixel - MARGIN.left) / span) * last)));
    const across = ticks(0, last, Math.ceil(span / 90)).filter(Number.isInteger);
    return { values, least, greatest, x, y, at, across, up: ticks(low, high, 7), path: outline(values, span, x, y) };
  }, [array, width]);
  const height = pointed === null ? undefined : plot.values[pointed];
  const summary = `${array.dtype.startsWith("complex") ? "magnitude " : ""}from ${brief(plot.least)} to ${brief(plot.greatest)}`;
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
        {plot.up.map((tick) => (
          <g key={tick}>
            <line class="grid" x1={MARGIN.left} x2={width - MARGIN.right} y1={plot.y(tick)} y2={plot.y(tick)} />
            <text x={MARGIN.left - 8} y={plot.y(tick) + 4} text-anchor="end">
              {brief(tick, 7)}
            </text>
          </g>
        ))}
        {plot.across.map((tick) => (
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
        {pointed === null ? summary : `[${pointed}] = ${format(elementAt(array)(pointed), array.dtype)}`}
      </figcaption>
    </figure>
  );
}
