// One sample's profile.

import * as calls from "calls";
import { page, records } from "data";
import { addHeading, addLegend, addPair, addSection, commandLine, make } from "dom";
import { addFinder, addList } from "finder";
import { addFits, addLandscape } from "fits";
import { addFractions } from "fractions";
import { Genome, overlaps } from "genome";
import { clamp } from "lists";
import { show, words } from "text";
import { ALLELES, copiesTrack, pointColor, pointedAt, rowsWithin, signalTrack, unpackPoints } from "tracks";
import { Viewer } from "viewer";

const ABOVE_TRACKS = 400; // pixels of the window that the heading and the controls take
const LEAST_POINTS = 4; // in the view of a picked span

// `start`, if given, has the `chrom`, `start`, `end` and `name` of a place to open at.
export async function showSample(view, sample, builds, start) {
  addHeading(view, sample);
  const profile = sample.segments && readProfile(sample, builds[sample.build]);
  const viewer = profile && addCalls(view, profile);
  const plots = sample.fits?.length ? addChoice(view, sample) : [];
  if (sample.fractions) plots.push(addFractions(view, sample.fractions));
  if (sample.quality) addQuality(view, sample);
  await viewer?.start();
  if (viewer && start) await openAt(start, profile, viewer);
  for (const draw of plots) await draw();
}

function readProfile(sample, build) {
  const [segments, genes, arms, germline] = [sample.segments, sample.genes, sample.arms, sample.germline].map(records);
  const genome = new Genome(sample.chromosomes, build, genes);
  for (const rows of [segments, arms, germline]) genome.place(rows);
  [...segments, ...genes, ...arms].forEach(calls.addKeywords);
  [...segments, ...genes].forEach(calls.addStates);
  const logr = unpackPoints(sample.logr);
  const allelic = unpackPoints(sample.allelic);
  return { genome, segments, genes, arms, germline, logr, allelic, base: sample.base };
}

function addCalls(view, profile) {
  const viewer = addViewer(view, profile);
  const [genes, arms, segments, germline] = calls.lists(profile).map((list) => addList(view, viewer, list));
  const describePlace = (place) => calls.describePlace(place, profile);
  addFinder(viewer, describePlace, [segments, genes, arms, germline]);
  return viewer;
}

function addViewer(view, { genome, segments, logr, allelic }) {
  const hint = logr.loci > 1 ? `This page holds ${logr.label} as means of about ${show(logr.loci)} loci.` : "";
  const section = addSection(view, "genome", "Genome", hint);
  const colored = (allele) => `<span style="color:${ALLELES[allele]}">${allele}</span>`;
  const known = segments.some(({ alleles_known }) => alleles_known);
  const copies = known ? `${colored("major")}, ${colored("minor")}` : "total copies";
  function describe(pointer) {
    const segment = pointedAt(segments, pointer);
    return segment ? calls.segmentLines(segment) : [];
  }
  function tracks(shown) {
    const height = clamp((innerHeight - ABOVE_TRACKS) / 3, 100, 180);
    return [
      signalTrack(logr, segments, (segment) => segment.fitted_logr ?? NaN, shown),
      signalTrack(allelic, segments, (segment) => segment.fitted_allelic ?? NaN, shown),
      copiesTrack(copies, segments, shown),
    ].map((track) => ({ ...track, height, describe }));
  }
  const viewer = new Viewer(section, genome, { tracks, widen: (span) => withNearestPoints(span, logr, segments) });
  const present = Object.entries(page.kinds).filter(([kind]) => segments.some(({ event }) => event === kind));
  const looks = present.map(([kind, { label }]) => ({ label, color: pointColor(kind) }));
  addLegend(section, "Against the germline:", looks);
  return viewer;
}

// A span with hardly a point is shown with the nearest ones, unless it is a whole segment.
function withNearestPoints(span, logr, segments) {
  const [first, stop] = rowsWithin(logr, span);
  if (stop - first >= LEAST_POINTS || segments.includes(span)) return span;
  const near = logr.x.slice(Math.max(first - LEAST_POINTS / 2, 0), stop + LEAST_POINTS / 2);
  return { from: Math.min(span.from, near[0]), to: Math.max(span.to, near.at(-1)) };
}

// A gene fills the view. Any other place is marked on its whole chromosome.
function openAt({ chrom, start, end, name }, profile, viewer) {
  const [place] = profile.genome.place([{ chrom, start, end, name }]);
  if (!place) return;
  const gene = profile.genes.find((one) => one.gene === name && overlaps(one, place));
  if (gene) return viewer.pick(gene, calls.describePlace(gene, profile));
  return viewer.pick(place, calls.describePlace(place, profile), profile.genome.chromosomeAt(place.to));
}

function addChoice(view, { landscape, fits }) {
  const pair = addPair(view);
  const plots = landscape ? [addLandscape(pair, landscape, fits)] : [];
  addFits(pair, fits);
  return plots;
}

function addQuality(view, { quality, command }) {
  const section = addSection(view, "quality", "Quality control");
  const groups = Object.entries(quality).map(([title, figures]) => {
    const list = make("dl");
    for (const [name, value] of Object.entries(figures)) {
      list.append(make("dt", {}, words(name)), make("dd", {}, show(value)));
    }
    return make("div", {}, make("h3", {}, title), list);
  });
  section.append(make("div", { className: "groups" }, ...groups));
  if (command) section.append(make("h3", {}, "Made by"), commandLine(command));
}
