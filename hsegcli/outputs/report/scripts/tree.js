// The tree of a patient's samples.

import { addSection } from "dom";
import { largest, pluck } from "lists";
import { INK, LETTER, MARGIN, addPlot, axis, drawPlot, plain } from "plot";

const ROW = 40; // pixels
const MAX_NAME = 60; // letters that the margin makes room for

// `limbs` are as outputs/sharing.py lays them out. `open(name)` answers a click on a sample.
export async function addTree(parent, limbs, open) {
  const section = addSection(parent, "tree", "Tree", "A branch is as long as it has events. A point opens its sample.");
  const leaves = limbs.filter(({ sample }) => sample !== null);
  const lines = {
    x: limbs.flatMap(({ start, end }) => [start, start, end, null]),
    y: limbs.flatMap(({ parent_row, row }) => [parent_row, row, row, null]),
    mode: "lines",
    line: { color: INK, width: 1.5 },
    hoverinfo: "skip",
  };
  const counted = limbs.filter(({ start, end }) => end > start);
  const counts = labels(counted, ({ start, end }) => (start + end) / 2, "label", "top center");
  const names = labels(leaves, ({ end }) => end, "sample", "middle right");
  Object.assign(names, { mode: "markers+text", marker: { size: 10, color: INK }, hoverinfo: "none" });
  const longestName = Math.min(largest(leaves.map(({ sample }) => sample.length)), MAX_NAME);
  const mostEvents = Math.max(largest(pluck(limbs, "end")), 1);
  const plot = await drawPlot(addPlot(section), [lines, counts, names], {
    height: ROW * leaves.length + MARGIN.t + MARGIN.b,
    margin: { ...MARGIN, r: 30 + 1.2 * LETTER * longestName },
    xaxis: axis("events", { range: [0, mostEvents], showgrid: false }),
    yaxis: axis("", { range: [leaves.length - 0.5, -0.5], visible: false }),
  });
  plot.on("plotly_click", ({ points: [point] }) => open(leaves[point.pointIndex].sample));
}

function labels(limbs, x, field, textposition) {
  const y = pluck(limbs, "row");
  const text = pluck(limbs, field).map(plain);
  return { x: limbs.map(x), y, text, textposition, mode: "text", hoverinfo: "skip", cliponaxis: false };
}
