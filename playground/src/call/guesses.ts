// Guesses an argument for a parameter that has been given none: from its declared type, or else from how it is used.

const ALIASES: Record<string, string> = {
  b1: "bool",
  boolean: "bool",
  bool_: "bool",
  double: "float64",
  single: "float32",
  floating: "float64",
  integer: "int64",
  intp: "int64",
};
const KINDS: Record<string, string> = { i: "int", u: "uint", f: "float", c: "complex" };
const DTYPE = /^(bool|u?int(8|16|32|64)|float(16|32|64)|complex(64|128))$/;
const PYTHON_VALUES = new Map(
  Object.entries({ int: "100", float: "0.5", bool: "True", complex: "0.5 + 0.25j", str: '"text"', bytes: 'b"text"' }),
);
const SHAPES = ["", "1000", "30, 40", "10, 12, 10"];

/** The parts between the commas that are in no brackets. */
export function splitAtCommas(text: string): string[] {
  let depth = 0;
  const marked = text.replace(/[[\](),]/g, (mark) => {
    depth += "[(".includes(mark) ? 1 : "])".includes(mark) ? -1 : 0;
    return mark === "," && depth === 0 ? "\0" : mark;
  });
  return marked.split("\0").map((part) => part.trim());
}

function dtypeOf(name: string): string | undefined {
  const [, kind = "", bytes] = /^([iufc])(\d+)$/.exec(name) ?? [];
  const spelled = bytes ? `${KINDS[kind]}${8 * Number(bytes)}` : (ALIASES[name] ?? name);
  return DTYPE.test(spelled) ? spelled : undefined;
}

function array(rank: number, dtype = "float64"): string {
  const shape = SHAPES[rank] ?? Array(rank).fill(2).join(", ");
  const size = shape.split(", ").reduce((product, length) => product * Number(length), 1);
  const [floats, integers] = [`np.linspace(0, 1, ${size})`, `(np.arange(${size}) % ${dtype === "bool" ? 2 : 10})`];
  const [values, natural] = /int|bool/.test(dtype) ? [integers, "int64"] : [floats, "float64"];
  return `${values}${rank > 1 ? `.reshape(${shape})` : ""}${dtype === natural ? "" : `.astype(np.${dtype})`}`;
}

/** The least number of axes that the function's text needs the parameter to have. */
function rankIn(text: string, name: string): number {
  const uses = (pattern: string) => isUsed(text, name, pattern);
  if (uses(String.raw`@\[[^\]\[(),]*,[^\]\[(),]*,|@\.shape\[2\]|,\s*\w+,\s*\w+\s*=\s*@\.shape\b(?!\[)`)) return 3;
  if (uses(String.raw`@\[[^\]\[(]*,|@\.shape\[1\]|,\s*\w+\s*=\s*@\.shape\b(?!\[)`)) return 2;
  return uses(String.raw`@\s*\[|@\.(?!real|imag)|len\(@\)|\bin\s+@`) ? 1 : 0;
}

/** In the pattern, `@` stands for the name. */
const isUsed = (text: string, name: string, pattern: string) =>
  new RegExp(pattern.replaceAll("@", String.raw`(?<![\p{ID_Continue}.])${name}(?!\p{ID_Continue})`), "u").test(text);

/** For an annotation, or a type of a signature. `rank` serves where an array's type leaves it open. */
function ofType(type: string, rank: number): string | undefined {
  const [, name = "", inside = ""] = /^["']?(?:\w+\.)*(\w+)(?:\[(.*)\])?["']?(?:\s*\|.*)?$/s.exec(type) ?? [];
  const [parts, dtype] = [inside ? splitAtCommas(inside) : [], dtypeOf(name)];
  const item = (at: number) => ofType(parts[at] ?? "float", 1) ?? "0.5";
  if (dtype && inside) return array(parts.length, dtype);
  if (PYTHON_VALUES.has(name)) return PYTHON_VALUES.get(name);
  if (dtype) return dtype === "bool" ? "True" : `np.${dtype}(${dtype.includes("int") ? 100 : 0.5})`;
  if (/^(ndarray|NDArray|ArrayLike)$/.test(name)) {
    const words = parts.at(-1)?.match(/\w+/g) ?? [];
    const named = words.map((word) => dtypeOf(word === "int" ? "int64" : word === "complex" ? "c16" : word));
    return array(Math.max(1, rank), named.find(Boolean));
  }
  if (/^(Optional|Union|Annotated|Final)$/.test(name)) return ofType(parts[0] ?? "", rank);
  if (/^(list|List|Sequence|Iterable)$/.test(name)) return `[${item(0)} for _ in range(10)]`;
  if (/^(set|Set)$/.test(name)) return `{${item(0)}}`;
  if (/^(dict|Dict|Mapping)$/.test(name)) return `{${item(0)}: ${item(1)}}`;
  if (!/^[tT]uple$/.test(name)) return undefined;
  const items = parts.length === 0 || parts[1] === "..." ? [item(0), item(0)] : parts.map((_, at) => item(at));
  return `(${items.join(", ")}${items.length === 1 ? "," : ""})`;
}

export interface Clues {
  name: string;
  /** Its type in the decorator's signature, or else its annotation. */
  type?: string;
  /** The axes that a gufunc's layout gives it. */
  rank?: number;
  isFirst: boolean;
  /** The text of its function. */
  text: string;
}

export function guess({ name, type = "", text, isFirst, rank = rankIn(text, name) }: Clues): string {
  const declared = ofType(type, rank);
  if (declared) return declared;
  if (rank > 0) return array(rank);
  if (/^(n|m|k|size|count|steps|limit)$/.test(name) || isUsed(text, name, String.raw`range\([^)]*@`)) return "100";
  return isFirst ? array(1) : "0.5";
}

/** A ufunc is written for one element, and is best seen on an array of them. */
export const guessOperand = (type = "") => array(1, dtypeOf(type === "int" ? "int64" : type.replace(/.*\./, "")));
