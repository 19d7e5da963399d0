// Uploaded files. Each is read at once, since a browser refuses to read a file that has changed since it was chosen.

import type { Call, Upload } from "../answers";

/** The file on the disk, for as long as this page lives. */
const originals = new WeakMap<Upload, File>();

export const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export async function readUpload(file: File): Promise<Upload> {
  const upload = { id: newId(), name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };
  originals.set(upload, file);
  return upload;
}

/** The names of a call's files that are no longer on the disk as they were uploaded. */
export async function outdatedUploads(call: Call): Promise<string[]> {
  const names = [];
  for (const { file } of call.arguments) {
    try {
      if (file) await originals.get(file)?.slice(0, 1).arrayBuffer();
    } catch {
      names.push(file?.name ?? "");
    }
  }
  return names;
}
