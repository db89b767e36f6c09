// One sample's segments, genes and arms: as sentences, and as tables.

import { closeUp } from "closeup";
import { page } from "data";
import { describeSpan } from "finder";
import { PLACE_COLUMNS, column, columns, decimalColumns, lookColumn, shareColumn } from "table";
import { counted, fixed, percent, show, stretchText, words } from "text";

const stateText = (known, major, minor) => (known ? `${major}+${minor}` : `${major + minor}`);
const lohText = (loh) => (loh == null ? "unknown" : loh ? "LOH" : "no");
const lociText = (loci) => counted(loci, "locus", "loci");
const callText = ({ call, loh }) => page.calls[call].label + (loh && call !== "homozygous_deletion" ? ", LOH" : "");

// Adds the states in words and the levels to draw, to a segment or a gene. Unknown alleles are not shown.
export function addStates(row) {
  const { major, minor, other_major, other_minor, alleles_known: known } = row;
  if (major == null) return;
  const subclonal = row.cell_fraction < 1;
  row.state = stateText(known, major, minor);
  row.other_state = subclonal ? stateText(known, other_major, other_minor) : null;
  row.levels = known
    ? { major: [major, other_major], minor: [minor, other_minor] }
    : { total: [major + minor, other_major + other_minor] };
  row.keywords = `${subclonal ? "subclonal" : "clonal"} ${row.loh ? "LOH" : ""} ${row.keywords ?? ""}`;
}

// What a search would call a row that is neutral and has LOH.
export function addKeywords(row) {
  if (row.call === "neutral" && row.loh) row.keywords = page.kinds.neutral_loh.label;
}

function copiesText({ state, other_state, cell_fraction, alleles_known }) {
  const subclone = other_state ? ` in ${percent(cell_fraction)} of tumour cells and ${other_state} in the rest` : "";
  return `${state}${alleles_known ? "" : " copies (alleles unknown)"}${subclone}`;
}

export function segmentLines(segment) {
  const { event, call, logr, posterior, loci, hets } = segment;
  const agree = event.includes(call) || (event === "normal" && call === "neutral");
  const relative = agree ? "" : `; against the base, ${page.calls[call].label}`;
  return [
    stretchText(segment),
    `${copiesText(segment)}, ${page.kinds[event].label}${relative}`,
    `logR ${fixed(logr)} · posterior ${fixed(posterior)} · ${lociText(loci)} · ${show(hets)} heterozygous`,
  ];
}

const describeSegment = (segment) => segmentLines(segment).join(" · ");
const describeArm = (arm) => `${arm.arm}: ${callText(arm)} · ${fixed(arm.copies)} copies on average`;

function describeGene(gene) {
  const evidence = gene.loci === 0 ? "no locus was measured in it" : gene.loci && lociText(gene.loci);
  const copies = gene.call !== "unknown" && copiesText(gene);
  const parts = gene.segments > 1 && `its parts have ${gene.min_total} to ${gene.max_total} copies`;
  return [`${gene.gene}: ${callText(gene)}`, copies, parts, evidence, stretchText(gene)].filter(Boolean).join(" · ");
}

// Of any place that a search names.
export function describePlace(place, { segments, arms }) {
  if (place.gene) return describeGene(place);
  const arm = arms.find(({ arm }) => arm === place.name);
  return arm ? describeArm(arm) : describeSpan(place, segments, describeSegment);
}

const CALL = lookColumn("call", page.calls);
const LOH = column("loh", lohText);

const SEGMENT_COLUMNS = [
  ...PLACE_COLUMNS,
  lookColumn("event", page.kinds),
  CALL,
  ...columns("total state"),
  column("cell_fraction", fixed),
  column("other_state"),
  ...decimalColumns("copies posterior logr"),
  ...columns("loci hets"),
];

const geneColumns = ({ logr, genome }) => [
  column("gene"),
  CALL,
  LOH,
  column("state"),
  { title: "close-up", value: (gene) => gene.logr, text: () => "", draw: (gene) => closeUp(gene, logr, genome) },
  ...decimalColumns("logr cell_fraction posterior"),
  ...columns("loci hets min_total max_total"),
  ...PLACE_COLUMNS,
];

const ARM_COLUMNS = [
  column("arm"),
  CALL,
  LOH,
  column("copies", fixed),
  shareColumn("gained", page.calls.gain.color),
  shareColumn("lost", page.calls.loss.color),
];

const INHERITED_COLUMNS = [...PLACE_COLUMNS, column("kind", words), ...columns("total loci")];

const describeInherited = (row) => `${stretchText(row)} · ${words(row.kind)}, not the tumour's`;

const against = ({ base }) => `Calls are against this genome's base of ${base} copies.`;

// These four are lists, as `addList` takes them.
const geneList = (profile) => ({
  noun: "gene",
  title: "Genes",
  hint: against(profile),
  examples: "ERBB2, amplifications, 9p, LOH",
  rows: profile.genes,
  columns: geneColumns(profile),
  describe: describeGene,
});

const armList = ({ arms }) => ({
  noun: "arm",
  title: "Arms",
  hint: "The furthest from the base first.",
  examples: "8q, losses",
  rows: arms,
  columns: ARM_COLUMNS,
  describe: describeArm,
});

const segmentList = (profile) => ({
  noun: "segment",
  title: "Segments",
  hint: `Events are against the germline. ${against(profile)}`,
  examples: "copy-neutral LOH, TP53, 17:7,577,000",
  rows: profile.segments,
  columns: SEGMENT_COLUMNS,
  describe: describeSegment,
});

const inheritedList = ({ germline }) => ({
  noun: "event",
  title: "Not the tumour's",
  hint: "Inherited events, and those of the normal.",
  rows: germline,
  columns: INHERITED_COLUMNS,
  describe: describeInherited,
});

export const lists = (profile) => [geneList, armList, segmentList, inheritedList].map((list) => list(profile));
