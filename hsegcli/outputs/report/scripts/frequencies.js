// A cohort along the genome: how often each band is altered, above a map with a row for each sample.

import { page } from "data";
import { addLegend, addSection, markedName } from "dom";
import { overlaps } from "genome";
import { bisect, clamp, largest, pluck } from "lists";
import { LETTER, MARGIN, axis, boxTrace, plain } from "plot";
import { fixed, percent } from "text";
import { Viewer } from "viewer";

const MAX_NAMED = 60; // samples that all get a row with room for a name
const MAX_NAME = 40; // letters; a whole TCGA barcode has 28
const [ROW, UNNAMED_ROWS] = [14, 336]; // pixels
const CALLS = Object.keys(page.calls);
const FROM_BELOW = ["homozygous_deletion", "loss", "unknown", "neutral", "gain", "amplification"];

const regionAt = (regions, x) => Math.max(bisect(regions, ({ from }) => from > x) - 1, 0);
const byPloidy = (a, b) => a.ploidy - b.ploidy;

// Gains stack upwards and losses downwards.
function shareTrack({ shares, stacks, looks }, bands) {
  const x = bands.flatMap(({ from, to }) => [from, to]);
  const traces = stacks.flatMap((kinds, side) => {
    let tops = bands.map(() => 0);
    return kinds.map((kind, layer) => {
      tops = tops.map((top, band) => top + (side ? -1 : 1) * shares[kind][band]);
      const fill = { fill: layer ? "tonexty" : "tozeroy", fillcolor: looks[kind].color };
      return { x, y: tops.flatMap((top) => [top, top]), mode: "none", hoverinfo: "skip", ...fill };
    });
  });
  const reach = Math.max(largest(traces.flatMap(({ y }) => y.map(Math.abs))), 0.1);
  const tickvals = [-1, -0.5, 0, 0.5, 1].map((share) => (share * Math.floor(10 * reach)) / 10);
  const ticks = { tickvals, ticktext: tickvals.map((share) => percent(Math.abs(share))) };
  function describe(pointer) {
    const band = regionAt(bands, pointer.x);
    const lines = shares.map((share, kind) => share[band] && `${percent(share[band])} ${looks[kind].label}`);
    return [bands[band].name, ...lines.filter(Boolean)];
  }
  return { height: 140, traces, describe, axis: axis("samples", { range: [-reach, reach], zeroline: true, ...ticks }) };
}

export class Frequencies {
  // `events` is as cohort/report.py describes it. `open(sample, { order, place })` answers a click on a cell.
  constructor(parent, genome, events, samples, open) {
    Object.assign(this, { events, samples, open });
    this.calls = new Map(events.map.calls);
    this.regions = events.map.by === "arm" ? genome.arms : genome.bands;
    // A search must not change it, or the box that is typed in would move.
    this.height = this.calls.size <= MAX_NAMED ? Math.max(ROW * this.calls.size, 40) : UNNAMED_ROWS;
    this.#order();
    const section = addSection(parent, "genome", "Events along the genome", events.rule);
    const shares = shareTrack(events, genome.bands);
    const tracks = (view) => [shares, this.rows.length ? this.#mapTrack(view) : this.#emptyTrack()];
    this.viewer = new Viewer(section, genome, { tracks, left: () => this.#left(), onpick: (span) => this.#pick(span) });
    const present = new Set(pluck(this.rows, "verdict"));
    const marked = Object.keys(page.verdicts).filter((verdict) => verdict !== "sound" && present.has(verdict));
    const arrows = marked.map((verdict) => ({ ...page.verdicts[verdict], symbol: "▶" }));
    addLegend(section, "", [...events.looks.filter(({ label }) => label), ...arrows]);
  }

  showOnly(samples) {
    this.samples = samples;
    this.#order();
    return this.viewer.draw();
  }

  #pick(span) {
    this.picked = span;
    this.#order();
  }

  // By ploidy, or first by the call of the picked gene.
  #order() {
    const rank = (sample) => FROM_BELOW.indexOf(this.#geneCall(sample));
    const mapped = this.samples.filter(({ sample }) => this.calls.has(sample));
    this.rows = mapped.sort((a, b) => rank(a) - rank(b) || byPloidy(a, b));
    this.names = ROW * this.rows.length <= this.height ? this.rows.map(markedName) : [];
  }

  #geneCall({ column }) {
    return CALLS[this.picked?.calls?.[column]];
  }

  #left() {
    const letters = Math.min(largest(pluck(this.names, "length")), MAX_NAME);
    return Math.max(MARGIN.l, 24 + 1.1 * LETTER * letters);
  }

