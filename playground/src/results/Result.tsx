import type { Outcome } from "../answers";
import { cancel, lastRun, type Run, running, USUAL_PLACE } from "../run/runs";
import { lineMap } from "../stages/renumbering";
import { call, source } from "../state";
import { duration, Empty, ProblemBox, RUN_KEYS, Scroller } from "../widgets";
import { Card, ValueCard } from "./ValueCard";

function Figure({ name, value, note }: { name: string; value: string; note: string }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <strong>{value}</strong>
        <span>{note}</span>
      </dd>
    </div>
  );
}

function Timings({ run, seconds }: { run: Run; seconds: Outcome["seconds"] }) {
  // A browser's clock is coarse, and may not move during a short call.
  const time = (taken: number) => (taken > 0 ? duration(taken) : "Too brief");
  const compile = <Figure name="Compile" value={duration(seconds.compile)} note="Python to machine code" />;
  if (run.place !== USUAL_PLACE) {
    const verdict = run.agrees === undefined ? "Not compared" : run.agrees ? "Identical" : "Different";
    const lack = run.incomparable ?? "needs a Run with these arguments";
    const note = run.agrees === undefined ? lack : "compared bit for bit";
    return (
      <dl class="figures">
        <Figure
          name="In this browser"
          value={time(seconds.run)}
          note={seconds.run > 0 ? "in a Web Worker" : "for its clock"}
        />
        <Figure name="Against the server" value={verdict} note={note} />
        {compile}
      </dl>
    );
  }
  const scalar = seconds.without_simd;
  return (
    <dl class="figures">
      <Figure name="SIMD on" value={time(seconds.run)} note="best call, with copying" />
      {scalar === null ? (
        <Figure name="SIMD off" value="—" note="ran past a limit" />
      ) : (
        <Figure
          name="SIMD off"
          value={time(scalar)}
          note={scalar > 0 && seconds.run > 0 ? `${(scalar / seconds.run).toFixed(1)}× as long` : "best call"}
        />
      )}
      {compile}
    </dl>
  );
}

const outdated = (name: string) => ({
  title: "The file has changed",
  message: `\`${name}\` has changed on the disk since it was uploaded, and this run used it as it was then`,
  hint: "remove it and upload it again",
});

function Finished({ run }: { run: Run }) {
  if (run.cancelled) return <Empty title="Cancelled">The run was stopped before it finished.</Empty>;
  const { problem } = run;
  const moved = problem?.line || run.warnings?.length ? lineMap(run.call.source, source.value) : undefined;
  return (
    <div class="cards">
      {run.outdated?.map((name) => (
        <ProblemBox key={name} problem={outdated(name)} isWarning />
      ))}
      {problem && <ProblemBox problem={moved ? { ...problem, line: moved(problem.line ?? 0) } : problem} />}
      {run.warnings?.map((warning, at) => (
        <ProblemBox
          key={at}
          problem={{ ...warning, line: moved && warning.line ? moved(warning.line) : warning.line }}
          isWarning
        />
      ))}
      {run.value && <Timings run={run} seconds={run.value.seconds} />}
      {run.value && <ValueCard name="result" value={run.value.result} />}
      {run.value?.changed.map(({ name, value }) => (
        <ValueCard key={name} name={`${name}, after the call`} value={value} />
      ))}
      {run.output && (
        <Card name="printed">
          <pre class="value">{run.output}</pre>
        </Card>
      )}
    </div>
  );
}

export function Result() {
  const [run, active] = [lastRun.value, running.value];
  return (
    <>
      {active && (
        <div class="banner working" role="status">
          <span class="spinner" />
          Running {active.place === "server" ? "in the sandbox" : "in this browser"}…
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        </div>
      )}
      {!active && run && run.call !== call.value && (
        <div class="banner">This is the result of an earlier version. Press {RUN_KEYS} to run again.</div>
      )}
      <Scroller label="Outcome of the run" fills isBusy={active !== null}>
        {run && <Finished run={run} />}
        {!run && !active && <Empty title="Nothing has run yet">Press Run, or {RUN_KEYS}, to call the kernel.</Empty>}
      </Scroller>
    </>
  );
}
