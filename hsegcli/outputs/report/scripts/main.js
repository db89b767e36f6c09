// Unpacks Plotly and the page's figures, and shows them.

import { showCohort } from "cohort";
import { page, unpack, unpackText } from "data";
import { byId, make } from "dom";
import { showPatient } from "patient";
import { showSample } from "sample";

const SHOW = { sample: showSample, cohort: showCohort, patient: showPatient };

document.head.append(make("script", {}, await unpackText(page.plotly)));
await SHOW[page.kind](byId("main"), await unpack(page.view), await unpack(page.builds));
document.body.dataset.ready = "true";
