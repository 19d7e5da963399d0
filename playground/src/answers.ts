// What the page asks of its workers and its server, and the shapes of the answers.

export interface Upload {
  id: string;
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

export interface Argument {
  expression: string;
  /** A dtype to convert the value to, or "" to leave it. */
  dtype: string;
  /** "C" or "F", or "" to leave it. */
  order: string;
  /** A `.npy` file, which takes the place of the expression. */
  file?: Upload;
  /** Whether the page made up the expression. */
  isGuess?: boolean;
}

export interface Call {
  source: string;
  function: string;
  /** One for each parameter. One with neither an expression nor a file is left out of the call. */
  arguments: (Argument & { name: string })[];
}

/** Lines and columns count from 1, and columns count code points. */
export interface Span {
  line: number;
  column: number;
  width?: number;
  /** In place of a width: the line and column just past the end. */
  end?: [number, number];
}

export interface Problem extends Partial<Span> {
  /** The class of the exception or warning. */
  title: string;
  message: string;
  hint?: string;
  /** The parameter whose value is at fault. */
  argument?: string;
  /** Given if it says nothing about the kernel. Asking again may get past one that is passing. */
  ofServer?: "passing" | "lasting";
  /** Whether other arguments might not have it. */
  ofCall?: boolean;
  /** If so, the parameters whose arguments were guesses. */
  guessed?: string[];
}

export interface TypedSpan extends Span {
  text: string;
}

export interface Remark {
  line: number;
  text: string;
}

export interface Listing {
  text: string;
  /** The source line of each line of the text, or 0. */
  lines: number[];
}

export interface Stage extends Listing {
  name: string;
}

export interface Graph {
  blocks: Listing[];
  edges: { from: number; to: number; label: string }[];
}

/** The views that cost time to make, and so are sent only on request. */
export interface Details {
  ir: Stage[];
  graph: Graph;
  wat: Listing;
  clif: Listing;
  asm: Listing;
}

export interface Analysis {
  arguments: { name: string; text: string }[];
  result: string;
  variables: (TypedSpan & { name: string })[];
  expressions: TypedSpan[];
  remarks: Remark[];
  cautions: (Problem & Span)[];
  /** What keeps the module from running in a browser. */
  obstacles: { message: string; line: number | null }[];
  wasm_bytes: number;
  seconds: number;
  details: Partial<Details>;
}

/** A number is an array with no dimensions. `text` is given for dtypes that the page cannot read. */
export interface ArrayValue {
  kind: "array";
  label: string;
  dtype: string;
  shape: number[];
  order: "C" | "F";
  data: ArrayBuffer;
  text?: string;
}

export type Value =
  | ArrayValue
  | { kind: "bytes"; label: string; data: ArrayBuffer }
  | { kind: "text"; label: string; text: string }
  | { kind: "group"; label: string; items: Value[]; length: number };

export interface NamedValue {
  name: string;
  value: Value;
}

export interface Outcome {
  result: Value;
  /** The arguments that the call changed. */
  changed: NamedValue[];
  /** Of all the bits of the result and the changed arguments, of which only some are shown. */
  digest: string | null;
  /** Likewise of the arguments. */
  fingerprint: string | null;
  seconds: { run: number; compile: number; without_simd: number | null };
}

export interface Limits {
  timeout: number;
  memory: number;
  /** The characters that a call may print. */
  output: number;
}

/** Each answer has one of `value` and `problem`. */
export interface Answer<T> {
  value?: T;
  problem?: Problem;
  output?: string;
  /** Those of a run. */
  warnings?: Problem[];
}

/** Names the guessed arguments in a problem that they may have caused. */
export function withGuesses<T>(call: Call, answer: Answer<T>): Answer<T> {
  const { problem } = answer;
  const guessed = call.arguments.filter(({ isGuess }) => isGuess).map(({ name }) => name);
  return problem?.ofCall && !problem.argument && guessed.length
    ? { ...answer, problem: { ...problem, guessed } }
    : answer;
}
