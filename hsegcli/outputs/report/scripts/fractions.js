// The mutations' allele fractions in each state, against the peaks that the fit predicts.

import { addLegend, addSection } from "dom";
import { SMALL, addPlot, axis, drawPlot } from "plot";

const ABOVE_PANEL = { y: 1, yanchor: "bottom", font: SMALL, showarrow: false };

export function addFractions(parent, { panels, bar, clonal, subclonal }) {
  const hint = "If the fit is right, the highest peak of each state lies on a solid line.";
  const section = addSection(parent, "fractions", "Mutations", hint);
  const grid = { rows: 1, columns: Math.max(panels.length, 3), pattern: "independent" };
  const layout = { height: 240, grid, shapes: [], annotations: [] };
  const traces = [];
  panels.forEach(({ title, counts, peaks }, index) => {
    const suffix = index ? index + 1 : "";
    traces.push({ ...barTrace(counts, bar), xaxis: `x${suffix}`, yaxis: `y${suffix}` });
    layout[`xaxis${suffix}`] = axis(title, { range: [0, 1.02], showgrid: false, dtick: 0.5 });
    layout[`yaxis${suffix}`] = axis(index ? "" : "mutations", { rangemode: "tozero" });
    const inPanel = { xref: `x${suffix}`, yref: `y${suffix} domain` };
    for (const { fraction, label } of peaks) {
      const line = label ? { color: clonal.color, width: 1.5 } : { color: subclonal.color, width: 1.5, dash: "dot" };
      layout.shapes.push({ ...inPanel, type: "line", x0: fraction, x1: fraction, y0: 0, y1: 1, line });
      layout.annotations.push({ ...inPanel, ...ABOVE_PANEL, x: fraction, text: label });
    }
  });
  const plot = addPlot(section);
  const hasSubclones = panels.some(({ peaks }) => peaks.some(({ label }) => !label));
  addLegend(section, "", hasSubclones ? [clonal, subclonal] : [clonal]);
  return () => drawPlot(plot, traces, layout);
}

function barTrace(counts, color) {
  const width = 1 / counts.length;
  const hovertemplate = "%{y} at %{x:.2f}<extra></extra>";
  return { type: "bar", x0: width / 2, dx: width, y: counts, width, marker: { color }, hovertemplate };
}
