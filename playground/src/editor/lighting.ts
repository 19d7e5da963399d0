// Lights the selected source lines, and colours the number of each line that has code in the view beside it.

import { RangeSet, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, lineNumberMarkers } from "@codemirror/view";
import { hueOf } from "./appearance";

export interface Lighting {
  lit: number[];
  coloured: number[];
}

class Hue extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}

export const setLighting = StateEffect.define<Lighting>();

export const lighting = StateField.define({
  create: () => ({ lines: Decoration.none, hues: RangeSet.empty as RangeSet<GutterMarker> }),
  update({ lines, hues }, { effects, changes, newDoc }) {
    const given = effects.findLast((effect) => effect.is(setLighting))?.value as Lighting | undefined;
    if (!given) return { lines: lines.map(changes), hues: hues.map(changes) };
    const starts = (numbers: number[]) =>
      numbers.filter((line) => line > 0 && line <= newDoc.lines).map((line) => newDoc.line(line));
    return {
      lines: Decoration.set(starts(given.lit).map(({ from }) => Decoration.line({ class: "lit" }).range(from))),
      hues: RangeSet.of(
        starts(given.coloured).map(({ number, from }) => new Hue(`tied ${hueOf(number)}`).range(from)),
        true,
      ),
    };
  },
  provide: (self) => [
    EditorView.decorations.from(self, ({ lines }) => lines),
    lineNumberMarkers.from(self, ({ hues }) => hues),
  ],
});
