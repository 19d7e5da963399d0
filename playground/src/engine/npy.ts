// Reads a `.npy` file, which may come from anyone.

import { elementsOf, type Type } from "#loader/values.mjs";

type Bytes = Uint8Array<ArrayBuffer>;

/** With the fields of a record, as the engine reads them. */
interface DType {
  dtype: string;
  itemsize: number;
  record?: (DType & { name: string; offset: number; shape: number[] })[];
}

const MAGIC = "\x93NUMPY";
const MAX_HEADER_BYTES = 1 << 20;
const NUMBERS = /^(bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128))$/;
const KINDS: Record<string, string> = { i: "int", u: "uint", f: "float", c: "complex" };
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

const fault = (message: string) => Object.assign(new Error(message), { name: "ValueError" });
const damaged = (why: string) => fault(`the header of this .npy file is damaged: ${why}`);
const latin1 = (bytes: Bytes) => Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
const product = (shape: number[]) => shape.reduce((a, b) => a * b, 1);

/** Where the header's text starts and ends. */
function boundsOf(bytes: Bytes): [number, number] {
  if (bytes.length < 12) return [bytes.length, 12];
  const fields = new DataView(bytes.buffer, bytes.byteOffset);
  return bytes[6] === 1 ? [10, 10 + fields.getUint16(8, true)] : [12, 12 + fields.getUint32(8, true)];
}

/** A copy, since a view would take the whole file with it to a worker. */
export const headerOf = (bytes: Bytes) => bytes.slice(0, Math.min(boundsOf(bytes)[1], MAX_HEADER_BYTES + 12));

/** Python's literals, as far as NumPy writes them. */
function parse(text: string) {
  const unescaped = (quoted: string) =>
    quoted.slice(1, -1).replace(/\\(x\w\w|u\w{4}|U\w{8}|.)/g, (_, code: string) => {
      return code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code);
    });
  const words: Record<string, string> = { "(": "[", ")": "]", True: "true", False: "false" };
  try {
    const json = text.replace(
      /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[()]|True|False|,(?=\s*[)\]}])|(?<=\d)L/g,
      (token) => (/^['"]/.test(token) ? JSON.stringify(unescaped(token)) : (words[token] ?? "")),
    );
    return JSON.parse(json) ?? {};
  } catch {
    throw damaged("it is not what NumPy writes");
  }
}

function shapeOf(shape: unknown): number[] {
  if (Array.isArray(shape) && shape.every((length) => Number.isSafeInteger(length) && length >= 0)) return shape;
  throw fault("the header of this .npy file gives an impossible size");
}

function dtypeOf(description: unknown): DType {
  if (Array.isArray(description)) {
    const record: DType["record"] = [];
    let itemsize = 0;
    for (const field of description) {
      if (!Array.isArray(field)) throw damaged("a field has no name");
      const [name, inner, shape = []] = field;
      const gap = name === "" ? /^\|V(\d+)$/.exec(inner)?.[1] : undefined;
      const own = gap ? undefined : dtypeOf(inner);
      // A field may have a title before its name.
      if (own) record.push({ ...own, name: `${[name].flat().at(-1)}`, offset: itemsize, shape: shapeOf(shape) });
      itemsize += own ? own.itemsize * product(shape) : Number(gap);
    }
    return { dtype: `record(${record.map(({ name, dtype }) => `${name}: ${dtype}`).join(", ")})`, itemsize, record };
  }
  const [, byteOrder, kind = "", count, unit = ""] = /^([<>|=]?)(\w)(\d*)(\[\w+\])?$/.exec(`${description}`) ?? [];
  if (kind === "O") throw fault("this file holds Python objects, which kernels cannot use");
  const itemsize = Number(count) * (kind === "U" ? 4 : 1);
  const others = { b: "bool", M: `datetime64${unit}`, m: `timedelta64${unit}`, S: `S${count}`, U: `U${count}` };
  const name = { ...others }[kind as "b"] ?? `${KINDS[kind]}${8 * itemsize}`;
  if (!/^[MmSU]$/.test(kind) && !NUMBERS.test(name))
    throw fault(`kernels cannot use this file's dtype, ${description}`);
  return { dtype: byteOrder === ">" && itemsize > 1 && kind !== "S" ? `>${name}` : name, itemsize };
}

/** With `onlyType`, it needs no more than the header, and gives a small array of the same type. */
export function readNpy(bytes: Bytes, onlyType: boolean): { type: Type; value: unknown } {
  const start = latin1(bytes.subarray(0, MAGIC.length));
  if (start !== MAGIC) {
    const kind = start.startsWith("PK") ? "an archive, such as np.savez writes" : "not a .npy file";
    throw fault(`this is ${kind}; save one array with np.save`);
  }
  if (![1, 2, 3].includes(bytes[6] ?? 0) || bytes[7] !== 0) {
    throw fault("the header of this .npy file is damaged, or of a later version of the format than 3.0");
  }
  const [from, end] = boundsOf(bytes);
  if (end - from > MAX_HEADER_BYTES) {
    throw fault(`the header of this .npy file has ${end - from} bytes, and the limit is ${MAX_HEADER_BYTES}`);
  }
  if (end > bytes.length) throw damaged("the file ends inside it");
  const text = bytes.subarray(from, end);
  const header = parse(bytes[6] === 3 ? new TextDecoder().decode(text) : latin1(text));
  const [element, whole] = [dtypeOf(header.descr), shapeOf(header.shape)];
  if (!(element.itemsize > 0)) throw fault("the header of this .npy file gives an impossible size");
  // It takes two axes longer than 1 for C and Fortran order to differ.
  const longer = whole.flatMap((length, axis) => (length > 1 ? [axis] : [])).slice(0, 2);
  const order = header.fortran_order === true && longer.length > 1 && !whole.includes(0) ? "F" : "C";
  const shape = onlyType ? whole.map((length, axis) => Math.min(length, longer.includes(axis) ? 2 : 1)) : whole;
  const [needed, present] = [product(shape) * element.itemsize, bytes.length - end];
  if (!onlyType && present < needed) {
    throw fault(`this .npy file is cut short: its header promises ${needed} bytes, and it has ${present}`);
  }
  const data = new (elementsOf(element.dtype))(
    onlyType ? new ArrayBuffer(needed) : bytes.slice(end, end + needed).buffer,
  );
  const type: Type = { kind: "array", ...element, rank: shape.length, order, writable: true };
  return { type, value: { dtype: element.dtype, shape, order, data } };
}
