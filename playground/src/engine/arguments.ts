// Makes values of what a visitor put in the form: expressions, which the engine compiles, and `.npy` files.

import { type Answerer, CompileError, Text } from "#engine/engine.mjs";
import { typeAsArgument } from "#engine/types.mjs";
import type { Type } from "#loader/values.mjs";
import type { Call, Problem } from "../answers";
import { readNpy } from "./npy";

export interface Typed {
  type: Type;
  value: unknown;
}
export type Given = Typed & { name: string };
type Argument = Call["arguments"][number];

/** Ends a job with a problem that has been put into words. */
export class Refused extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

const IMPORTS = "import cmath\nimport math\nimport numpy as np\n";

/** The last outcome for each parameter, so that typing in the source does not compute it again, nor wait again for its limit. */
interface Remembered {
  key: string;
  /** If it uses a name from there. */
  source?: string;
  outcome: Typed | Refused;
}

export class Evaluator {
  #plain: Text;
  #remembered = new Map<string, Remembered>();

  constructor(engine: Answerer, settings: Text["settings"]) {
    this.#plain = new Text(engine, IMPORTS, settings);
  }

  /** With `onlyTypes`, a file need hold no more than its header, and stands for a small array of its type. */
  async values(call: Call, text: Text, onlyTypes: boolean): Promise<Given[]> {
    const given = call.arguments.filter(({ file, expression }) => file || expression.trim());
    for (const name of this.#remembered.keys())
      if (!given.some((one) => one.name === name)) this.#remembered.delete(name);
    const values = [];
    for (const argument of given) {
      const { name, expression, dtype, order, file } = argument;
      const key = JSON.stringify([expression.trim(), dtype, order, file?.id]);
      let known = this.#remembered.get(name);
      if (known?.key !== key || (known.source ?? text.source) !== text.source) {
        known = { key, ...(await this.#evaluate(argument, text, onlyTypes, known?.key === key)) };
        this.#remembered.set(name, known);
      }
      if (known.outcome instanceof Refused) {
        // A fault of the source comes first.
        await text.ask({});
        throw known.outcome;
      }
      values.push({ name, ...known.outcome });
    }
    return values;
  }

  async #evaluate(
    argument: Argument,
    text: Text,
    onlyTypes: boolean,
    usesSource: boolean,
  ): Promise<Omit<Remembered, "key">> {
    const scope = usesSource ? new Text(text.engine, `${text.source}\n${IMPORTS}`, text.settings, text) : this.#plain;
    const source = usesSource ? text.source : undefined;
    try {
      const { file, expression } = argument;
      const typed = file ? readNpy(file.bytes, onlyTypes) : await scope.evaluate(expression.trim());
      return { source, outcome: await converted(typed, argument, scope) };
    } catch (error) {
      if (error instanceof Refused) throw error;
      const problem = error instanceof CompileError ? error.problem : undefined;
      if (problem?.code === "undefined-name" && !usesSource) return this.#evaluate(argument, text, onlyTypes, true);
      const { name: title, message } = error as Error;
      // The parser has met the bracket that the engine puts around an expression.
      if (problem?.message.startsWith("`)` cannot") && /[^\w\s)]\s*$/.test(argument.expression)) {
        return {
          source,
          outcome: new Refused({ title, message: "this expression ends too soon", argument: argument.name }),
        };
      }
      return {
        source,
        outcome: new Refused({
          title,
          message: problem?.message ?? message,
          hint: problem?.hint,
          argument: argument.name,
        }),
      };
    }
  }
}

async function converted({ type, value }: Typed, { dtype, order }: Argument, scope: Text): Promise<Typed> {
  const isArray = type.kind === "array" || type.kind === "bytes";
  if (!dtype && !(order && isArray)) return { type, value };
  if (!/^[a-z]*\d*$/.test(dtype) || (dtype && (type.kind === "str" || value === null))) {
    throw new TypeError(`only numbers and arrays of numbers can be converted to ${dtype}`);
  }
  const steps = [
    type.kind === "bytes" ? "x = np.frombuffer(x, np.uint8)" : "x = np.asarray(x)",
    dtype && `x = x.astype(np.${dtype})`,
    order && `x = np.${order === "F" ? "asfortranarray" : "ascontiguousarray"}(x) if x.ndim > 1 else x`,
    isArray ? "return x" : "return x[()]",
  ];
  const lambda = ["def convert(x):", ...steps.filter(Boolean)].join("\n    ");
  const kernel = await scope.compile({ lambda, arguments: [{ type }] }, { keepsOrder: true });
  const result = kernel(value);
  return { type: typeAsArgument(kernel.manifest.result, result), value: result };
}
