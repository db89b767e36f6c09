// The table of a cohort's or a patient's samples.

import { page } from "data";
import { addSection, badge, button, make } from "dom";
import { pluck } from "lists";
import { Table, column, lookColumn } from "table";
import { fixed, show } from "text";

const FROM_SHEET = "sheet:"; // starts the field of a covariate
const DECIMALS = new Set(["ploidy", "fraction_altered", "fraction_loh"]);
const LONG = new Set(["reason", "amplified", "deleted"]);

// `names` are the fields to show. `onsearch(found)` is optional.
export function addMembers(parent, names, samples, profiles, onsearch) {
  const section = addSection(parent, "samples", "Samples", "A row opens its sample.");
  for (const sample of samples) sample.keywords = `verdict:${sample.verdict}`;
  const table = new Table(section, {
    rows: samples,
    columns: names.map(columnOf),
    noun: "sample",
    examples: `a name, doubtful${names.includes("amplified") ? ", ERBB2" : ""}`,
    pick: ({ sample }) => profiles.open(sample, { order: pluck(table.shown(), "sample") }),
    onsearch,
  });
  const filters = [...Map.groupBy(samples, ({ verdict }) => verdict)].map(([verdict, { length }]) =>
    button(`${show(length)} ${page.verdicts[verdict].label}`, () => table.searchFor(`verdict:${verdict}`)),
  );
  const all = button("All", () => table.searchFor(""));
  if (filters.length > 1) table.count.before(make("nav", {}, all, ...filters));
}

// A sheet's cells are text, and sort as numbers where they are.
function sheetColumn(name) {
  function value(row) {
    if (!row[name]) return null;
    return Number.isNaN(Number(row[name])) ? row[name] : Number(row[name]);
  }
  return { ...column(name, show, name.slice(FROM_SHEET.length)), value };
}

const cutShort = (text) => make("div", { className: "cut", title: text }, text);

function columnOf(name) {
  if (name.startsWith(FROM_SHEET)) return sheetColumn(name);
  if (name === "verdict") return lookColumn(name, page.verdicts, badge);
  if (name === "purity") return column(name, (purity) => (purity && purity < 0.1 ? purity.toFixed(3) : fixed(purity)));
  if (name === "probability") return { ...column(name), text: (row) => row.probability_text ?? show(null) };
  if (LONG.has(name)) return { ...column(name), draw: (row) => cutShort(row[name] ?? "") };
  return column(name, DECIMALS.has(name) ? fixed : show);
}
