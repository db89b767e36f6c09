// The page's elements. Users' text enters them only as text nodes.

import { page } from "data";

export const byId = (id) => document.getElementById(id);
export const fromTemplate = (name) => byId(`${name}-template`).content.cloneNode(true);
export const button = (label, onclick, properties) => make("button", { onclick, ...properties }, label);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Adds a titled box. Its bar takes further controls.
export function addSection(parent, name, title, hint = "") {
  const bar = make("div", { className: "bar" }, make("h2", {}, title), make("span", { className: "hint" }, hint));
  return parent.appendChild(make("section", { className: name }, bar));
}

export const addPair = (parent) => parent.appendChild(make("div", { className: "pair" }));

// A label after a square in its colour, or after its `symbol`.
export function swatch({ label, color, symbol }) {
  const square = make("span", { className: "swatch", style: `background: ${color}` });
  return make("span", {}, symbol ? make("span", { style: `color: ${color}` }, `${symbol} `) : square, label);
}

export function addLegend(section, title, looks) {
  section.append(make("div", { className: "legend" }, title, ...looks.map(swatch)));
}

export const badge = ({ label, color }) => make("b", { className: "badge", style: `background: ${color}` }, label);

// A sample's name, after the mark of its verdict.
export const markedName = ({ sample, verdict }) => `${page.verdicts[verdict].mark} ${sample}`.trimStart();

// The top of every view: its title, the verdict with its reasons, and the main figures.
export function addHeading(view, { title, verdict, cards }) {
  view.append(fromTemplate("heading"));
  view.querySelector("h1").textContent = title;
  const banner = view.querySelector(".verdict");
  banner.style.setProperty("--verdict", verdict.color);
  banner.append(badge(verdict), make("div", {}, ...verdict.reasons.map((reason) => make("p", {}, reason))));
  for (const [label, value, detail] of cards) {
    const parts = [make("small", {}, label), make("b", {}, value), make("small", {}, detail)];
    view.querySelector(".cards").append(make("div", { className: "card" }, ...parts));
  }
}

export function commandLine(command) {
  const code = make("code", {}, command);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(code);
    await navigator.clipboard.writeText(command);
    copy.textContent = "Copied";
  });
  return make("div", { className: "command" }, code, copy);
}
