// The static site's service worker. `tools/manual/static_playground.py` puts `VERSION` and `FILES` before this.

// Several sites may share an origin.
const FAMILY = `kernbox ${registration.scope} `;
const CACHE = FAMILY + VERSION;

async function dropEarlierVersions() {
  const names = await caches.keys();
  await Promise.all(
    names.filter((name) => name.startsWith(FAMILY) && name !== CACHE).map((name) => caches.delete(name)),
  );
}

/** The page comes from the network if there is one, and so is the newest. The other files never change under their names. */
async function respond(request) {
  const cache = await caches.open(CACHE);
  if (request.mode !== "navigate") return (await cache.match(request, { ignoreVary: true })) ?? fetch(request);
  return fetch(request).catch(
    async () => new Response((await cache.match("index.html")).body, { headers: { "Content-Type": "text/html" } }),
  );
}

async function keep() {
  const cache = await caches.open(CACHE);
  await cache.addAll([new Request("index.html", { cache: "reload" }), ...FILES]);
  await skipWaiting();
}

addEventListener("install", (event) => event.waitUntil(keep()));
addEventListener("activate", (event) => event.waitUntil(dropEarlierVersions().then(() => clients.claim())));
addEventListener("fetch", (event) => event.respondWith(respond(event.request)));
