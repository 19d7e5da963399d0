import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { ArrayValue, Value } from "../answers";
import { Switch } from "../widgets";
import { elementAt, format, isNumeric, sizeOf } from "./arrays";
import { LinePlot } from "./LinePlot";
import { Picture } from "./Picture";
import { Table } from "./Table";

/** Up to this many elements are easier to read than to look at. */
const FEW = 30;
const BYTES_SHOWN = 4096;

function bytesText(data: ArrayBuffer): string {
  const spell = (byte: number) =>
    byte < 32 || byte > 126
      ? `\\x${byte.toString(16).padStart(2, "0")}`
      : String.fromCharCode(byte).replace(/["\\]/, "\\$&");
  const rest = data.byteLength > BYTES_SHOWN ? ` and ${data.byteLength - BYTES_SHOWN} more bytes` : "";
  return `b"${Array.from(new Uint8Array(data.slice(0, BYTES_SHOWN)), spell).join("")}"${rest}`;
}

/** The value as Python would print it, unless it holds an array that deserves a card of its own. */
function asText(value: Value, isNested = false): string | undefined {
  if (value.kind === "text") return isNested && value.label === "str" ? JSON.stringify(value.text) : value.text;
  if (value.kind === "bytes") return bytesText(value.data);
  if (value.kind === "array") {
    if (!isNumeric(value)) return value.text ?? bytesText(value.data);
    if (sizeOf(value.shape) === 0) return "no elements";
    return value.shape.length === 0 ? format(elementAt(value)(0), value.dtype) : undefined;
  }
  const items = value.items.map((item) => (value.label === "dict" ? entryText(item) : asText(item, true)));
  if (items.includes(undefined)) return undefined;
  if (value.length > items.length) items.push(`… ${value.length - items.length} more`);
  if (value.label === "set" && items.length === 0) return "set()";
  if (value.label === "dict" || value.label === "set") return `{${items.join(", ")}}`;
  return value.label === "list" ? `[${items.join(", ")}]` : `(${items.join(", ")}${items.length === 1 ? "," : ""})`;
}

const partsOf = (entry: Value) => (entry.kind === "group" ? entry.items : []);

function entryText(entry: Value): string | undefined {
  const parts = partsOf(entry).map((part) => asText(part, true));
  return parts.includes(undefined) ? undefined : parts.join(": ");
}

const describe = (value: Value) =>
  value.kind === "array" && value.label === "array"
    ? `${value.dtype} · ${value.shape.join(" × ") || "0-d"}`
    : value.label;

export function Card(props: { name: string; about?: string; tools?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card" aria-label={props.name}>
      <header>
        <h3>{props.name}</h3>
        <span class="about">{props.about}</span>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}

function ArrayCard({ name, array }: { name: string; array: ArrayValue }) {
  const size = sizeOf(array.shape);
  const drawn = size > 1 ? [undefined, "Plot", "Image"][array.shape.length] : undefined;
  const [chosen, choose] = useState<string | null>(null);
  const mode = drawn && (chosen ? chosen !== "Table" : size > FEW) ? drawn : "Table";
  const tools = drawn && <Switch options={[drawn, "Table"]} value={mode} onChange={choose} />;
  return (
    <Card name={name} about={describe(array)} tools={tools}>
      {mode === "Plot" && <LinePlot array={array} />}
      {mode === "Image" && <Picture key={`${array.shape}`} array={array} />}
      {mode === "Table" && <Table key={`${array.shape}`} array={array} />}
    </Card>
  );
}

export function ValueCard({ name, value }: { name: string; value: Value }) {
  const text = asText(value);
  if (text === undefined && value.kind === "array") return <ArrayCard name={name} array={value} />;
  if (text === undefined && value.kind === "group") {
    return (
      <>
        {value.items.map((item, at) => {
          const [key, held = item] = value.label === "dict" ? partsOf(item) : [];
          return <ValueCard key={at} name={`${name}[${key ? asText(key, true) : at}]`} value={held} />;
        })}
        {value.length > value.items.length && <p class="aside">and {value.length - value.items.length} more items</p>}
      </>
    );
  }
  return (
    <Card name={name} about={describe(value)}>
      <pre class="value">{text}</pre>
    </Card>
  );
}
