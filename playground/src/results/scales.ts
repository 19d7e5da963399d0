// The ranges of plots and images, and the labels on them.

import type { ArrayValue } from "../answers";
import { elementAt, extent, format } from "./arrays";

export const isWhole = ({ dtype }: ArrayValue) => /^(bool|u?int)/.test(dtype);

/** How far a value lies from `low` towards `high`, even where their difference overflows. */
export function share(value: number, low: number, high: number): number {
  const unit = Number.isFinite(high - low) ? 1 : 2;
  return (value / unit - low / unit) / (high / unit - low / unit || 1);
}

/** With the fewest digits that come within `tolerance`. Labels that stand together share a `size`, and so a notation. */
function brief(value: number, tolerance: number, size = Math.abs(value)): string {
  // Large numbers that differ only in their last digits are easier to compare in full.
  const isPlain = value === 0 || (size >= 1e-3 && (size < 1e7 || (size < 1e21 && tolerance < size * 1e-7)));
  let digits = size < 1e7 ? `${Math.trunc(Math.abs(value))}`.length : 1;
  while (digits < 17 && !(Math.abs(Number(value.toPrecision(digits)) - value) <= tolerance)) digits++;
  const rounded = Number(value.toPrecision(digits));
  return isPlain ? `${rounded}` : rounded.toExponential();
}

/** Round values between two bounds, at most `count` and one more. */
export function ticks(low: number, high: number, count: number, areWhole: boolean) {
  const rough = Math.max(high / count - low / count, areWhole ? 1 : Number.MIN_VALUE);
  const unit = Number(`1e${Math.floor(Math.log10(rough))}`) || Number.MIN_VALUE;
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.ceil(low / step);
  // Between close bounds, several steps may round to one number.
  const round = new Set(Array.from({ length: count + 1 }, (_, at) => (first + at) * step));
  return [...round]
    .filter((tick) => low <= tick && tick <= high)
    .map((tick) => ({ tick, label: brief(tick, step / 100, Math.max(-low, high)) }));
}

/** The least and greatest of an array's finite heights as text, which is empty if it has none, and all in words. */
export function rangeOf(array: ArrayValue, heights: Float64Array) {
  const [[low, high], at] = [extent(heights), elementAt(array)];
  const others = heights.reduce((count, height) => count + Number(!Number.isFinite(height)), 0);
  if (others === heights.length) return { least: "", greatest: "", note: "", summary: "no finite values" };
  const isComplex = array.dtype.startsWith("complex");
  const label = (height: number, isFurther: (a: unknown, b: unknown) => boolean) => {
    if (!isWhole(array) && (low < high || isComplex)) {
      return brief(height, Math.min(Math.abs(height), high - low || Infinity) / 2000);
    }
    // Several large integers have one height.
    let found = at(heights.indexOf(height));
    for (const [position, other] of heights.entries()) {
      if (other === height && isFurther(at(position), found)) found = at(position);
    }
    return format(found, array.dtype);
  };
  const [least, greatest] = [label(low, isLess), label(high, (a, b) => isLess(b, a))];
  const notes = [isComplex && "magnitude", others > 0 && `${others} not finite`].filter(Boolean);
  const note = notes.length ? ` (${notes.join("; ")})` : "";
  return {
    least,
    greatest,
    note,
    summary: `${least === greatest ? `all ${least}` : `from ${least} to ${greatest}`}${note}`,
  };
}

const isLess = (a: unknown, b: unknown) => typeof a === "bigint" && typeof b === "bigint" && a < b;