  #emptyTrack() {
    return {
      height: this.height,
      axis: axis("", { range: [0, 1], visible: false }),
      traces: [{ x: [], y: [] }],
      describe: () => [],
    };
  }

  #mapTrack(view) {
    const { rows, names } = this;
    const label = (name) => plain(name.length > MAX_NAME ? `${name.slice(0, 20)}…${name.slice(21 - MAX_NAME)}` : name);
    const ticks = {
      tickvals: [...names.keys()],
      ticktext: names.map(label),
      tickfont: { size: 11 },
      ticks: "",
      ticklabelstandoff: 10,
    };
    const title = names.length ? "" : `${rows.length} samples, by ${this.picked?.calls ? "call" : "ploidy"}`;
    return {
      height: this.height,
      axis: axis(title, { range: [-0.5, rows.length - 0.5], showgrid: false, ...ticks }),
      traces: [this.#heatMap(view), ...this.#geneColumn(), this.#verdictArrows(view)],
      describe: (pointer) => {
        const { sample, place, look } = this.#cellAt(pointer);
        const fit = `purity ${fixed(sample.purity)}, ploidy ${fixed(sample.ploidy)}`;
        return [sample.sample, `${page.verdicts[sample.verdict].label} · ${fit}`, `${place.name}: ${look.label}`];
      },
      open: (pointer) => {
        const { sample, place } = this.#cellAt(pointer);
        const order = pluck(rows, "sample").reverse();
        this.open(sample.sample, { order, place });
      },
    };
  }

  #cellAt({ x, y }) {
    const sample = this.rows[clamp(Math.round(y), 0, this.rows.length - 1)];
    if (this.picked?.calls && overlaps(this.picked, { from: x, to: x })) {
      const look = page.calls[this.#geneCall(sample)];
      return { sample, place: { ...this.picked, name: this.picked.gene }, look };
    }
    const region = regionAt(this.regions, x);
    return { sample, place: this.regions[region], look: this.events.looks[this.calls.get(sample.sample)[region]] };
  }

  #heatMap(view) {
    const { looks } = this.events;
    const first = regionAt(this.regions, view.from);
    const stop = regionAt(this.regions, view.to) + 1;
    const shown = this.regions.slice(first, stop);
    return {
      type: "heatmap",
      x: [...pluck(shown, "from"), shown.at(-1).to].map((x) => clamp(x, view.from, view.to)),
      z: this.rows.map(({ sample }) => Array.from(this.calls.get(sample).slice(first, stop), Number)),
      zmin: -0.5,
      zmax: looks.length - 0.5,
      showscale: false,
      hoverinfo: "skip",
      colorscale: looks.flatMap(({ color }, kind) => [kind, kind + 1].map((edge) => [edge / looks.length, color])),
    };
  }

  // A focal event is too short to decide its band, so a picked gene shows its own calls.
  #geneColumn() {
    if (!this.picked?.calls) return [];
    const { from, to } = this.picked;
    const boxes = this.rows.map((sample, row) => ({ from, to, low: row - 0.5, high: row + 0.5, sample }));
    const byCall = Map.groupBy(boxes, ({ sample }) => this.#geneCall(sample));
    return [...byCall].map(([call, some]) => boxTrace(some, page.calls[call].color));
  }

  // An arrow in the margin points at each sample that is not sound.
  #verdictArrows({ from }) {
    const y = [...this.rows.keys()].filter((row) => this.rows[row].verdict !== "sound");
    const color = y.map((row) => page.verdicts[this.rows[row].verdict].color);
    const marker = { symbol: "arrow-right", size: 8, color };
    return { x: y.map(() => from), y, marker, mode: "markers", cliponaxis: false, hoverinfo: "skip" };
  }
}
