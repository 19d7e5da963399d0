// Sphinx ranks a section whose title is the query, such as an error's code, no higher than a page with one of its words in
// some title. This puts it first. A scorer has to give every weight, so the others are Sphinx's own.
var Scorer = {
  score: ([_page, _title, _anchor, _description, score, _file, kind]) => score + (kind === "title" ? 5 : 0),
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
