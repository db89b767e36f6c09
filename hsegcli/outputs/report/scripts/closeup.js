// A gene's close-up in its row: the logR of its loci and of those on each side, evenly spaced, so that exons show.

import { make } from "dom";
import { largest, smallest } from "lists";
import { geneColor } from "ruler";
import { rowsWithin } from "tracks";

const [WIDTH, HEIGHT] = [170, 30];
const LEAST_FLANK = 12; // points

export function closeUp(gene, logr, genome) {
  if (!("from" in gene)) return "";
  const [first, stop] = rowsWithin(logr, gene);
  const [chromosomeFirst, chromosomeStop] = rowsWithin(logr, genome.chromosomeAt(gene.to));
  const flank = Math.max(LEAST_FLANK, (stop - first) >> 1);
  const start = Math.max(first - flank, chromosomeFirst);
  const values = logr.y.slice(start, Math.min(stop + flank, chromosomeStop));
  const low = Math.min(smallest(values), -1);
  const high = Math.max(largest(values), 1);
  const across = (row) => (WIDTH * (row - start)) / values.length;
  const down = (value) => 2 + ((HEIGHT - 4) * (high - value)) / (high - low);

  const canvas = make("canvas", { width: 2 * WIDTH, height: 2 * HEIGHT, style: `width: ${WIDTH}px` });
  canvas.role = "img";
  canvas.title = `logR from ${low} to ${high}. The gene is shaded, and the line is at 0.`;
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);
  pen.fillStyle = "#ffc83d55";
  pen.fillRect(across(first), 0, Math.max(across(stop) - across(first), 1), HEIGHT);
  pen.fillStyle = "#c3c8d0";
  pen.fillRect(0, down(0), WIDTH, 0.5);
  values.forEach((value, index) => {
    const row = start + index;
    pen.fillStyle = row >= first && row < stop ? geneColor(gene) : "#8892a0";
    pen.fillRect(across(row + 0.5) - 1, down(value) - 1, 2, 2);
  });
  return canvas;
}
