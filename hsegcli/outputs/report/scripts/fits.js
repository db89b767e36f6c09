// The choice of purity and ploidy: the landscape, and this fit beside its rivals.

import { addSection, commandLine, make } from "dom";
import { largest, pluck, smallest } from "lists";
import { addPlot, axis, drawPlot } from "plot";
import { fixed } from "text";

export function addLandscape(parent, { title, purity, ploidy, shades, colors }, fits) {
  const section = addSection(parent, "landscape", "Purity and ploidy", `${title}. Darker is higher; 1 is this fit.`);
  const surface = {
    type: "heatmap",
    x: ploidy,
    y: purity,
    z: shades,
    zmin: 0,
    zmax: 1,
    colorscale: colors,
    showscale: false,
    hovertemplate: "purity %{y:.2f}, ploidy %{x:.2f}<extra></extra>",
  };
  const inks = pluck(fits, "ink");
  const marks = {
    x: pluck(fits, "ploidy"),
    y: pluck(fits, "purity"),
    text: pluck(fits, "number"),
    textfont: { color: inks },
    mode: "markers+text",
    hoverinfo: "skip",
    cliponaxis: false,
    marker: { size: 19, color: pluck(fits, "fill"), line: { width: 1, color: inks } },
  };
  const spanning = (name, values) => axis(name, { range: [smallest(values), largest(values)] });
  const xaxis = spanning("ploidy", [...ploidy, ...marks.x]);
  const yaxis = spanning("purity", [...purity, ...marks.y]);
  const plot = addPlot(section);
  return () => drawPlot(plot, [surface, marks], { height: 340, xaxis, yaxis });
}

export function addFits(parent, fits) {
  const hint = fits.some(({ command }) => command) ? "A command refits, and keeps this fit." : "";
  const section = addSection(parent, "fits", "This fit and its rivals", hint);
  section.append(make("div", { className: "scroll" }, ...fits.map(fitRow)));
}

function fitRow({ number, label, purity, ploidy, probability, probability_text, command }) {
  const title = make("b", {}, `${label}: purity ${fixed(purity)}, ploidy ${fixed(ploidy)}`);
  const row = make("div", { className: "fit" }, title);
  if (probability != null) row.append(make("meter", { value: probability }), `probability ${probability_text}`);
  if (number === 1) row.append(make("div", { className: "hint" }, "Shown on this page."));
  if (command) row.append(commandLine(command));
  return row;
}
