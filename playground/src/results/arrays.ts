// Reading and printing the elements of an array.

import { elementsOf } from "#loader/values.mjs";
import type { ArrayValue } from "../answers";

type Element = number | bigint | boolean | { re: number; im: number };

export const isNumeric = ({ dtype }: { dtype: string }) => /^(bool|u?int|float|complex)/.test(dtype);
export const sizeOf = (shape: number[]) => shape.reduce((a, b) => a * b, 1);

function halfToNumber(bits: number): number {
  const [sign, exponent, fraction] = [bits & 0x8000 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? Number.NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
}

/** A function from a position in C order to the element there. */
export function elementAt({ dtype, data, shape, order }: ArrayValue): (position: number) => Element {
  const elements = new (elementsOf(dtype))(data);
  const number = (at: number) => Number(elements[at]);
  let stored: (at: number) => Element = (at) => elements[at] ?? 0;
  if (dtype === "bool") stored = (at) => number(at) !== 0;
  if (dtype === "float16") stored = (at) => halfToNumber(number(at));
  if (dtype.startsWith("complex")) stored = (at) => ({ re: number(2 * at), im: number(2 * at + 1) });
  if (order === "C") return stored;
  return (position) => {
    let [rest, at] = [position, 0];
    for (const size of shape.toReversed()) [rest, at] = [Math.floor(rest / size), at * size + (rest % size)];
    return stored(at);
  };
}

/** What a plot shows of each element: of a complex number, its magnitude. */
export function heights(array: ArrayValue): Float64Array {
  const at = elementAt(array);
  return new Float64Array(sizeOf(array.shape)).map((_, position) => {
    const element = at(position);
    return typeof element === "object" ? Math.hypot(element.re, element.im) : Number(element);
  });
}

/** The least and greatest finite values, or zeros if there are none. */
export function extent(values: Float64Array): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low && value > -Infinity) low = value;
    if (value > high && value < Infinity) high = value;
  }
  return low <= high ? [low, high] : [0, 0];
}

/** With as few digits as identify the value in its dtype, and at most `digits`. */
function formatFloat(value: number, dtype: string, digits: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  if (Object.is(value, -0)) return "-0.0";
  const round = dtype === "float64" || dtype === "complex128" ? Number : (text: string) => Math.fround(Number(text));
  let needed = 1;
  while (needed < digits && round(value.toPrecision(needed)) !== value) needed++;
  const rounded = Number(value.toPrecision(needed));
  // Zeros in the place of digits that were cut would look exact.
  const largest = round(`${rounded}`) === value ? 1e16 : 10 ** Math.min(digits, 16);
  const isExtreme = rounded !== 0 && (Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= largest);
  return isExtreme ? rounded.toExponential() : Number.isInteger(rounded) ? `${rounded}.0` : `${rounded}`;
}

export function format(element: Element, dtype: string, digits = 17): string {
  if (typeof element === "boolean") return element ? "True" : "False";
  if (typeof element === "object") {
    const [real, imaginary] = [formatFloat(element.re, dtype, digits), formatFloat(element.im, dtype, digits)];
    return `${real}${imaginary.startsWith("-") ? "" : "+"}${imaginary}j`;
  }
  return dtype.startsWith("float") ? formatFloat(Number(element), dtype, digits) : `${element}`;
}
