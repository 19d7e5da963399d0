// Reads the functions and their parameters from the text, so that the form follows typing at once.

import { pythonLanguage } from "@codemirror/lang-python";
import { guess, guessOperand, splitAtCommas } from "./guesses";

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
  /** Every word in its text. */
  mentions: Set<string>;
}

/** The types of the parameters in a decorator's first signature, which may be text or an expression. */
function signatureIn(decorators: string): string[] {
  const withoutLayout = decorators.replace(/["'][^"']*->[^"']*["']/, "");
  const types = /(?:jit|vectorize)\(\s*\[?\s*["']?(?:[\w.]+(?:\[[^\]]*\])?)?\(([^()]*)\)/.exec(withoutLayout)?.[1];
  return types ? splitAtCommas(types) : [];
}

function define(statement: Node, source: string): Definition | undefined {
  const text = (node: Node) => source.slice(node.from, node.to);
  const definition = statement.name === "FunctionDefinition" ? statement : statement.getChild("FunctionDefinition");
  const [name, list] = [definition?.getChild("VariableName"), definition?.getChild("ParamList")];
  if (!definition || !name || !list) return undefined;
  const decorators = source.slice(statement.from, definition.from);
  const layout = /guvectorize[\s\S]*?["']([^"']*)->/.exec(decorators)?.[1];
  const ranks = layout?.match(/\([^)]*\)/g)?.map((axes) => axes.match(/\w+/g)?.length ?? 0);
  const [signature, isUfunc] = [signatureIn(decorators), /\bvectorize\b/.test(decorators)];
  const body = source.slice(list.to, definition.to);
  const names = list
    .getChildren("VariableName")
    .filter((node) => /^[(,]$|^Comment$/.test(node.prevSibling?.name ?? ""));
  const parameters = names.map((node, position) => {
    const annotation = node.nextSibling?.name === "TypeDef" ? node.nextSibling : undefined;
    const after = (annotation ?? node).nextSibling;
    const fallback = after?.name === "AssignOp" && after.nextSibling ? text(after.nextSibling) : "";
    const otherwise = ranks && position >= ranks.length ? "allocated by the call" : fallback;
    const [rank, isFirst] = [ranks?.[position], position === 0];
    const declared = signature[position] || (annotation && text(annotation).slice(1).trim());
    // A gufunc's signature may give an operand with no axes as an array of one element.
    const type = rank === 0 ? declared?.replace(/\[:\]$/, "") : declared;
    const likely =
      isUfunc && isFirst ? guessOperand(type) : guess({ name: text(node), type, rank, isFirst, text: body });
    return { name: text(node), otherwise, guess: otherwise ? "" : likely };
  });
  return { name: text(name), parameters, mentions: new Set(body.match(/\p{ID_Continue}+/gu)) };
}

/** The last function that is no other's helper. */
export function likeliest(definitions: Definition[]): Definition | undefined {
  const isUsed = ({ name }: Definition) => definitions.some((other) => other.name !== name && other.mentions.has(name));
  return definitions.findLast((definition) => !isUsed(definition)) ?? definitions.at(-1);
}

export function definitionsIn(source: string): Definition[] {
  const found = new Map<string, Definition>();
  for (let node = pythonLanguage.parser.parse(source).topNode.firstChild; node; node = node.nextSibling) {
    const definition = define(node, source);
    if (definition) found.set(definition.name, definition);
  }
  return [...found.values()];
}
