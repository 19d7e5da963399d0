// The files that the page needs besides itself. A static site has the engine among them; `kernbox playground` has its own.

import workerUrl from "./worker?worker&url";

declare const trustedTypes:
  | {
      createPolicy(
        name: string,
        rules: { createScriptURL(url: string): string },
      ): { createScriptURL(url: string): string };
    }
  | undefined;

const named = (name: string) => document.querySelector<HTMLMetaElement>(`meta[name=kernbox-${name}]`)?.content;
const engineUrl = named("engine");
export const hasServer = engineUrl === undefined;

// The page's only trusted type. Nothing but this file can make one.
const policy =
  typeof trustedTypes === "undefined"
    ? undefined
    : trustedTypes.createPolicy("worker", { createScriptURL: (url) => url });
const trusted = (url: string) => policy?.createScriptURL(url) ?? url;

async function fetched(url: string): Promise<ArrayBuffer> {
  const response = await fetch(url);
  if (response.ok) return response.arrayBuffer();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `${response.url} answered ${response.status}`);
}

let special: Promise<ArrayBuffer> | undefined;

/** `scipy.special`, which few kernels need. After a failure, the next call tries again. */
export function specialFunctions(): Promise<ArrayBuffer> {
  special ??= fetched(named("special") ?? "special.wasm").catch((error) => {
    special = undefined;
    throw error;
  });
  return special;
}

/** Both stay in memory, so that a worker can be started again without the network. */
async function download(url: string) {
  const [engine, script] = await Promise.all([
    fetched(url).then((bytes) => WebAssembly.compile(bytes)),
    fetched(workerUrl),
  ]);
  return { engine, scriptUrl: URL.createObjectURL(new Blob([script], { type: "text/javascript" })) };
}

let downloaded: ReturnType<typeof download> | undefined;

/** A worker, and the engine for it unless that is the server's. After a failure, the next call tries again. */
export async function newWorker(): Promise<{ worker: Worker; engine?: WebAssembly.Module }> {
  if (engineUrl === undefined) return { worker: new Worker(trusted(workerUrl), { type: "module" }) };
  try {
    downloaded ??= download(engineUrl);
    const { engine, scriptUrl } = await downloaded;
    return { worker: new Worker(trusted(scriptUrl), { type: "module" }), engine };
  } catch (error) {
    downloaded = undefined;
    throw error;
  }
}

/** Fetches what the page may need later, and lets it be opened again without the network where the browser allows that. */
export async function keepForOffline() {
  if (hasServer) return;
  try {
    await specialFunctions();
    await navigator.serviceWorker?.register(trusted("offline.js"));
  } catch {
    // The page works without being kept, and names a missing file when it needs it.
  }
}
