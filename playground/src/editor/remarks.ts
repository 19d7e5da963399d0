import type { Remark } from "../answers";

export type Verdict = "vectorised" | "fused" | "scalar" | "other";

export interface LoopNote {
  line: number;
  verdict: Verdict;
  /** A word or two for the margin. */
  badge: string;
  texts: string[];
}

function judge(texts: string[]): [Verdict, string] {
  const has = (start: string) => texts.some((text) => text.startsWith(start));
  const lanes = texts.map((text) => /^vectorised, (\d+)/.exec(text)?.[1]).find(Boolean);
  const isScalar = texts.some((text) => /^not vectorised: (?!the loops within)/.test(text));
  // A line may be compiled several times, as in a helper that is called with two types.
  if (lanes && isScalar) return ["vectorised", "part SIMD"];
  if (lanes) return has("fused") ? ["fused", `fused ×${lanes}`] : ["vectorised", `SIMD ×${lanes}`];
  if (has("partly vectorised")) return ["vectorised", "part SIMD"];
  if (has("runs on the vectors")) return ["vectorised", "in SIMD"];
  if (has("fused")) return ["fused", "fused"];
  if (isScalar) return ["scalar", "scalar"];
  if (has("not vectorised")) return ["other", "outer"];
  return ["other", has("unrolled") ? "unrolled" : "loop"];
}

/** The compiler's remarks, gathered into one note for each line. */
export function loopNotes(remarks: Remark[]): LoopNote[] {
  const byLine = new Map<number, string[]>();
  for (const { line, text } of remarks)
    byLine.set(line, [...new Set([...(byLine.get(line) ?? []), ...text.split("; ")])]);
  return [...byLine].map(([line, texts]) => {
    const [verdict, badge] = judge(texts);
    return { line, verdict, badge, texts };
  });
}
