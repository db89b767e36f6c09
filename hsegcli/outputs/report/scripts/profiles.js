// The way from a page of several samples into each one's profile, and back. The address names the open sample.

import { page, unpack } from "data";
import { button, byId, make } from "dom";
import { pluck } from "lists";
import { showSample } from "sample";

export class Profiles {
  // `samples` has a row for each of the page's profiles.
  constructor(samples, builds) {
    const names = pluck(samples, "sample");
    Object.assign(this, { names, builds, order: names, shown: Promise.resolve() });
    history.scrollRestoration = "manual";
    addEventListener("hashchange", () => this.follow());
    addEventListener("keydown", ({ key, target, defaultPrevented }) => {
      if (key === "Escape" && this.current && !defaultPrevented && !target.value) location.hash = "";
    });
  }

  // `order` is what Previous and Next go by, and `place` where the profile opens.
  open(name, { order = this.names, place } = {}) {
    Object.assign(this, { order, place, cameFrom: document.activeElement, scrolled: scrollY });
    location.hash = new URLSearchParams({ sample: name });
  }

  // One change at a time, however fast the keys are pressed.
  follow() {
    this.shown = this.shown.then(() => this.#show()).catch(reportError);
    return this.shown;
  }

  async #show() {
    const name = new URLSearchParams(location.hash.slice(1)).get("sample");
    const main = byId("main");
    const view = byId("profile");
    const focusedStep = view.querySelector("nav :focus")?.textContent;
    this.current = this.names.includes(name) ? name : null;
    view.querySelectorAll(".js-plotly-plot").forEach(Plotly.purge);
    view.replaceChildren();
    byId("tip").hidden = true;
    main.hidden = this.current !== null;
    if (!main.hidden) return this.#restore(main);
    const steps = this.#steps(name);
    view.append(make("nav", { className: "steps" }, ...steps));
    scrollTo(0, 0);
    (steps.find((step) => step.textContent === focusedStep && !step.disabled) ?? steps[0]).focus();
    const sample = await unpack(page.profiles[this.names.indexOf(name)]);
    await showSample(view, sample, this.builds, this.place);
    view.firstElementChild.dataset.ready = "true";
  }

  #restore(main) {
    main.querySelectorAll(".js-plotly-plot").forEach(Plotly.Plots.resize);
    scrollTo(0, this.scrolled ?? 0);
    this.cameFrom?.focus({ preventScroll: true });
  }

  #steps(name) {
    const at = this.order.indexOf(name);
    const step = (label, sample) =>
      button(label, () => location.replace(`#${new URLSearchParams({ sample })}`), { disabled: sample === undefined });
    return [
      button(`← ${byId("main").querySelector("h1").textContent}`, () => (location.hash = "")),
      step("Previous", this.order[at - 1]),
      step("Next", this.order[at + 1]),
    ];
  }
}
