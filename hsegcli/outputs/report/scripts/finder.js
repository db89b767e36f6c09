// The ways to a place in the tracks: a row of a table, or the search box above them.

import { addSection, make } from "dom";
import { overlapping } from "genome";
import { inNoSegment, parseQuery, search } from "search";
import { Table } from "table";
import { counted } from "text";

const EXAMPLES = "MYC, 8q, 8:128,748,315, amplifications";

// A table whose rows are spans. `list` is as a Table takes it, with a `title`, a `hint`, and `describe(row)`.
export function addList(parent, viewer, { title, hint, describe, ...list }) {
  const section = addSection(parent, `${list.noun}s`, title, hint);
  section.hidden = !list.rows.length;
  const pick = (row) => viewer.visit(row, describe(row));
  return { table: new Table(section, { ...list, genome: viewer.genome, pick }), describe };
}

// Enter goes to what the search finds, and again to the next.
// A query of places goes to them, and `describePlace(place)` says what is there.
// One with words goes to rows of the first of `lists` that has any.
export function addFinder(viewer, describePlace, lists, examples = EXAMPLES) {
  const input = make("input", { type: "search", placeholder: `Go to: ${examples}`, ariaLabel: "Go to" });
  let current = null;
  input.oninput = () => (current = null);
  input.onkeydown = ({ key, shiftKey }) => {
    if (key !== "Enter" || !input.value.trim()) return;
    const { found, note, describe } = find(parseQuery(input.value, viewer.genome), describePlace, lists);
    if (!found.length) {
      viewer.status.replaceChildren(make("span", { className: "note" }, note));
      return;
    }
    const step = shiftKey ? -1 : 1;
    current = current === null ? 0 : (current + step + found.length) % found.length;
    const count = found.length > 1 ? `${current + 1} of ${found.length} (Enter for the next) · ` : "";
    viewer.pick(found[current], count + describe(found[current]));
  };
  viewer.section.querySelector(".bar").append(input);
}

// A named span, by the segments in it.
export function describeSpan(span, segments, describe) {
  const inside = overlapping(segments, span);
  if (!inside.length) return inNoSegment(span.name);
  return `${span.name}: ${inside.length > 1 ? counted(inside.length, "segment") : describe(inside[0])}`;
}

function find(query, describePlace, lists) {
  if (query.problem) return { found: [], note: query.problem };
  if (query.places.length && !query.words.length) return { found: query.places, describe: describePlace };
  if (!query.words.length) return { found: [], note: "Name a gene, an arm, a position or a kind of event." };
  const answers = lists.map(({ table, describe }) => {
    const { found, note } = search(table, query);
    return { found: found.filter((row) => "from" in row), note: note || "Nothing was measured there.", describe };
  });
  return answers.find(({ found }) => found.length) ?? answers[0];
}
