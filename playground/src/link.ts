// The state as a link: `#1/` for the format, then deflated JSON in base64. Browsers do not send it to the server.

import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";
import { call, VIEWS, type View, view, type Work } from "./state";

const FORMAT = "1";
/** More than any source that the server accepts. It bounds what a short link can expand to. */
const MAX_BYTES = 1 << 21;

export function fragment(): string {
  const { arguments: given, ...rest } = call.value;
  const rows = given.map(({ name, expression, dtype, order }) => [name, expression, dtype, order]);
  const packed = deflateSync(strToU8(JSON.stringify({ ...rest, arguments: rows, view: view.value })), { level: 9 });
  const base64 = btoa(strFromU8(packed, true));
  return `#${FORMAT}/${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

function unpack(data: string) {
  const packed = strToU8(atob(data.replaceAll("-", "+").replaceAll("_", "/")), true);
  const state = JSON.parse(strFromU8(inflateSync(packed, { out: new Uint8Array(MAX_BYTES) })));
  const rows: [string, string, string, string][] = state.arguments;
  const texts = [state.source, state.function, ...rows.flatMap((row) => [row[0], row[1], row[2], row[3]])];
  if (!texts.every((text) => typeof text === "string")) throw new TypeError("not text");
  return { ...(state as { source: string; function: string; view: View }), rows };
}

/** The work in a link's fragment, or why it cannot be read. */
export function readLink(hash: string): Work | string {
  const [, format, data = ""] = /^#(\d+)\/(.*)$/.exec(hash) ?? [];
  if (format !== undefined && format !== FORMAT) {
    return `This link has format ${format}, and this playground reads format ${FORMAT}.`;
  }
  try {
    const state = unpack(data);
    return {
      source: state.source.replace(/\r\n?/g, "\n"),
      function: state.function,
      arguments: new Map(state.rows.map(([name, expression, dtype, order]) => [name, { expression, dtype, order }])),
      view: Object.hasOwn(VIEWS, state.view) ? state.view : "result",
    };
  } catch {
    return "This link is damaged. It may have been cut short when it was copied.";
  }
}
