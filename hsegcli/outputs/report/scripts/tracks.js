// One sample's tracks: logR, logOR or BAF, and copies. Each scales to what is in view.

import { page } from "data";
import { middleOf, overlapping, partWithin, widthOf } from "genome";
import { bisect, largest, pluck, smallest, sum } from "lists";
import { INK, axis, levelTrace, spacedOut, textTrace } from "plot";

const MAX_DRAWN = 4000; // points a track; zooming in brings back the rest
const FEW = 600; // points, which are drawn larger and all fit on the axis
const OUTLIERS = 0.002; // the share of more points that may lie off each end of the axis
const WIDE = 0.01; // of the view: a narrower segment may lie off the axis
const USUAL_COPIES = 6; // which always fit on it
const FIT = { color: INK, width: 1.5 };
export const ALLELES = { major: "#d1495b", minor: "#1f5fae", total: "#555555" };
const SHIFTS = { major: 0.02, minor: -0.02, total: 0 }; // of the axis, so that equal copies both show

const isWide = (segment, view) => widthOf(partWithin(segment, view)) > WIDE * widthOf(view);
export const pointColor = (event) => (event === "normal" ? "#98a1ae" : page.kinds[event].color);
export const rowsWithin = ({ x }, { from, to }) => [bisect(x, (at) => at > from), bisect(x, (at) => at > to)];

// Python sends the steps between positions, and values in hundredths.
export function unpackPoints({ steps, hundredths, ...rest }) {
  let position = 0;
  return { ...rest, x: steps.map((step) => (position += step)), y: hundredths.map((value) => value / 100) };
}

// `signal` has points, and a `mirror` if the fit has a second band at mirror - level.
export function signalTrack(signal, segments, level, view) {
  const visible = overlapping(segments, view);
  const points = thin(signal, visible, view);
  const isMirrored = signal.mirror != null;
  const isDense = points.length > FEW;
  const bands = isMirrored ? [level, (segment) => signal.mirror - level(segment)] : [level];
  const held = isDense ? visible.filter((segment) => isWide(segment, view)) : visible;
  const heldLevels = bands.flatMap((band) => held.map(band)).filter(Number.isFinite);
  const range = signal.range ?? rangeOf(points, heldLevels);
  const dot = isDense ? { size: 2.5, opacity: 0.6 } : { size: 5, opacity: 0.9 };
  const clouds = [...Map.groupBy(points, ({ event }) => event)].map(([event, some]) => {
    const marker = { ...dot, color: pointColor(event) };
    return { x: pluck(some, "x"), y: pluck(some, "y"), marker, mode: "markers", hoverinfo: "skip" };
  });
  const lines = bands.map((band) => levelTrace(visible, band, view.pixel, FIT));
  const arrows = isMirrored ? [] : [offScale(visible, ({ logr }) => logr, range, view)];
  return { axis: axis(signal.label, { range }), traces: [...clouds, ...lines, ...arrows] };
}

// Segments whose `value` is off the axis get an arrow and that figure at its edge, the furthest first.
function offScale(segments, value, [low, high], view, limits = [low, high]) {
  const beyond = segments.filter((segment) => value(segment) < limits[0] || value(segment) > limits[1]);
  const labels = beyond
    .sort((a, b) => Math.abs(value(b)) - Math.abs(value(a)))
    .map((segment) => {
      const [arrow, share] = value(segment) > limits[1] ? ["▲", 0.93] : ["▼", 0.07];
      const text = `${arrow}${Number(value(segment).toFixed(1))}`;
      return { x: middleOf(partWithin(segment, view)), y: low + share * (high - low), text };
    });
  return textTrace(spacedOut(labels, view.pixel));
}

// Means of neighbours, which never cross a segment's end. Of two bands a mean would hide both, so one point stands in.
function thin(signal, segments, view) {
  const [first, last] = rowsWithin(signal, view);
  const size = Math.ceil((last - first) / MAX_DRAWN);
  const points = [];
  for (const segment of segments) {
    const [start, stop] = rowsWithin(signal, partWithin(segment, view));
    for (let row = start; row < stop; row += size) {
      const values = signal.y.slice(row, signal.mirror == null ? Math.min(row + size, stop) : row + 1);
      points.push({ x: signal.x[row + (values.length >> 1)], y: sum(values) / values.length, event: segment.event });
    }
  }
  return points;
}

// No value is ever moved to fit the axis.
function rangeOf(points, levels) {
  const sorted = Float64Array.from(points, ({ y }) => y).sort();
  const outliers = points.length > FEW ? Math.floor(OUTLIERS * sorted.length) : 0;
  const held = [...levels, sorted[outliers] ?? 0, sorted.at(-1 - outliers) ?? 0];
  const low = Math.min(smallest(held), -0.5);
  const high = Math.max(largest(held), 0.5);
  return [low - (high - low) / 12, high + (high - low) / 12];
}

const highest = ({ levels }) => largest(Object.values(levels).flat().filter(Number.isFinite));

// A segment's `levels` give, for each of ALLELES that it has, the copies in its two states.
export function copiesTrack(title, segments, view) {
  const visible = overlapping(segments, view);
  const held = visible.filter((segment) => isWide(segment, view) || highest(segment) <= USUAL_COPIES);
  const top = largest([3, ...held.map(highest)]);
  const range = [-0.1 * top, 1.2 * top];
  const lines = Object.keys(ALLELES).flatMap((allele) => alleleTraces(visible, allele, top, view.pixel));
  return {
    axis: axis(title, { range, tick0: 0, dtick: Math.ceil(top / 4) }),
    traces: [...lines, offScale(visible, highest, range, view, [0, top])],
  };
}

// A line at the mean over the tumour cells, and pale ones at the two states of a subclone. NaN draws nothing.
function alleleTraces(segments, allele, top, pixel) {
  const drawn = segments.filter(({ levels }) => levels[allele]);
  const mixed = drawn.filter(({ levels }) => levels[allele][0] !== levels[allele][1]);
  const mean = ({ levels, cell_fraction: share }) => share * levels[allele][0] + (1 - share) * levels[allele][1];
  function trace(chosen, copies, opacity) {
    const level = (segment) => (copies(segment) > top ? null : copies(segment) + SHIFTS[allele] * top);
    return levelTrace(chosen, level, pixel, { color: ALLELES[allele] + opacity, width: 4 });
  }
  const pale = [0, 1].map((state) => trace(mixed, ({ levels }) => levels[allele][state], "40"));
  return [...pale, trace(drawn, mean, "")];
}

// Of the spans within two pixels of the pointer, the shortest, as it is the hardest to point at.
export function pointedAt(spans, { x, pixel }) {
  const near = overlapping(spans, { from: x - 2 * pixel, to: x + 2 * pixel });
  return near.sort((a, b) => widthOf(a) - widthOf(b))[0];
}
