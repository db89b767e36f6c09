// The page of a patient: the tumours aligned, what they share, and their tree.

import { page, records } from "data";
import { addHeading, addLegend, addSection } from "dom";
import { addFinder, addList, describeSpan } from "finder";
import { Genome, overlapping, widened } from "genome";
import { clamp } from "lists";
import { addMembers } from "members";
import { axis, boxTrace, textTrace } from "plot";
import { Profiles } from "profiles";
import { PLACE_COLUMNS, column, lookColumn } from "table";
import { percent, show, stretchText } from "text";
import { ALLELES, copiesTrack, pointedAt } from "tracks";
import { addTree } from "tree";
import { Viewer } from "viewer";

const TRACKS_HEIGHT = 330; // pixels, of all the tumours if they fit
const HAPLOTYPES = [
  { label: "haplotype A", color: ALLELES.major },
  { label: "haplotype B", color: ALLELES.minor },
  { label: "pale: in a subclone", color: `${ALLELES.total}40` },
];

export async function showPatient(view, patient, builds) {
  addHeading(view, patient);
  const samples = records(patient.samples);
  const profiles = new Profiles(samples, builds);
  const { aligned } = patient;
  const viewer = aligned && addAligned(view, aligned, builds[aligned.build], profiles);
  addMembers(view, patient.shown, samples, profiles);
  await viewer?.start();
  if (aligned?.tumours.length > 1) await addTree(view, aligned.tree, (name) => profiles.open(name));
  await profiles.follow();
}

function addAligned(view, aligned, build, profiles) {
  const { chromosomes, tumours, looks } = aligned;
  const genome = new Genome(chromosomes, build, records(aligned.genes));
  const segments = genome.place(aligned.segments);
  const section = addSection(view, "genome", "The tumours, aligned", "A click on a track opens its sample there.");
  const height = clamp(TRACKS_HEIGHT / tumours.length, 70, 160);
  const tumourTracks = tumours.map((tumour, index) => tumourTrack(tumour, ownSegments(segments, index), profiles));
  function describe(pointer) {
    const segment = pointedAt(segments, pointer);
    return segment ? segmentLines(segment, aligned) : [];
  }
  function tracks(shown) {
    const copies = tumourTracks.map((trackOf) => ({ ...trackOf(shown), height, describe }));
    return [{ ...sharingTrack(segments, looks, shown), describe }, ...copies];
  }
  const viewer = new Viewer(section, genome, { tracks });
  addLegend(section, "", [...HAPLOTYPES, ...Object.values(looks)]);
  const list = addList(view, viewer, segmentList(segments, aligned));
  const describePlace = (place) => describeSpan(place, segments, list.describe);
  addFinder(viewer, describePlace, [list], "MYC, 8q, 8:128,748,315, mirrored");
  return viewer;
}

function sharingTrack(segments, looks, view) {
  const visible = overlapping(segments, view);
  const box = (segment) => ({ ...widened(segment, 1.5 * view.pixel), low: 0, high: 1 });
  const traces = Object.entries(looks)
    .reverse() // the rarer kinds on top
    .map(([kind, { color }]) => boxTrace(visible.filter(({ event }) => event === kind).map(box), color));
  return {
    height: 14,
    traces,
    axis: axis("", { range: [0, 1], tickvals: [0.5], ticktext: ["event"], showgrid: false }),
  };
}

// As `copiesTrack` takes them, with A for the major allele. A subclone's other state is not known here.
function ownSegments(segments, index) {
  return segments
    .filter(({ copies }) => copies[index])
    .map((segment) => {
      const [a, b, cell_fraction] = segment.copies[index];
      const states = (copies) => [copies, cell_fraction < 1 ? NaN : copies];
      return { ...segment, cell_fraction, levels: { major: states(a), minor: states(b) } };
    });
}

// Returns a function of the view.
function tumourTrack({ name, verdict, caption }, segments, profiles) {
  const { color } = page.verdicts[verdict];
  function open(pointer) {
    const segment = pointedAt(segments, pointer);
    profiles.open(name, { place: segment && { ...segment, name: "The shared segment" } });
  }
  return (view) => {
    const track = copiesTrack("copies", segments, view);
    track.axis.range[1] *= 1.2; // room for the caption
    const title = textTrace([{ x: view.from, y: track.axis.range[1], text: caption, color }]);
    track.traces.push({ ...title, textposition: "bottom right" });
    return { ...track, open };
  };
}

function copiesText(copies) {
  if (!copies) return show(null);
  const [a, b, cellFraction] = copies;
  return `${a}+${b}${cellFraction < 1 ? ` in ${percent(cellFraction)}` : ""}`;
}

function segmentLines(segment, { tumours, looks }) {
  const carriers = segment.samples.length ? `: ${segment.samples.join(", ")}` : "";
  return [
    stretchText(segment),
    `${looks[segment.event].label}${carriers}`,
    ...tumours.map(({ name }, index) => `${name} ${copiesText(segment.copies[index])}`),
    ...(segment.phased ? [] : ["not phased: A is each sample's major allele"]),
  ];
}

function segmentList(segments, aligned) {
  const order = Object.keys(aligned.looks);
  const ofTumour = ({ name }, index) => {
    const text = ({ copies }) => copiesText(copies[index]);
    return { title: name, value: text, text };
  };
  const carriers = column("samples", (names) => names.join(", "), "differs from the trunk");
  return {
    noun: "segment",
    title: "Shared, private and mirrored events",
    hint: "Copies are A+B.",
    examples: "mirrored, private, TP53, 8q",
    rows: segments.toSorted((a, b) => order.indexOf(a.event) - order.indexOf(b.event)),
    columns: [
      ...PLACE_COLUMNS,
      lookColumn("event", aligned.looks),
      ...aligned.tumours.map(ofTumour),
      column("phased"),
      carriers,
    ],
    describe: (segment) => segmentLines(segment, aligned).join(" · "),
  };
}
