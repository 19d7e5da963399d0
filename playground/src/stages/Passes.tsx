import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Stage } from "../answers";
import { Check, Switch } from "../widgets";
import { difference } from "./difference";
import { Listing } from "./Listing";

const PURPOSES: Record<string, string> = {
  lower: "Infers types, inlines calls and turns Python into operations on machine numbers.",
  simplify: "Drops known branches and checks, and code that has no effect.",
  fuse: "Merges array operations, so that no temporary array lies between them.",
  "expand-maps": "Turns whole-array operations into loops.",
  "propagate-constants": "Finds the shapes and flags that a loop carries but never changes.",
  "small-arrays": "Keeps the elements of small arrays in registers.",
  unroll: "Writes out short loops of a known length.",
  differentiate: "Adds the code that computes derivatives, forwards or backwards.",
  "carry-sums": "Keeps what a backward loop adds to an array in registers, until it is complete.",
  "reuse-loads": "Uses a value again instead of loading it twice.",
  "untie-flags": "Makes the type of a running maximum or minimum a reduction of its own.",
  "cut-edges": "Cuts a long loop at the edges of a stencil, so that its indices rise steadily in each part.",
  "hoist-checks": "Checks indices once before a loop, and keeps a checked copy for when that fails.",
  "expand-overflow": "Spells the tests for overflow that are left, with operations that Wasm has.",
  parallelise: "Shares out a prange among threads. A sandbox has only one.",
  collapse: "Lets the innermost loop run through all the rows of contiguous arrays.",
  "hoist-loads": "Moves loads that do not change out of their loops.",
  "hoist-allocations": "Allocates a loop's temporary array once, before the loop.",
  "carry-stores": "Keeps what an iteration stores in a register, if the next one reads it.",
  "share-checks": "Gives neighbouring loads and stores one address.",
  strips: "Hands a loop's math functions to the runtime, which has wider vectors.",
  vectorise: "Runs several iterations of a loop at once, with SIMD.",
  "branch-on-overflow": "Tests for an overflow with a branch that is never taken.",
  "count-references": "Frees each array after its last use.",
};

/** A position in the list of passes; past its end, the last pass that changed anything. */
const chosen = signal(Infinity);
const mode = signal("Code");
const showsIdle = signal(false);

export function Passes({ stages }: { stages: Stage[] }) {
  const passes = useMemo(
    () =>
      stages.map((stage, position) => {
        const before = stages[position - 1];
        const growth = before ? stage.lines.length - before.lines.length : 0;
        return { stage, position, before, growth, isIdle: before?.text === stage.text };
      }),
    [stages],
  );
  const listed = passes.filter(({ isIdle }) => showsIdle.value || !isIdle);
  const current = listed.findLast(({ position }) => position <= chosen.value);
  const wantsChanges = mode.value === "Changes";
  const changes = useMemo(
    () => (wantsChanges && current?.before ? difference(current.before, current.stage) : null),
    [current, wantsChanges],
  );
  if (!current) return null;
  return (
    <div class="passes fills">
      <nav aria-label="Passes">
        <ol>
          {listed.map(({ stage, position, before, growth, isIdle }) => (
            <li key={position}>
              <button
                type="button"
                class={isIdle ? "idle" : ""}
                aria-current={position === current.position}
                onClick={() => (chosen.value = position)}
              >
                <span class="name">{stage.name}</span>
                <span class="growth" title="Change in the number of lines">
                  {isIdle ? "idle" : before && `${growth > 0 ? "+" : growth < 0 ? "−" : "±"}${Math.abs(growth)}`}
                </span>
              </button>
            </li>
          ))}
        </ol>
        <Check label={`Show ${passes.filter(({ isIdle }) => isIdle).length} idle`} state={showsIdle} />
        <p class="aside">{PURPOSES[current.stage.name]}</p>
      </nav>
      <Listing rows={changes?.rows ?? current.stage} syntax="ir" label="Intermediate representation">
        <Switch options={["Code", "Changes"]} value={mode.value} onChange={(value) => (mode.value = value)} />
        {changes && (
          <span class="tally">
            <ins>+{changes.added}</ins> <del>−{changes.removed}</del>
          </span>
        )}
        {wantsChanges && !changes && <span class="aside">No pass comes before this one.</span>}
      </Listing>
    </div>
  );
}
