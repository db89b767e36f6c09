// The page of a cohort.

import { page, records } from "data";
import { addDistributions } from "distributions";
import { addHeading, addPair, addSection } from "dom";
import { addFinder, addList } from "finder";
import { Frequencies } from "frequencies";
import { Genome } from "genome";
import { addMembers } from "members";
import { Profiles } from "profiles";
import { Table, column, shareColumn } from "table";
import { counted, percent } from "text";

const ARM_SHARES = { gained: page.calls.gain, lost: page.calls.loss, neutral_loh: page.kinds.neutral_loh };
const GENE_SHARES = { amplified: page.calls.amplification, deleted: page.calls.homozygous_deletion };

export async function showCohort(view, cohort, builds) {
  addHeading(view, cohort);
  const samples = records(cohort.samples);
  const profiles = new Profiles(samples, builds);
  const open = (sample, settings) => profiles.open(sample, settings);
  const { events } = cohort;
  const genome = events && new Genome(events.chromosomes, builds[events.build], records(events.genes));
  const map = events && new Frequencies(view, genome, events, samples, open);
  addMembers(view, cohort.shown, samples, profiles, (found) => map?.showOnly(found));
  if (map) addRankings(view, records(events.arms), map.viewer);
  await map?.viewer.start();
  await addDistributions(view, samples, open);
  addRegression(view, cohort.regression);
  await profiles.follow();
}

function addRankings(view, arms, viewer) {
  const { genome } = viewer;
  const pair = addPair(view);
  const armList = addList(pair, viewer, ranking("arm", "Arms", genome.place(arms), ARM_SHARES, "8q, losses"));
  const geneList = addList(pair, viewer, ranking("gene", "Genes", genome.genes, GENE_SHARES, "MYC, deletions"));
  function describePlace(place) {
    if (place.gene) return geneList.describe(place);
    const arm = arms.find((row) => row.arm === place.name);
    return arm ? armList.describe(arm) : place.name;
  }
  addFinder(viewer, describePlace, [geneList, armList]);
}

// `looks` has the label and colour of each share in the rows.
function ranking(noun, title, rows, looks, examples) {
  const shares = Object.entries(looks);
  const figures = (row) => shares.map(([name, { label }]) => `${label} in ${percent(row[name])}`).join(", ");
  const describe = (row) => `${row[noun]}: ${figures(row)} of ${counted(row.samples, "sample")}`;
  for (const row of rows) row.keywords = shares.map(([name, { label }]) => (row[name] ? label : "")).join(" ");
  const bars = shares.map(([name, { label, color }]) => shareColumn(name, color, label));
  const columns = [column(noun), ...bars, column("samples")];
  return { noun, title, hint: "The most often altered first.", examples, rows, columns, describe };
}

function addRegression(view, terms) {
  if (!terms.rows.length) return;
  const section = addSection(view, "regression", "Regression on the covariates");
  new Table(section, { rows: records(terms), columns: terms.columns.map((name) => column(name)), noun: "term" });
}
