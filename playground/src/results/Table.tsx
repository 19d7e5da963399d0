import { useState } from "preact/hooks";
import type { ArrayValue } from "../answers";
import { Scroller } from "../widgets";
import { elementAt, format, sizeOf } from "./arrays";

const PAGE = { rows: 20, columns: 10 };
/** One dimension is folded into rows of this many elements. */
const FOLD = 5;

interface PagerProps {
  name: keyof typeof PAGE;
  first: number;
  count: number;
  onChange(first: number): void;
}

function Pager({ name, first, count, onChange }: PagerProps) {
  const size = PAGE[name];
  if (count <= size) return null;
  return (
    <span class="pager">
      <button
        type="button"
        aria-label={`Previous ${name}`}
        disabled={first === 0}
        onClick={() => onChange(first - size)}
      >
        ‹
      </button>
      {name} {first}–{Math.min(first + size, count) - 1} of {count}
      <button
        type="button"
        aria-label={`Next ${name}`}
        disabled={first + size >= count}
        onClick={() => onChange(first + size)}
      >
        ›
      </button>
    </span>
  );
}

const range = (first: number, end: number) => Array.from({ length: end - first }, (_, at) => first + at);

/** The last axis runs across, and all the others down. */
export function Table({ array }: { array: ArrayValue }) {
  const [firstRow, setFirstRow] = useState(0);
  const [firstColumn, setFirstColumn] = useState(0);
  const [size, isFolded, at] = [sizeOf(array.shape), array.shape.length === 1, elementAt(array)];
  const width = isFolded ? Math.min(FOLD, size) : (array.shape.at(-1) ?? 1);
  const height = Math.ceil(size / width);
  const columns = range(firstColumn, Math.min(firstColumn + PAGE.columns, width));
  const leading = array.shape.slice(0, -1);
  const heading = (row: number) =>
    isFolded
      ? row * width
      : leading.map((length, axis) => Math.floor(row / sizeOf(leading.slice(axis + 1))) % length).join(", ");
  return (
    <>
      <Scroller label="Elements">
        <table class="elements">
          <thead>
            <tr>
              <td />
              {columns.map((column) => (
                <th key={column} scope="col">
                  {isFolded ? `+${column}` : column}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {range(firstRow, Math.min(firstRow + PAGE.rows, height)).map((row) => (
              <tr key={row}>
                <th scope="row">{heading(row)}</th>
                {columns
                  .map((column) => row * width + column)
                  .filter((position) => position < size)
                  .map((position) => (
                    <td key={position} title={format(at(position), array.dtype)}>
                      {format(at(position), array.dtype, 6)}
                    </td>
                  ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      <div class="pagers">
        <Pager name="rows" first={firstRow} count={height} onChange={setFirstRow} />
        <Pager name="columns" first={firstColumn} count={width} onChange={setFirstColumn} />
      </div>
    </>
  );
}
