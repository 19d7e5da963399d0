// The function to call, its arguments and the buttons that run it.

import { useRef } from "preact/hooks";
import type { Argument } from "../answers";
import { analysis, checked } from "../compilation";
import { running, startAndShow, USUAL_PLACE } from "../run/runs";
import { call, chosenFunction, definition, definitions, givenArguments, notice } from "../state";
import { Icon, RUN_KEYS } from "../widgets";
import { readUpload } from "./uploads";

const DTYPES =
  "float64 float32 float16 int64 int32 int16 int8 uint64 uint32 uint16 uint8 bool complex128 complex64".split(" ");
const ORDERS = { "": "layout", C: "C order", F: "Fortran" };

function Row({ argument, otherwise }: { argument: Argument & { name: string }; otherwise: string }) {
  const { name, expression, file, isGuess } = argument;
  const picker = useRef<HTMLInputElement>(null);
  const change = (part: Partial<Argument>) => {
    const given = givenArguments.value;
    givenArguments.value = new Map(given).set(name, { ...(given.get(name) ?? argument), isGuess: false, ...part });
  };
  async function upload(input: HTMLInputElement) {
    const chosen = input.files?.[0];
    // Otherwise choosing the same file again would do nothing.
    input.value = "";
    try {
      if (chosen) change({ file: await readUpload(chosen) });
    } catch (error) {
      notice.value = `${chosen?.name} cannot be read: ${(error as Error).message}`;
    }
  }
  const type = analysis.value?.arguments.find((known) => known.name === name)?.text;
  return (
    <div class="argument">
      <label for={`argument-${name}`}>{name}</label>
      <span class="field">
        <input
          id={`argument-${name}`}
          type="text"
          value={file ? file.name : expression}
          readOnly={file !== undefined}
          placeholder={otherwise}
          spellcheck={false}
          autocomplete="off"
          autocapitalize="off"
          aria-invalid={checked.value?.problem?.argument === name}
          onInput={(event) => change({ expression: event.currentTarget.value })}
        />
        {isGuess && <span class="badge">guess</span>}
        <span class="token-type">{type}</span>
      </span>
      <select
        aria-label={`dtype of ${name}`}
        value={argument.dtype}
        onChange={(event) => change({ dtype: event.currentTarget.value })}
      >
        {["", ...DTYPES].map((dtype) => (
          <option key={dtype} value={dtype}>
            {dtype || "dtype"}
          </option>
        ))}
      </select>
      <select
        aria-label={`Layout of ${name}`}
        value={argument.order}
        disabled={!argument.order && !type?.includes(":, :") && !type?.includes("1, :")}
        onChange={(event) => change({ order: event.currentTarget.value })}
      >
        {Object.entries(ORDERS).map(([order, text]) => (
          <option key={order} value={order}>
            {text}
          </option>
        ))}
      </select>
      <input ref={picker} type="file" accept=".npy" hidden onChange={(event) => upload(event.currentTarget)} />
      <button
        type="button"
        class="quiet"
        title={file ? "Remove the file" : "Upload a .npy file"}
        aria-label={file ? `Remove the file for ${name}` : `Upload a .npy file for ${name}`}
        onClick={() => (file ? change({ file: undefined }) : picker.current?.click())}
      >
        <Icon name={file ? "close" : "upload"} />
      </button>
    </div>
  );
}

export function CallForm() {
  const [obstacle] = analysis.value?.obstacles ?? [];
  const submit = (event: Event) => {
    event.preventDefault();
    startAndShow(USUAL_PLACE);
  };
  return (
    <form class="panel call" aria-label="Call" onSubmit={submit}>
      <header class="bar">
        <h2>Call</h2>
        <select
          aria-label="Function"
          value={call.value.function}
          onChange={(event) => (chosenFunction.value = event.currentTarget.value)}
        >
          {definitions.value.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <span class="actions">
          {USUAL_PLACE === "server" && (
            <button
              type="button"
              title={obstacle?.message ?? "Run the portable module in a Web Worker"}
              onClick={() => startAndShow("browser")}
            >
              <Icon name="browser" />
              Run in this browser
            </button>
          )}
          <button type="submit" class="primary" title={RUN_KEYS}>
            {running.value ? <span class="spinner" /> : <Icon name="play" />}
            Run
          </button>
        </span>
      </header>
      <div class="arguments scrolls">
        {call.value.arguments.map((argument, at) => (
          <Row key={argument.name} argument={argument} otherwise={definition.value?.parameters[at]?.otherwise ?? ""} />
        ))}
        {call.value.arguments.length === 0 && (
          <p class="aside">{definition.value ? "No arguments." : "Define a function to call."}</p>
        )}
      </div>
    </form>
  );
}
