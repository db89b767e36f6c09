// Chromosomes laid end to end, and the places on them that have names. A span has `from` and `to` on that axis.

import { records } from "data";
import { counted, shortName, show } from "text";

const POSITION = /^([^:]+):([\d.]+[km]?)b?(?:-([\d.]+[km]?)b?)?$/;
const BAND = /^(?:chr)?(\d+|x|y)([pq][\d.]*)$/;
const UNITS = { k: 1e3, m: 1e6 };

export const overlaps = (one, other) => one.to > other.from && one.from < other.to;
export const overlapping = (spans, other) => spans.filter((span) => overlaps(span, other));
export const widthOf = ({ from, to }) => to - from;
export const middleOf = ({ from, to }) => (from + to) / 2;
export const partWithin = (span, view) => ({ from: Math.max(span.from, view.from), to: Math.min(span.to, view.to) });
export const widened = ({ from, to }, least) => ({ from, to: Math.max(to, from + least) });

const keyOf = (chrom) => shortName(chrom).toLowerCase();

// A short number with no unit takes that of the range's `other` end, as in 120-135Mb.
function bases(text, other) {
  const unit = UNITS[text.at(-1)] ?? (parseFloat(text) < parseFloat(other) ? UNITS[other.at(-1)] : 1);
  return Math.round(parseFloat(text) * (unit ?? 1));
}

export class Genome {
  // Each chromosome is a span with a `name`, and its `canonical` one. `build` is missing where it is not known.
  constructor(chromosomes, build, genes = []) {
    this.chromosomes = chromosomes;
    this.whole = { from: chromosomes[0].from, to: chromosomes.at(-1).to };
    this.large = chromosomes.filter((chromosome) => widthOf(chromosome) > widthOf(this.whole) / 400);
    this.byKey = new Map(chromosomes.flatMap((one) => [one.canonical, one.name].map((name) => [keyOf(name), one])));
    this.arms = build ? this.place(records(build.arms)) : [];
    this.bands = build ? this.place(records(build.bands)) : [];
    this.genes = genes;
    this.place(genes);
    this.genesByName = Map.groupBy(genes, ({ gene }) => gene.toLowerCase());
  }

  // Makes spans of rows with `chrom`, `start` and `end`. Returns those that are on these chromosomes.
  place(rows) {
    for (const row of rows) {
      const chromosome = this.byKey.get(keyOf(row.chrom));
      if (chromosome) Object.assign(row, { from: chromosome.from + row.start - 1, to: chromosome.from + row.end });
    }
    return rows.filter((row) => "from" in row);
  }

  chromosomeAt(x) {
    return this.chromosomes.find(({ to }) => x <= to) ?? this.chromosomes.at(-1);
  }

  // What a lower-case word names: `{ places }`, `{ problem }` for a place that is not here, or nothing.
  locate(word) {
    const chromosome = this.byKey.get(keyOf(word));
    if (chromosome) return { places: [{ ...chromosome, name: `chromosome ${shortName(chromosome.name)}` }] };
    if (this.genesByName.has(word)) return this.#locateGenes(this.genesByName.get(word));
    if (POSITION.test(word)) return this.#locatePositions(...word.match(POSITION).slice(1));
    if (BAND.test(word)) return this.#locateBands(...word.match(BAND).slice(1));
    if (/^(chr\d+|(chr)?[xy])$/.test(word)) return absent(word);
  }

  #locateGenes(genes) {
    const places = genes.filter((gene) => "from" in gene).map((gene) => ({ ...gene, name: gene.gene }));
    return places.length ? { places } : absent(genes[0].chrom);
  }

  #locatePositions(chrom, first, last = first) {
    const chromosome = this.byKey.get(keyOf(chrom));
    if (!chromosome) return absent(chrom);
    const [start, end] = [bases(first, last), bases(last, first)].sort((a, b) => a - b);
    const length = widthOf(chromosome);
    if (!(start <= length && end > 0)) {
      return { problem: `Chromosome ${shortName(chromosome.name)} has ${counted(length, "base")} here.` };
    }
    const name = `${chromosome.name}:${show(start)}${end > start ? `–${show(end)}` : ""}`;
    const inside = { from: chromosome.from + Math.max(start, 1) - 1, to: chromosome.from + Math.min(end, length) };
    return { places: [{ name, ...inside }] };
  }

  // An arm, a band, or all the bands whose names start so.
  #locateBands(chrom, band) {
    if (!this.byKey.has(chrom)) return absent(chrom);
    if (!this.bands.length) return { problem: "Arms and bands need the build, which is not known: give --genome." };
    const name = chrom.toUpperCase() + band;
    const found = (band.length === 1 ? this.arms : this.bands).filter((region) => region.name.startsWith(name));
    if (!found.length) return { problem: `This build has no ${name}.` };
    return { places: [{ name, from: found[0].from, to: found.at(-1).to }] };
  }
}

const absent = (chrom) => ({ problem: `Nothing was measured on chromosome ${shortName(chrom).toUpperCase()}.` });
