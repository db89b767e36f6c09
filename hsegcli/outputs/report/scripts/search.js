// Finds rows by the places and the words of a query, and says why when there is none.

import { page } from "data";
import { middleOf, overlapping, overlaps } from "genome";
import { bisect } from "lists";
import { counted, withoutThousands } from "text";

const FILLERS = new Set(["chromosome", "chr", "arm", "gene", "on", "in", "at", "of", "and"]);
const SYNONYMS = new Map(
  Object.entries({
    amplified: "amplification",
    deleted: "deletion",
    homdel: "homozygous",
    gained: "gain",
    lost: "loss",
    losses: "loss",
    cnloh: "copy-neutral",
    "cn-loh": "copy-neutral",
    manual: "forced",
    tumor: "tumour",
  }),
);
const STATE = /^\d+\+\d+$/;
const LOOKS = [page.kinds, page.calls, page.verdicts].flatMap(Object.values);
const VOCABULARY = `${LOOKS.map(({ label }) => label).join(" ")} subclonal shared private mirrored`.toLowerCase();

export const inNoSegment = (where) => `${where} is in no segment: no locus was measured there.`;

// A row must lie in any of `places`, and show all of `words`. Without a genome, nothing is a place.
export function parseQuery(text, genome) {
  const tidy = withoutThousands(text)
    .toLowerCase()
    .replace(/(?<=\d) (?=[km]b\b)/g, "")
    .replace(/\s*([:+])\s*/g, "$1")
    .replace(/\s*[-–]\s*(?=\d)/g, "-");
  const tokens = tidy.split(/[\s,;"“”]+/).filter(Boolean);
  const query = { places: [], words: [], problem: "" };
  for (const token of tokens) {
    if (genome && tokens.length > 1 && FILLERS.has(token)) continue;
    const { places, problem } = genome?.locate(token) ?? {};
    if (places) query.places.push(...places);
    else if (problem) query.problem = problem;
    else query.words.push(token);
  }
  return query;
}

const escapePattern = (text) => text.replace(/[^a-z0-9]/g, "[\\$&]");

// Whether a word of `text` starts with `word`, in the singular or by another name. A state must be whole.
function wordTest(word) {
  const singular = word.replace(/(?<=[a-z]{3})s$/, "").replaceAll("_", " ");
  const choices = [word, SYNONYMS.get(word) ?? singular].map(escapePattern).join("|");
  const pattern = new RegExp(`(?<![a-z0-9])(${choices})${STATE.test(word) ? "(?!\\d)" : ""}`);
  return (text) => pattern.test(text);
}

// `list` has `rows`, their `noun`, the lower-case `textOf` each, and may have a `genome`. Any part of a name will do.
export function search(list, { places, words, problem }) {
  if (problem) return { found: [], note: problem };
  const tests = words.map((word) => {
    const test = wordTest(word);
    return (row) => test(list.textOf(row)) || row.sample?.toLowerCase().includes(word);
  });
  const worded = list.rows.filter((row) => tests.every((test) => test(row)));
  const found = worded.filter((row) => !places.length || places.some((place) => overlaps(row, place)));
  if (found.length) return { found, note: "" };
  const lacking = words.find((_, index) => !list.rows.some(tests[index]));
  if (lacking) return { found, note: whyNoWord(list, lacking) };
  if (!worded.length) return { found, note: `No ${list.noun} has all of “${words.join(" ")}” at once.` };
  const where = places.map(({ name }) => name).join(" or ");
  if (words.length) {
    return { found, note: `“${words.join(" ")}” finds ${counted(worded.length, list.noun)}, but none at ${where}.` };
  }
  if (list.noun !== "segment") return { found, note: `No ${list.noun} of this table lies at ${where}.` };
  return { found: neighbours(list, places[0]), note: inNoSegment(where) };
}

function whyNoWord({ noun, genome }, word) {
  if (!genome || STATE.test(word) || wordTest(word)(VOCABULARY)) return `No ${noun} has “${word}”.`;
  if (/^\d{1,2}$/.test(word)) return genome.locate(`chr${word}`).problem;
  if (/^[\d-]+$|:/.test(word)) return "Write a position with its chromosome, as 8:128,748,315 or 8:120-135Mb.";
  const genes = counted(genome.genes.length, "gene");
  return `“${word}” is in no ${noun}'s row, and is no place. The page knows ${genes}; annotate --genes adds others.`;
}

// The segments on either side of a place, on its chromosome.
function neighbours({ rows, genome }, place) {
  const chromosome = genome.chromosomeAt(middleOf(place));
  const own = overlapping(rows, chromosome).sort((a, b) => a.from - b.from);
  const next = bisect(own, ({ from }) => from >= place.to);
  return own.slice(Math.max(next - 1, 0), next + 1);
}
