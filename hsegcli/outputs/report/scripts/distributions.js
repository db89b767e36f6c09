// A cohort's purities and ploidies: a histogram of each, and a point for each sample.

import { page } from "data";
import { addLegend, addSection } from "dom";
import { pluck } from "lists";
import { addPlot, axis, drawPlot, plain } from "plot";

const SYMBOLS = { doubtful: "diamond", manual: "square" };

// `open(sample)` answers a click on a point.
export async function addDistributions(parent, samples, open) {
  const fitted = samples.filter(({ purity }) => purity != null);
  if (!fitted.length) return;
  const section = addSection(parent, "distributions", "Purity and ploidy", "A point opens its sample.");
  const groups = [...Map.groupBy(fitted, ({ verdict }) => verdict)].reverse(); // the doubtful ones on top
  const pointSize = fitted.length > 1000 ? 4 : 8;
  const traces = groups.flatMap(([verdict, some]) => verdictTraces(verdict, some, pointSize));
  const axes = {
    xaxis: axis("purity", { range: [0, 1.05] }),
    yaxis: axis("samples"),
    xaxis2: axis("ploidy"),
    yaxis2: axis("samples"),
    xaxis3: axis("ploidy"),
    yaxis3: axis("purity", { range: [0, 1.05] }),
  };
  const grid = { rows: 1, columns: 3, pattern: "independent" };
  const plot = await drawPlot(addPlot(section), traces, { height: 300, grid, barmode: "stack", ...axes });
  plot.on("plotly_click", ({ points: [point] }) => point.data.type === "scatter" && open(point.customdata));
  const looks = groups.map(([verdict]) => page.verdicts[verdict]);
  addLegend(section, "", looks);
}

function verdictTraces(verdict, samples, size) {
  const { label, color } = page.verdicts[verdict];
  const names = pluck(samples, "sample");
  const histogram = (name, width) => ({
    type: "histogram",
    name: label,
    x: pluck(samples, name),
    xbins: { start: 0, size: width },
    marker: { color, opacity: 0.75, line: { color: "white", width: 1 } },
  });
  const points = {
    type: "scatter",
    x: pluck(samples, "ploidy"),
    y: pluck(samples, "purity"),
    text: names.map(plain),
    customdata: names,
    xaxis: "x3",
    yaxis: "y3",
    mode: "markers",
    marker: { color, size, opacity: 0.7, symbol: SYMBOLS[verdict] ?? "circle" },
    hovertemplate: `%{text}<br>${label}: purity %{y:.2f}, ploidy %{x:.2f}<extra></extra>`,
  };
  return [histogram("purity", 0.05), { ...histogram("ploidy", 0.2), xaxis: "x2", yaxis: "y2" }, points];
}
