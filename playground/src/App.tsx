import { signal } from "@preact/signals";
import { CallForm } from "./call/CallForm";
import { Editor } from "./editor/Editor";
import { Header } from "./Header";
import { Views } from "./stages/Views";
import { notice } from "./state";
import { Icon } from "./widgets";

const [NARROWEST, WIDEST] = [25, 75];
/** The share of the width that the source takes, in percent. */
const split = signal(50);

function Divider() {
  const moveTo = (percent: number) => {
    split.value = Math.max(NARROWEST, Math.min(WIDEST, percent));
  };
  return (
    <hr
      class="divider"
      tabIndex={0}
      aria-label="Width of the source"
      aria-orientation="vertical"
      aria-valuemin={NARROWEST}
      aria-valuemax={WIDEST}
      aria-valuenow={Math.round(split.value)}
      onKeyDown={({ key }) => moveTo(split.value + ({ ArrowLeft: -2, ArrowRight: 2 }[key] ?? 0))}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) =>
        event.currentTarget.hasPointerCapture(event.pointerId) && moveTo((100 * event.clientX) / innerWidth)
      }
    />
  );
}

function Notice() {
  return (
    <div role="status">
      {notice.value && (
        <p class="notice">
          {notice.value}
          <button type="button" class="quiet" aria-label="Dismiss" onClick={() => (notice.value = "")}>
            <Icon name="close" />
          </button>
        </p>
      )}
    </div>
  );
}

export function App() {
  return (
    <>
      <Header />
      <main style={{ "--split": `${split.value}%` }}>
        <div class="inputs">
          <Editor />
          <CallForm />
        </div>
        <Divider />
        <Views />
      </main>
      <Notice />
    </>
  );
}
