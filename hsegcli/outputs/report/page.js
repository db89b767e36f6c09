"use strict";
// What both pages use. Users' text enters the page only as text nodes, and Plotly's labels only through `plain`.

const byId = (id) => document.getElementById(id);
const facts = JSON.parse(byId("facts").textContent);
const PAGE_ROWS = 200;
const GRID = "#e9ecf1";
const ACCENT = "#1f5fae";
const MARGIN = { l: 62, r: 12, t: 26, b: 48 };
const CONFIG = {
  responsive: true,
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["zoom2d", "pan2d", "zoomOut2d", "toImage"]],
};

const plain = (text) => String(text).replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
const fixed = (value, digits = 2) => (value == null ? "–" : value.toFixed(digits));
const percent = (value) => (value == null ? "–" : `${Math.round(100 * value)}%`);
const words = (name) => name.replaceAll("_", " ").replace(/\b(loh|hrd|gc|baf|lrr|sd)\b/g, (word) => word.toUpperCase());
const FRACTIONS =
  "purity ploidy probability fraction_altered fraction_loh cell_fraction posterior logr copies".split(" ");

function show(value) {
  if (value == null) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return String(value);
  return Math.abs(value) >= 1000 ? Math.round(value).toLocaleString("en-US") : String(Number(value.toPrecision(3)));
}

// The index of the first item that is `past` the point sought.
function bisect(items, past) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (past(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function layout(settings) {
  const font = { family: "system-ui, sans-serif", size: 12, color: "#3a4556" };
  return { font, showlegend: false, plot_bgcolor: "white", ...settings };
}

const axis = (title, settings) => ({ title: { text: title }, gridcolor: GRID, zeroline: false, ...settings });
const swatch = (colour) => make("span", { className: "swatch", style: `background: ${colour}` });

function addCard(label, value, detail = "") {
  const parts = [make("small", {}, label), make("b", {}, value), make("small", {}, detail)];
  byId("cards").append(make("div", { className: "card" }, ...parts));
}

function addLegend(kinds) {
  byId("legend").append(...kinds.map(({ label, colour }) => make("span", {}, swatch(colour), label)));
}

// Chromosomes side by side, each with a `name`, `start` and `end`: buttons that zoom, shading, and axis labels.
function addChromosomes(chromosomes, zoom) {
  const whole = [chromosomes[0].start, chromosomes.at(-1).end];
  const large = chromosomes.filter(({ start, end }) => end - start > (whole[1] - whole[0]) / 400);
  const button = (name, range) => make("button", { onclick: () => zoom(range) }, name);
  byId("chromosomes").append(button("All", whole), ...large.map(({ name, start, end }) => button(name, [start, end])));
  const shade = { type: "rect", yref: "paper", y0: 0, y1: 1, layer: "below", fillcolor: "#f4f6f9", line: { width: 0 } };
  return {
    whole,
    shapes: large.filter((_, index) => index % 2).map(({ start, end }) => ({ ...shade, x0: start, x1: end })),
    ticks: {
      tickvals: large.map(({ start, end }) => (start + end) / 2),
      ticktext: large.map(({ name }) => plain(name.replace(/^chr/i, ""))),
    },
  };
}

// Shows the lines of `describe(x, width of a pixel, height from 0 to 1)` beside the pointer.
function addTip(plot, describe) {
  const tip = byId("tip");
  plot.onmouseleave = () => (tip.hidden = true);
  plot.onmousemove = ({ clientX, clientY }) => {
    const [box, { margin, xaxis }] = [plot.getBoundingClientRect(), plot.layout];
    const [from, to] = xaxis.range;
    const pixel = (to - from) / (box.width - margin.l - margin.r);
    const x = from + (clientX - box.left - margin.l) * pixel;
    const height = (box.bottom - margin.b - clientY) / (box.height - margin.t - margin.b);
    tip.textContent = x >= from && x <= to && height >= 0 && height < 1 ? describe(x, pixel, height).join("\n") : "";
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${clientY + 18}px`;
  };
}

// A table to sort and search. `matches(row, word)` judges the words it knows; `pick(row)` answers a click.
function addTable(section, columns, rows, { placeholder, matches, pick, format } = {}) {
  let limit = PAGE_ROWS;
  const search = make("input", { type: "search", placeholder, ariaLabel: "Search", hidden: !placeholder });
  const count = make("span", { className: "hint count" });
  const more = make("button", {}, "Show more");
  const body = make("tbody");
  const numeric = columns.map((name) => rows.some((row) => typeof row[name] === "number"));
  const align = (index) => ({ className: numeric[index] ? "number" : "" });
  const heads = columns.map((name, index) => make("th", { ...align(index), onclick: () => sort(index) }, words(name)));
  const holds = (row, word) =>
    columns.some((name) => typeof row[name] === "string" && row[name].toLowerCase().includes(word));

  function draw() {
    const wanted = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = rows.filter((row) => wanted.every((word) => matches?.(row, word) ?? holds(row, word)));
    const cells = (row) =>
      columns.map((name, index) =>
        make("td", align(index), format?.(row[name], name) ?? (FRACTIONS.includes(name) ? fixed : show)(row[name])),
      );
    body.replaceChildren(
      ...found.slice(0, limit).map((row) => make("tr", { onclick: () => pick?.(row) }, ...cells(row))),
    );
    count.textContent = placeholder ? `${show(found.length)} of ${show(rows.length)}` : "";
    more.hidden = found.length <= limit;
  }

  function sort(index) {
    const name = columns[index];
    const sign = heads[index].ariaSort === "ascending" ? -1 : 1;
    const compare = numeric[index] ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    rows = [...rows].sort((a, b) => (a[name] == null) - (b[name] == null) || sign * compare(a[name], b[name]));
    heads.forEach((head) => (head.ariaSort = null));
    heads[index].ariaSort = sign > 0 ? "ascending" : "descending";
    draw();
  }

  search.oninput = draw;
  more.onclick = () => {
    limit *= 3;
    draw();
  };
  const table = make("table", { className: pick ? "pickable" : "" }, make("thead", {}, make("tr", {}, ...heads)), body);
  section.querySelector(".bar").append(count, search);
  section.append(make("div", { className: "scroll" }, table, more));
  draw();
}

const records = (columns, rows) => rows.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]])));

async function start(draw) {
  byId("notices").append(...facts.notices.map((text) => make("p", { className: "notice" }, text)));
  const bytes = Uint8Array.from(atob(byId("bulk").textContent), (character) => character.charCodeAt(0));
  await draw(await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
  document.body.dataset.ready = "true";
}
