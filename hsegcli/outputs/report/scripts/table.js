// A table to sort, search and pick from, by pointer or by keyboard.

import { button, make, swatch } from "dom";
import { clamp } from "lists";
import { parseQuery, search } from "search";
import { fixed, percent, show, withoutThousands, words } from "text";

const PAGE_ROWS = 200;
const STEPS = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };
const NATURAL = new Intl.Collator("en", { numeric: true });

// A column has a `title`, a row's `value` to sort by and its `text`; it may `draw` the cell in the text's place.
export function column(name, format = show, title = words(name)) {
  return { title, value: (row) => row[name], text: (row) => format(row[name]) };
}

export const columns = (names, format) => names.split(" ").map((name) => column(name, format));
export const decimalColumns = (names) => columns(names, fixed);
export const PLACE_COLUMNS = columns("chrom start end");

// Of a field whose values are keys of `looks`, which gives their labels, colours and order.
export function lookColumn(name, looks, draw = swatch) {
  const order = Object.keys(looks);
  const value = (row) => order.indexOf(row[name]);
  const text = (row) => looks[row[name]]?.label ?? show(null);
  return { title: words(name), value, text, draw: (row) => (row[name] ? draw(looks[row[name]]) : text(row)) };
}

// Of a share, with a bar behind it.
export function shareColumn(name, color, title) {
  const bar = (share) => `background: linear-gradient(to right, ${color}66 ${100 * share}%, transparent 0)`;
  const draw = (row) => make("span", { className: "share", style: bar(row[name] ?? 0) }, percent(row[name]));
  return { ...column(name, percent, title), draw };
}

export class Table {
  // `noun` names a row. Optional: the search's `examples`, a `genome` for its places, `pick(row)`, `onsearch(found)`.
  // A row's `keywords` are searched with what it shows.
  constructor(section, { rows, columns, noun, examples, genome, pick, onsearch }) {
    Object.assign(this, { rows, columns, noun, genome, pick });
    this.texts = new Map();
    this.found = rows;
    this.limit = PAGE_ROWS;
    this.input = make("input", { type: "search", placeholder: `Search: ${examples}`, ariaLabel: `Search ${noun}s` });
    this.input.oninput = () => {
      this.#search();
      onsearch?.(this.found);
    };
    this.count = make("span", { className: "hint count" });
    this.note = make("p", { className: "note", role: "status" });
    this.more = button("Show more", () => this.#showMore());
    this.numeric = columns.map(({ value, draw }) => !draw && rows.some((row) => typeof value(row) === "number"));
    const sorters = columns.map(({ title }, index) => button(title, () => this.#sortBy(index)));
    this.heads = sorters.map((sorter, index) => this.#cell("th", index, sorter));
    this.body = make("tbody", { onkeydown: (event) => this.#onKey(event) });
    const head = make("thead", {}, make("tr", {}, ...this.heads));
    const table = make("table", { className: pick ? "pickable" : "" }, head, this.body);
    if (examples) section.querySelector(".bar").append(this.count, this.input);
    section.append(this.note, make("div", { className: "scroll", tabIndex: -1 }, table, this.more));
    this.#draw();
  }

  textOf(row) {
    if (!this.texts.has(row)) {
      const shown = [...this.columns.map(({ text }) => text(row)), row.keywords ?? ""];
      this.texts.set(row, withoutThousands(shown.join(" ")).toLowerCase());
    }
    return this.texts.get(row);
  }

  searchFor(text) {
    this.input.value = text;
    this.input.oninput();
  }

  // The rows that the search leaves, in the order of the sorted column. Missing values come last.
  shown() {
    if (!this.sorted) return this.found;
    const { value } = this.sorted;
    const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : NATURAL.compare(a, b));
    const missing = (row) => Number(value(row) == null);
    return this.found.toSorted((a, b) => missing(a) - missing(b) || this.sign * compare(value(a), value(b)));
  }

  #search() {
    const { found, note } = search(this, parseQuery(this.input.value, this.genome));
    this.found = found;
    this.note.textContent = note && found.length ? `${note} These are the nearest.` : note;
    this.#draw();
  }

  #sortBy(index) {
    this.sign = this.sorted === this.columns[index] ? -this.sign : 1;
    this.sorted = this.columns[index];
    for (const head of this.heads) head.ariaSort = null;
    this.heads[index].ariaSort = this.sign > 0 ? "ascending" : "descending";
    this.#draw();
  }

  #showMore() {
    const next = this.limit;
    this.limit *= 3;
    this.#draw();
    this.body.rows[next].focus();
  }

  #draw() {
    const shown = this.shown().slice(0, this.limit);
    this.body.replaceChildren(...shown.map((row, index) => this.#line(row, index)));
    this.count.textContent = `${show(this.found.length)} of ${show(this.rows.length)}`;
    this.more.hidden = this.found.length <= this.limit;
  }

  #cell(tag, index, content) {
    return make(tag, { className: this.numeric[index] ? "number" : "" }, content);
  }

  // Tab stops at one line of the table, and the arrows reach the others.
  #line(row, place) {
    const cells = this.columns.map(({ text, draw }, index) => this.#cell("td", index, (draw ?? text)(row)));
    const line = make("tr", { tabIndex: place ? -1 : 0 }, ...cells);
    line.onfocus = () => {
      this.body.querySelector("[tabindex='0']").tabIndex = -1;
      line.tabIndex = 0;
    };
    line.onclick = () => {
      this.body.querySelector("[aria-current]")?.removeAttribute("aria-current");
      line.ariaCurrent = this.pick ? "true" : null;
      this.pick?.(row);
    };
    return line;
  }

  #onKey(event) {
    if (event.key === "Enter" || event.key === " ") event.target.click();
    else if (event.key in STEPS) {
      const lines = [...this.body.rows];
      lines[clamp(lines.indexOf(event.target) + STEPS[event.key], 0, lines.length - 1)].focus();
    } else return;
    event.preventDefault();
  }
}
