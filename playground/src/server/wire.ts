// The service's binary messages: a mark, the length of a JSON header, the header, and the bytes that it refers to.

export const MEDIA_TYPE = "application/vnd.kernbox";
const MARK = "KBX1";
const HEADER_START = 8;

const aligned = (size: number) => Math.ceil(size / 16) * 16;

export function encode(message: unknown): Blob {
  const parts: BlobPart[] = [];
  let offset = 0;
  const json = JSON.stringify(message, (_, value) => {
    if (!(value instanceof Blob)) return value;
    const reference = { type: "bytes", size: value.size, offset };
    parts.push(value, new Uint8Array(aligned(value.size) - value.size));
    offset += aligned(value.size);
    return reference;
  });
  const header = new TextEncoder().encode(json);
  const end = HEADER_START + header.length;
  return new Blob([MARK, new Uint32Array([header.length]), header, new Uint8Array(aligned(end) - end), ...parts]);
}

/** Bytes become an `ArrayBuffer` and tuples become arrays. The playground's replies hold no other tagged values. */
export function decode(body: ArrayBuffer): unknown {
  const text = (start: number, end: number) => new TextDecoder().decode(body.slice(start, end));
  if (text(0, MARK.length) !== MARK) throw new Error("The server's reply is in a format that this page cannot read.");
  const end = HEADER_START + new DataView(body).getUint32(MARK.length, true);
  const data = aligned(end);
  return JSON.parse(text(HEADER_START, end), (_, value) => {
    if (value?.type === "bytes") return body.slice(data + value.offset, data + value.offset + value.size);
    return value?.type === "tuple" ? value.items : value;
  });
}
