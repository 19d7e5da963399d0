import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ArrayValue } from "../answers";
import { elementAt, extent, format, heights } from "./arrays";
import { rangeOf, share } from "./scales";

/** From dark to light, so that order survives in grey and for the colour-blind. */
const RAMP = [
  [12, 10, 40],
  [62, 30, 130],
  [160, 48, 138],
  [236, 100, 88],
  [252, 180, 90],
  [255, 248, 205],
] as const;
/** Browsers refuse much larger canvases. A longer side is sampled. */
const MAX_SIDE = 4096;
const MAX_HEIGHT = 480;

const PALETTE = Array.from({ length: 256 }, (_, level) => {
  const place = (level / 256) * (RAMP.length - 1);
  const [from, to] = [RAMP[Math.floor(place)] ?? RAMP[0], RAMP[Math.floor(place) + 1] ?? RAMP[0]];
  return [...from.map((value, channel) => value + ((to[channel] ?? 0) - value) * (place % 1)), 255];
});

export function Picture({ array }: { array: ArrayValue }) {
  const [rows = 0, columns = 0] = array.shape;
  const [width, height] = [Math.min(columns, MAX_SIDE), Math.min(rows, MAX_SIDE)];
  const canvas = useRef<HTMLCanvasElement>(null);
  const [pointed, setPointed] = useState<[number, number] | null>(null);
  const values = useMemo(() => heights(array), [array]);
  const [low, high] = useMemo(() => extent(values), [values]);
  const range = useMemo(() => rangeOf(array, values), [array, values]);

  useLayoutEffect(() => {
    const image = new ImageData(width, height);
    for (let pixel = 0; pixel < width * height; pixel++) {
      const [row, column] = [(Math.floor(pixel / width) * rows) / height, ((pixel % width) * columns) / width];
      const value = values[Math.floor(row) * columns + Math.floor(column)] ?? 0;
      // A NaN or an infinity has no colour, and so stays transparent.
      image.data.set(PALETTE[Math.round(share(value, low, high) * 255)] ?? [], pixel * 4);
    }
    canvas.current?.getContext("2d")?.putImageData(image, 0, 0);
  }, [values, low, high, rows, columns, width, height]);

  function point(event: PointerEvent) {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const index = (fraction: number, size: number) => Math.max(0, Math.min(size - 1, Math.floor(fraction * size)));
    setPointed([
      index((event.clientY - box.top) / box.height, rows),
      index((event.clientX - box.left) / box.width, columns),
    ]);
  }

  const ratio = Math.max(1 / 6, Math.min(6, columns / rows));
  return (
    <figure class="picture">
      <canvas
        ref={canvas}
        width={width}
        height={height}
        role="img"
        aria-label={`Image of ${rows} rows and ${columns} columns, ${range.summary}`}
        style={{
          aspectRatio: `${ratio}`,
          maxWidth: `${MAX_HEIGHT * ratio}px`,
          imageRendering: rows < 130 ? "pixelated" : "auto",
        }}
        onPointerMove={point}
        onPointerLeave={() => setPointed(null)}
      />
      <figcaption>
        {pointed ? (
          `[${pointed.join(", ")}] = ${format(elementAt(array)(pointed[0] * columns + pointed[1]), array.dtype)}`
        ) : range.least === range.greatest ? (
          range.summary
        ) : (
          <>
            {range.least}
            <span
              class="ramp"
              style={{ background: `linear-gradient(to right, ${RAMP.map((stop) => `rgb(${stop})`)})` }}
            />
            {range.greatest}
            {range.note}
          </>
        )}
      </figcaption>
    </figure>
  );
}
