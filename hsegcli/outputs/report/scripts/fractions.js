// The mutations' allele fractions in each state, against the peaks that the fit predicts.

import { addLegend, addSection } from "dom";
import { SMALL, addPlot, axis, drawPlot } from "plot";

export function addFractions(parent, { panels, bar, clonal, subclonal }) {
  const hint = "If the fit is right, the highest peak of each state lies on a solid line.";
  const section = addSection(parent, "fractions", "Mutations", hint);
  const layout = { height: 240, grid: { rows: 1, columns: Math.max(panels.length, 3), pattern: "independent" } };
  const [traces, shapes, annotations] = [[], [], []];
  panels.forEach(({ title, counts, peaks }, index) => {
    const suffix = index ? index + 1 : "";
    const [xref, yref, width] = [`x${suffix}`, `y${suffix} domain`, 1 / counts.length];
    const bars = { type: "bar", x0: width / 2, dx: width, y: counts, width, marker: { color: bar } };
    traces.push({ ...bars, xaxis: xref, yaxis: `y${suffix}`, hovertemplate: "%{y} at %{x:.2f}<extra></extra>" });
    layout[`xaxis${suffix}`] = axis(title, { range: [0, 1.02], showgrid: false, dtick: 0.5 });
    layout[`yaxis${suffix}`] = axis(index ? "" : "mutations", { rangemode: "tozero" });
    for (const { fraction, label } of peaks) {
      const line = label ? { color: clonal.color, width: 1.5 } : { color: subclonal.color, width: 1.5, dash: "dot" };
      shapes.push({ type: "line", xref, yref, x0: fraction, x1: fraction, y0: 0, y1: 1, line });
      annotations.push({
        xref,
        yref,
        x: fraction,
        y: 1,
        yanchor: "bottom",
        text: label,
        font: SMALL,
        showarrow: false,
      });
    }
  });
  const plot = addPlot(section);
  const hasSubclones = panels.some(({ peaks }) => peaks.some(({ label }) => !label));
  addLegend(section, "", hasSubclones ? [clonal, subclonal] : [clonal]);
  return () => drawPlot(plot, traces, { ...layout, shapes, annotations });
}
