// What every Plotly figure shares. Users' text enters its labels only through `plain`.

import { make } from "dom";
import { widened } from "genome";
import { pluck } from "lists";
import { wrap } from "text";

export const INK = "#1c2430";
export const MARGIN = { l: 58, r: 12, t: 26, b: 42 };
export const LETTER = 7; // pixels across, in a label
export const SMALL = { size: 10 };

export const plain = (text) => String(text).replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
export const addPlot = (section) => section.appendChild(make("div", { className: "plot" }));

export function axis(title, settings) {
  return { title: { text: title, standoff: 6 }, gridcolor: "#e9ecf1", zeroline: false, fixedrange: true, ...settings };
}

export function drawPlot(plot, traces, settings) {
  const font = { family: "system-ui, sans-serif", size: 12, color: "#3a4556" };
  const layout = { font, showlegend: false, plot_bgcolor: "white", margin: MARGIN, ...settings };
  const save = { name: "Save as a picture", icon: Plotly.Icons.camera, click: savePicture };
  const config = { responsive: true, displaylogo: false, showTips: false, doubleClick: false, doubleClickDelay: 500 };
  return Plotly.react(plot, traces, layout, { ...config, modeBarButtons: [[save]] });
}

// A picture leaves the page, so it takes the title and the verdict with it.
function savePicture(plot) {
  const view = plot.closest(".view");
  const name = view.querySelector("h1").textContent;
  const verdict = view.querySelector(".verdict .badge").textContent;
  const reasons = wrap(view.querySelector(".verdict div").innerText, Math.floor(plot.clientWidth / LETTER));
  const text = [`<b>${plain(name)}: ${plain(verdict)}</b>`, ...reasons.map(plain)].join("<br>");
  const titleHeight = 18 * (reasons.length + 2);
  const { margin, height } = plot.layout;
  const title = { text, font: { size: 12 }, x: 0.01, y: 1, yanchor: "top", pad: { t: 20 } };
  const layout = { ...plot.layout, title, margin: { ...margin, t: margin.t + titleHeight } };
  const size = { width: plot.clientWidth, height: height + titleHeight, scale: 2 };
  return Plotly.downloadImage({ data: plot.data, layout }, { format: "png", filename: name, ...size });
}

// Boxes as one filled trace. Each has `from` and `to` along the x axis, and `low` and `high`.
export function boxTrace(boxes, fillcolor) {
  const x = boxes.flatMap(({ from, to }) => [from, to, to, from, from, null]);
  const y = boxes.flatMap(({ low, high }) => [low, low, high, high, low, null]);
  return { x, y, mode: "none", fill: "toself", fillcolor, hoverinfo: "skip" };
}

// Labels as one trace. Each has `x`, `y` and `text`, and may have a `color`.
export function textTrace(labels) {
  const text = pluck(labels, "text").map(plain);
  const textfont = { ...SMALL, color: labels.map(({ color }) => color ?? INK) };
  return { x: pluck(labels, "x"), y: pluck(labels, "y"), text, textfont, mode: "text", hoverinfo: "skip" };
}

// Along the x axis, with a letter's space to spare.
export const labelWidth = (text, pixel) => (text.length + 1) * LETTER * pixel;

// Of labels given in order of importance, those with room.
export function spacedOut(labels, pixel) {
  const halfWidth = ({ text }) => labelWidth(text, pixel) / 2;
  const kept = [];
  for (const label of labels) {
    if (kept.every((other) => Math.abs(other.x - label.x) > halfWidth(other) + halfWidth(label))) kept.push(label);
  }
  return kept;
}

// A level line for each span that has a level, at least two pixels long so that focal events show at any zoom.
export function levelTrace(spans, level, pixel, line) {
  const x = spans.flatMap((span) => [span.from, widened(span, 2 * pixel).to, null]);
  const y = spans.flatMap((span) => [level(span), level(span), null]);
  return { x, y, line, mode: "lines", hoverinfo: "skip" };
}
