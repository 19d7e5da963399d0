// The work in each entry of this tab's history. The address lags behind typing and holds only the current call, so
// Reload and Back come here first.

import { strFromU8, strToU8 } from "fflate";
import type { Argument, Upload } from "./answers";
import type { Work } from "./state";
import { withStorage } from "./storage";

const [DRAFT, UPLOAD] = ["kernbox-playground-1:draft:", "kernbox-playground-1:upload:"];
/** A tab's storage has room for about five million characters. */
const MAX_STORED_UPLOAD = 1 << 21;

/** An upload's bytes are stored apart, once, and not at every key. */
type Stored = Omit<Work, "arguments"> & {
  arguments: [string, Omit<Argument, "file"> & { file?: Omit<Upload, "bytes"> }][];
};

/** These last until a reload, also where storage is forbidden or full. */
const inMemory = new Map<string, Work>();
const offeredUploads = new WeakSet<Upload>();

/** The work itself matters more than uploads, which are still on the disk, or than other entries, which have links. */
function store(key: string, text: string, evicted: string[]) {
  const isStored = () => withStorage("sessionStorage", (storage) => storage.setItem(key, text) ?? true);
  for (const prefix of evicted) {
    if (isStored()) return;
    withStorage("sessionStorage", (storage) => {
      for (const other of Object.keys(storage)) if (other.startsWith(prefix)) storage.removeItem(other);
    });
  }
  isStored();
}

export function saveDraft(entry: string, work: Work) {
  inMemory.set(entry, work);
  for (const { file } of work.arguments.values()) {
    if (!file || offeredUploads.has(file) || file.bytes.length > MAX_STORED_UPLOAD) continue;
    offeredUploads.add(file);
    store(UPLOAD + file.id, strFromU8(file.bytes, true), [UPLOAD]);
  }
  const rows: Stored["arguments"] = Array.from(work.arguments, ([name, { file, ...rest }]) => [
    name,
    { ...rest, file: file && { id: file.id, name: file.name } },
  ]);
  store(DRAFT + entry, JSON.stringify({ ...work, arguments: rows }), [UPLOAD, DRAFT]);
}

/** `lost` names the uploads that could not be kept. */
export function loadDraft(entry: string): { work: Work; lost: string[] } | undefined {
  const [kept, lost] = [inMemory.get(entry), [] as string[]];
  if (kept) return { work: kept, lost };
  const read = (key: string) => withStorage("sessionStorage", (storage) => storage.getItem(key)) ?? null;
  const stored: Stored | null = JSON.parse(read(DRAFT + entry) ?? "null");
  if (!stored) return undefined;
  const rows = stored.arguments.map(([name, { file, ...rest }]): [string, Argument] => {
    if (!file) return [name, rest];
    const text = read(UPLOAD + file.id);
    if (text !== null) return [name, { ...rest, file: { ...file, bytes: strToU8(text, true) as Upload["bytes"] } }];
    lost.push(file.name);
    // The expression that the file had replaced must not quietly take its place.
    return [name, { ...rest, expression: "" }];
  });
  return { work: { ...stored, arguments: new Map(rows) }, lost };
}
