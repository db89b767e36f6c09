// Tracks along the genome, with the ways to move along it: dragging, buttons and keys.

import { button, byId, fromTemplate } from "dom";
import { middleOf, partWithin, widthOf } from "genome";
import { clamp, sum } from "lists";
import { MARGIN, drawPlot } from "plot";
import { RULER_HEIGHT, chromosomeShades, positionAxis, rulerAxis, rulerTraces } from "ruler";
import { shortName } from "text";

const GAP = 10; // pixels between tracks
const LEAST_VIEW = 200; // bases
const MOVES = [
  { label: "←", name: "Pan left", keys: ["ArrowLeft"], shift: -0.25 },
  { label: "→", name: "Pan right", keys: ["ArrowRight"], shift: 0.25 },
  { label: "+", name: "Zoom in", keys: ["+", "="], scale: 0.5 },
  { label: "−", name: "Zoom out", keys: ["-"], scale: 2 },
];
const BLANK = { xref: "paper", yref: "paper", x0: 0, x1: 1, layer: "below", fillcolor: "white", line: { width: 0 } };
const MARK = {
  type: "rect",
  yref: "paper",
  y0: 0,
  y1: 1,
  fillcolor: "#ffc83d10",
  line: { color: "#b8860b", width: 1.5 },
};

export class Viewer {
  // `tracks(view)` lists them from the top. A view is a span, with the width of a `pixel`.
  // A track has a `height` in pixels, an `axis`, `traces`, `describe(pointer)` for the tip, and may have
  // `open(pointer)`. A pointer has `x`, `y` in the track's own units, and `pixel`.
  // Optional: `left()` gives the margin for labels, `widen(span)` what to show of a picked span, and `onpick(span)`.
  constructor(section, genome, { tracks, left = () => MARGIN.l, widen = (span) => span, onpick = () => {} }) {
    Object.assign(this, { genome, makeTracks: tracks, left, widen, onpick, view: genome.whole, dragmode: "zoom" });
    section.append(fromTemplate("viewer"));
    this.section = section;
    this.plot = section.querySelector(".plot");
    this.status = section.querySelector(".status");
    this.#addButtons();
    this.plot.onkeydown = (event) => this.#onKey(event);
    this.plot.onmousemove = (event) => this.#showTip(event);
    this.plot.onmouseleave = () => (byId("tip").hidden = true);
    this.plot.onclick = (event) => this.#onClick(event);
  }

  async start() {
    await this.draw();
    this.plot.on("plotly_doubleclick", () => this.show(this.genome.whole));
    this.plot.on("plotly_relayout", () => {
      const [from, to] = this.plot.layout.xaxis.range;
      this.show({ from, to });
    });
  }

  // A span past the genome's end keeps its width and slides back.
  show(span) {
    const { whole } = this.genome;
    const width = clamp(widthOf(span), LEAST_VIEW, widthOf(whole));
    const from = clamp(middleOf(span) - width / 2, whole.from, whole.to - width);
    this.view = { from, to: from + width };
    byId("tip").hidden = true;
    return this.draw();
  }

  // Marks a span, and fills the view with it, or with `shown`, but for a little on each side.
  pick(span, description, shown = this.widen(span)) {
    this.mark = span;
    this.onpick(span);
    this.status.textContent = description;
    const margin = widthOf(shown) / 6;
    const chromosome = this.genome.chromosomeAt(middleOf(span));
    return this.show(partWithin({ from: shown.from - margin, to: shown.to + margin }, chromosome));
  }

  // Picks from a table further down. Escape leads back there.
  visit(span, description) {
    if (!("from" in span)) return;
    this.cameFrom = document.activeElement;
    this.plot.focus({ preventScroll: true });
    this.section.scrollIntoView({ block: "nearest" });
    return this.pick(span, description);
  }

