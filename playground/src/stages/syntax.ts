// Colouring for the compiler's output. In each language, what works on vectors stands out.

import { StreamLanguage } from "@codemirror/language";

type Rules = [RegExp, string | null][];

const NUMBER: Rules[number] = [/^[-+]?(0x[\da-f_.]+(p[-+]?\d+)?|\d[\d_]*(\.\d+)?(e[-+]?\d+)?)\b/i, "number"];
const VECTOR: Rules[number] = [/^(([iuf]\d+|bool|mask\d*)x\d+|v128)\b[\w.]*/, "macroName"];
const SCALAR: Rules[number] = [/^([iuf](8|16|32|64|128)|bool|buffer)\b(?!\.)/, "typeName"];

const RULES = {
  ir: [
    [/^;.*/, "comment"],
    [/^@\d+/, "labelName"],
    [/^(%\d+|[\p{L}_][\p{L}\w]*\.\d+)/u, null],
    [/^(function|block|loop|map|if|else|jump|raise|in|by|from|over|cold|call|return|true|false)\b/, "keyword"],
    VECTOR,
    SCALAR,
    NUMBER,
    [/^\w+/, "meta"],
  ],
  wat: [
    [/^(;;.*|\(;.*?;\))/, "comment"],
    [/^"[^"]*"/, "string"],
    [/^\$[^\s()]+/, "labelName"],
    [
      /^(module|func|type|import|export|param|result|memory|mut|block|loop|if|else|end|br\w*|return\w*|call)\b/,
      "keyword",
    ],
    [/^(local|global)\.\w+/, null],
    VECTOR,
    SCALAR,
    NUMBER,
    [/^[\w.]+/, "meta"],
  ],
  clif: [
    [/^;.*/, "comment"],
    [/^block\d+/, "labelName"],
    [/^(v|gv|fn|sig|ss|const|region)\d+\b/, null],
    [/^(function|jump|brif|br_table|return|call\w*|trap\w*|cold)\b/, "keyword"],
    VECTOR,
    SCALAR,
    NUMBER,
    [/^\w+/, "meta"],
  ],
  asm: [
    [/^\S+:$/, "labelName"],
    [/^[\da-f]+(?= {2}[a-z.])/, "comment"],
    [/^(j[a-z]+|call|ret|ud2|b|bl|b\.\w+|cbn?z|tbn?z)\b/, "keyword"],
    [/^(byte|[dq]?word|[xy]mmword|ptr)\b/, "comment"],
    [/^(v?p(?!ush|op)[a-z\d]+|v?[a-z\d]+p[sd]|vmovdq[au])(?= )/, "macroName"],
    NUMBER,
    [/^[a-z][\w.]*(?= +[^ +*-])/, "meta"],
    [/^\w+/, null],
  ],
} satisfies Record<string, Rules>;

export type Syntax = keyof typeof RULES;

/** The text of one line in pieces, each with the kind of token that it is. */
export function* tokens(syntax: Syntax, line: string): Generator<[string, string | null]> {
  for (let rest = line; rest; ) {
    const [pattern, kind] = (RULES[syntax] as Rules).find(([pattern]) => pattern.test(rest)) ?? [/^(\s+|.)/su, null];
    const text = pattern.exec(rest)?.[0] ?? rest;
    yield [text, kind];
    rest = rest.slice(text.length);
  }
}

export function language(syntax: Syntax) {
  return StreamLanguage.define({
    token(stream) {
      const [[text, kind] = [" ", null]] = tokens(syntax, stream.string.slice(stream.pos));
      stream.pos += text.length;
      return kind;
    },
  });
}
