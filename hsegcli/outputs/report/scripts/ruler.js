// Where a view of the genome is: the genes, arms and bands above it, and the chromosomes or megabases below.

import { page } from "data";
import { middleOf, overlapping, partWithin, widened, widthOf } from "genome";
import { clamp } from "lists";
import { INK, LETTER, axis, boxTrace, labelWidth, plain, spacedOut, textTrace } from "plot";
import { shortName } from "text";

export const RULER_HEIGHT = 46; // pixels
const [BANDS, ARMS, GENES] = [0, 1, 2]; // its lines, from below
const MAX_BANDS = 100;
const MAX_GENES = 40; // in view; of more, only those with a `notable` call are named
const MAX_TICKS = 12;

export const geneColor = ({ notable, call }) => (notable ? page.calls[call].color : INK);

export function rulerTraces(genome, view) {
  const arms = overlapping(genome.arms, view);
  const bands = overlapping(genome.bands, view);
  const genes = overlapping(genome.genes, view);
  const isShort = ({ name }) => name.endsWith("p");
  const isDark = ({ stain }) => stain !== "gneg";
  return [
    ...lineTraces(arms, isShort, ARMS, view),
    ...(bands.length > MAX_BANDS ? [] : lineTraces(bands, isDark, BANDS, view)),
    ...geneTraces(genes.length > MAX_GENES ? genes.filter(({ notable }) => notable) : genes, view),
  ];
}

// Regions in two shades, each with its whole name if that fits, or else without the chromosome.
function lineTraces(regions, isDark, line, view) {
  const boxes = regions.map((region) => ({
    ...region,
    ...partWithin(region, view),
    low: line + 0.06,
    high: line + 0.94,
  }));
  const labels = boxes.map((box) => {
    const fits = (name) => name.length * LETTER * view.pixel < widthOf(box);
    return { x: middleOf(box), y: line + 0.5, text: [box.name, box.name.replace(/^(\d+|X|Y)/, "")].find(fits) ?? "" };
  });
  const pale = boxes.filter((box) => !isDark(box));
  return [boxTrace(boxes.filter(isDark), "#cfd5de"), boxTrace(pale, "#e9ecf1"), textTrace(labels)];
}

// The genes come in order of importance, so those without room are the lesser ones.
function geneTraces(genes, view) {
  const labels = genes.map((gene) => {
    const half = labelWidth(gene.gene, view.pixel) / 2;
    const x = clamp(middleOf(partWithin(gene, view)), view.from + half, view.to - half);
    return { x, y: GENES + 0.65, text: gene.gene, color: geneColor(gene) };
  });
  const boxes = genes.map((gene) => ({ ...widened(gene, view.pixel), low: GENES, high: GENES + 0.2 }));
  return [boxTrace(boxes, "#3a4556"), textTrace(spacedOut(labels, view.pixel))];
}

export const rulerAxis = (domain) => axis("", { domain, range: [0, 3.1], visible: false });

// Every second chromosome is shaded.
export function chromosomeShades(genome, top) {
  const shade = {
    type: "rect",
    yref: "paper",
    y0: 0,
    y1: top,
    layer: "below",
    fillcolor: "#f4f6f9",
    line: { width: 0 },
  };
  return genome.large.filter((_, index) => index % 2).map(({ from, to }) => ({ ...shade, x0: from, x1: to }));
}

// Chromosome names, or megabases once the view is mostly inside one chromosome.
export function positionAxis(genome, view) {
  const inside = genome.chromosomes.find((chromosome) => widthOf(partWithin(chromosome, view)) > 0.6 * widthOf(view));
  const settings = {
    range: [view.from, view.to],
    fixedrange: false,
    showgrid: false,
    ticks: "",
    tickangle: 0,
    anchor: "free",
  };
  if (inside) {
    return axis(`Mb of chromosome ${plain(shortName(inside.name))}`, { ...settings, ...megabases(inside, view) });
  }
  const shown = overlapping(genome.large, view);
  const tickvals = shown.map((chromosome) => middleOf(partWithin(chromosome, view)));
  const ticktext = shown.map(({ name }) => plain(shortName(name)));
  return axis("chromosome", { ...settings, tickvals, ticktext, tickfont: { size: 11 } });
}

function megabases(chromosome, view) {
  const least = widthOf(view) / MAX_TICKS;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
  const first = Math.ceil(Math.max(view.from - chromosome.from, 0) / step);
  const all = Array.from({ length: MAX_TICKS + 1 }, (_, index) => (first + index) * step);
  const positions = all.filter((position) => position <= widthOf(chromosome));
  return {
    tickvals: positions.map((position) => chromosome.from + position),
    ticktext: positions.map((position) => String(Number((position / 1e6).toFixed(6)))),
  };
}
