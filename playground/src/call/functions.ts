// Reads the functions and their parameters from the text, so that the form follows typing at once.

import { pythonLanguage } from "@codemirror/lang-python";

type Node = ReturnType<typeof pythonLanguage.parser.parse>["topNode"];

export interface Parameter {
  name: string;
  /** An expression that is likely to suit it, or "" if the call can leave it out. */
  guess: string;
  /** What happens if it is left out. */
  otherwise: string;
}

export interface Definition {
  name: string;
  parameters: Parameter[];
}

function guess(name: string, text: string, isFirst: boolean): string {
  const uses = (pattern: string) => new RegExp(pattern.replaceAll("@", `\\b${name}\\b`), "u").test(text);
  if (uses(String.raw`@\[[^\]\[]*,|@\.shape\[1\]|,\s*\w+\s*=\s*@\.shape\b`)) {
    return "np.linspace(0, 1, 1200).reshape(30, 40)";
  }
  if (uses(String.raw`@\s*[\[.]|len\(@\)|\bin\s+@`)) return "np.linspace(0, 1, 1000)";
  if (/^(n|m|k|size|count|steps|limit)$/.test(name) || uses(String.raw`range\([^)]*@`)) return "100";
  return isFirst ? "np.linspace(0, 1, 1000)" : "0.5";
}

function define(statement: Node, source: string): Definition | undefined {
  const text = (node: Node) => source.slice(node.from, node.to);
  const definition = statement.name === "FunctionDefinition" ? statement : statement.getChild("FunctionDefinition");
  const [name, list] = [definition?.getChild("VariableName"), definition?.getChild("ParamList")];
  if (!definition || !name || !list) return undefined;
  const decorators = source.slice(statement.from, definition.from);
  const inputs = /guvectorize[\s\S]*?["']([^"']*)->/.exec(decorators)?.[1]?.match(/\(/g)?.length ?? Infinity;
  const names = list
    .getChildren("VariableName")
    .filter((node) => /^[(,]$|^Comment$/.test(node.prevSibling?.name ?? ""));
  const parameters = names.map((node, position) => {
    const after = node.nextSibling?.name === "TypeDef" ? node.nextSibling.nextSibling : node.nextSibling;
    const fallback = after?.name === "AssignOp" && after.nextSibling ? text(after.nextSibling) : "";
    const otherwise = position >= inputs ? "allocated by the call" : fallback;
    return { name: text(node), otherwise, guess: otherwise ? "" : guess(text(node), text(definition), position === 0) };
  });
  return { name: text(name), parameters };
}

export function definitionsIn(source: string): Definition[] {
  const found = new Map<string, Definition>();
  for (let node = pythonLanguage.parser.parse(source).topNode.firstChild; node; node = node.nextSibling) {
    const definition = define(node, source);
    if (definition) found.set(definition.name, definition);
  }
  return [...found.values()];
}
