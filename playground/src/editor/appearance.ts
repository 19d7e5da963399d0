// What the editor and the listings have in common. The colours are in styles/code.css.

import { syntaxHighlighting } from "@codemirror/language";
import { search } from "@codemirror/search";
import { EditorView } from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";

const highlighter = tagHighlighter([
  { tag: [tags.keyword, tags.bool, tags.null], class: "token-keyword" },
  { tag: tags.comment, class: "token-comment" },
  { tag: tags.string, class: "token-string" },
  { tag: tags.number, class: "token-number" },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.meta], class: "token-function" },
  { tag: tags.function(tags.definition(tags.variableName)), class: "token-function" },
  { tag: tags.typeName, class: "token-type" },
  { tag: tags.labelName, class: "token-label" },
  { tag: tags.macroName, class: "token-vector" },
]);

export const appearance = [
  EditorView.cspNonce.of(document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? ""),
  syntaxHighlighting(highlighter),
  search({ top: true }),
  // Editable text takes the focus anyway, but checkers of accessibility look for this in what scrolls.
  EditorView.contentAttributes.of({ tabindex: "0" }),
];

/** The class that gives a source line its colour in every view. */
export const hueOf = (line: number) => `hue-${line % 6}`;
