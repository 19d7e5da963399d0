// node in_node.mjs ADDRESS RESULT < SCRIPT

import { readFileSync, writeFileSync } from "node:fs";
import { loadPyodide } from "pyodide";
import { runSession } from "./session.mjs";

const [address, result] = process.argv.slice(2);
try {
  writeFileSync(result, await runSession(loadPyodide, address, undefined, readFileSync(0, "utf8")));
} catch (error) {
  // Node would show the line that threw, which is all of Pyodide.
  console.error(error.stack);
  process.exitCode = 1;
}