  draw() {
    const margin = { ...MARGIN, l: this.left(), t: 4 };
    const view = { ...this.view, pixel: widthOf(this.view) / (this.plot.clientWidth - margin.l - margin.r) };
    this.tracks = this.makeTracks(view);
    const height = RULER_HEIGHT + sum(this.tracks.map((track) => GAP + track.height));
    let top = 1 - RULER_HEIGHT / height;
    const shapes = chromosomeShades(this.genome, top);
    const layout = { xaxis: positionAxis(this.genome, view), yaxis: rulerAxis([top, 1]) };
    const traces = rulerTraces(this.genome, view);
    this.tracks.forEach((track, index) => {
      const bottom = Math.max(top - (GAP + track.height) / height, 0);
      track.domain = [bottom, top - GAP / height];
      layout[`yaxis${index + 2}`] = { ...track.axis, showline: true, linecolor: "#c3c8d0", domain: track.domain };
      traces.push(...track.traces.map((trace) => ({ ...trace, yaxis: `y${index + 2}` })));
      shapes.push({ ...BLANK, y0: track.domain[1], y1: top });
      top = bottom;
    });
    if (this.mark) shapes.push({ ...MARK, x0: this.mark.from, x1: this.mark.to, name: "mark" });
    const settings = { height: height + margin.t + margin.b, margin, shapes, dragmode: this.dragmode };
    return drawPlot(this.plot, traces, { ...layout, ...settings });
  }

  #move({ shift = 0, scale = 1 }) {
    const middle = middleOf(this.view) + shift * widthOf(this.view);
    const half = (scale * widthOf(this.view)) / 2;
    this.show({ from: middle - half, to: middle + half });
  }

  #addButtons() {
    const jump = (label, span) => button(label, () => this.show(span));
    const chromosomes = this.genome.large.map((chromosome) => jump(shortName(chromosome.name), chromosome));
    for (const one of chromosomes) one.tabIndex = -1; // the keyboard reaches them by the search
    const pan = button("Drag pans", () => {
      this.dragmode = this.dragmode === "pan" ? "zoom" : "pan";
      pan.ariaPressed = this.dragmode === "pan";
      this.draw();
    });
    pan.ariaPressed = false;
    const moves = MOVES.map((move) => button(move.label, () => this.#move(move), { ariaLabel: move.name }));
    this.section.querySelector(".places").append(jump("All", this.genome.whole), ...chromosomes);
    this.section.querySelector(".moves").append(...moves, pan);
  }

  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const move = MOVES.find(({ keys }) => keys.includes(event.key));
    if (move) this.#move(move);
    else if (event.key === "0") this.show(this.genome.whole);
    else if (event.key === "Escape" && this.cameFrom) this.cameFrom.focus();
    else return;
    event.preventDefault();
  }

  // The track under the mouse, and the pointer in its units.
  #pointAt({ clientX, clientY }) {
    const box = this.plot.getBoundingClientRect();
    const { margin } = this.plot.layout;
    const pixel = widthOf(this.view) / (box.width - margin.l - margin.r);
    const x = this.view.from + (clientX - box.left - margin.l) * pixel;
    const height = (box.bottom - margin.b - clientY) / (box.height - margin.t - margin.b);
    const track = this.tracks.find(({ domain }) => height > domain[0] && height < domain[1]);
    if (!track || x < this.view.from || x > this.view.to) return {};
    const [bottom, top] = track.domain;
    const [low, high] = track.axis.range;
    const y = low + ((high - low) * (height - bottom)) / (top - bottom);
    return { track, pointer: { x, y, pixel } };
  }

  #onClick(event) {
    if (event.target.closest(".modebar")) return;
    const { track, pointer } = this.#pointAt(event);
    this.plot.focus({ preventScroll: true });
    track?.open?.(pointer);
  }

  #showTip(event) {
    const { track, pointer } = this.#pointAt(event);
    const tip = byId("tip");
    tip.textContent = track?.describe(pointer).join("\n") ?? "";
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight)}px`;
    this.plot.classList.toggle("opens", Boolean(track?.open));
  }
}
