// Starts Pyodide, installs the wheel with micropip, and runs a script. It works in Node, in a page and in a worker.

/** `address` is that of `support/pyodide_site.py`. The value of the last line of the script is the result. */
export async function runSession(loadPyodide, address, indexURL, script) {
  const { micropip, numpy, kernbox, files } = await (await fetch(`${address}/index.json`)).json();
  const pyodide = await loadPyodide({ indexURL, packageBaseUrl: `${address}/pyodide/` });
  const bytesOf = async (name) => new Uint8Array(await (await fetch(`${address}/${name}`)).arrayBuffer());
  pyodide.unpackArchive(await bytesOf(micropip), "wheel");
  pyodide.unpackArchive(await bytesOf(files), "zip");
  // With NumPy installed first, micropip has nothing to look for elsewhere.
  await pyodide.runPythonAsync(`
import micropip
await micropip.install("${address}/${numpy}", deps=False)
await micropip.install("${address}/${kernbox}")`);
  return pyodide.runPython(script);
}
