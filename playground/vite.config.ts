import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig, type Plugin } from "vite";

const folder = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** Vite collects the licences of scripts, but not those of fonts. */
const fontLicences: Plugin = {
  name: "font-licences",
  generateBundle() {
    for (const font of ["inter", "jetbrains-mono"]) {
      const source = readFileSync(`node_modules/@fontsource-variable/${font}/LICENSE`);
      this.emitFile({ type: "asset", fileName: `assets/license-${font}.txt`, source });
    }
  },
};

export default defineConfig({
  plugins: [fontLicences],
  // Relative addresses let a proxy publish the page under any path.
  base: "./",
  // The server replaces this with a fresh value for each visit. CodeMirror needs it for its styles.
  html: { cspNonce: "KERNBOX_NONCE" },
  resolve: { alias: { "#loader": folder("../host/python/kernbox/export"), "#engine": folder("../engine/js") } },
  worker: { format: "es" },
  build: {
    outDir: "../host/python/kernbox/playground/page",
    emptyOutDir: true,
    // The content security policy refuses `data:` addresses.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    license: { fileName: "assets/licenses.txt" },
  },
});
