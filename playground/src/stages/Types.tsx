import type { Analysis } from "../answers";
import { loopNotes } from "../editor/remarks";
import { Card } from "../results/ValueCard";
import { isSelected, source } from "../state";
import { LineLink, Prose, Scroller } from "../widgets";

export function Types({ name, analysis }: { name: string; analysis: Analysis }) {
  const sourceLines = source.value.split("\n");
  const notes = loopNotes(analysis.remarks);
  const variables = new Map<string, { name: string; text: string; lines: Set<number> }>();
  for (const { name, text, line } of analysis.variables.toSorted((a, b) => a.line - b.line || a.column - b.column)) {
    const entry = variables.get(`${name}: ${text}`) ?? { name, text, lines: new Set() };
    variables.set(`${name}: ${text}`, entry);
    entry.lines.add(line);
  }
  return (
    <Scroller label="Types and loops" fills>
      <div class="cards">
        <Card name="Signature">
          <pre class="value">
            <span class="token-function">{name}</span>(
            {analysis.arguments.map(({ name, text }, at) => (
              <span key={name}>
                {at > 0 && ", "}
                {name}: <span class="token-type">{text}</span>
              </span>
            ))}
            ) → <span class="token-type">{analysis.result}</span>
          </pre>
        </Card>
        <Card name="Loops" about={notes.length === 0 ? "none" : undefined}>
          <ul class="loops">
            {notes.map(({ line, verdict, badge, texts }) => (
              <li key={line} class={isSelected(line) ? "lit" : ""}>
                <span class={`badge ${verdict}`}>{badge}</span>
                <div>
                  <code>{sourceLines[line - 1]?.trim()}</code>
                  {texts.map((text) => (
                    <p key={text}>
                      <Prose text={text} />
                    </p>
                  ))}
                </div>
                <LineLink line={line} />
              </li>
            ))}
          </ul>
        </Card>
        <Card name="Variables">
          <table class="variables">
            <tbody>
              {[...variables].map(([key, { name, text, lines }]) => (
                <tr key={key} class={[...lines].some(isSelected) ? "lit" : ""}>
                  <th scope="row">{name}</th>
                  <td class="token-type">{text}</td>
                  <td>
                    {[...lines].map((line) => (
                      <LineLink key={line} line={line} />
                    ))}
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </Card>
        <p class="aside">
          <Prose text="`int` and `float` are Python's numbers, and `int64` and `float64` are NumPy's. In an array's type, `::1` marks the axis whose elements are adjacent in memory." />
        </p>
      </div>
    </Scroller>
  );
}
