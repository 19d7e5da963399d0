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

const engineUrl = document.querySelector<HTMLMetaElement>("meta[name=kernbox-engine]")?.content;
export const hasServer = engineUrl === undefined;

// The page's only trusted type. Nothing but this file can make one.
const policy =
  typeof trustedTypes === "undefined"
    ? undefined
    : trustedTypes.createPolicy("worker", { createScriptURL: (url) => url });
const trusted = (url: string) => policy?.createScriptURL(url) ?? url;

async function fetched(url: string): Promise<ArrayBuffer> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
  return response.arrayBuffer();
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

/** Lets the page be opened again without the network, where the browser allows that. It waits for the engine, to find it cached. */
export async function keepForOffline() {
  if (engineUrl === undefined || !("serviceWorker" in navigator)) return;
  downloaded ??= download(engineUrl);
  // The page says so itself if the engine is missing, and works without being kept.
  await downloaded.then(() => navigator.serviceWorker.register(trusted("offline.js"))).catch(() => {});
}
