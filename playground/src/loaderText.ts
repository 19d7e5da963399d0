// The loader's parts as one file. `loader` in host/python/kernbox/export/__init__.py joins them alike.

const parts = import.meta.glob<string>("../../host/python/kernbox/export/*.mjs", {
  query: "?raw",
  import: "default",
  eager: true,
});

const isMain = (path: string) => Number(path.endsWith("/kernbox.mjs"));

export const loaderText = Object.keys(parts)
  .sort()
  .sort((one, other) => isMain(other) - isMain(one))
  .map((path) => parts[path]?.replace(/^import [^;]*;\n/gm, ""))
  .join("\n");
