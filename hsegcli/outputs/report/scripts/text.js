// Numbers and names as the page shows them.

const NONE = "–";
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const SPELLINGS = { logr: "logR", loh: "LOH", hrd: "HRD", gc: "GC", baf: "BAF", lrr: "LRR", sd: "SD" };

export const fixed = (value) => (value == null ? NONE : value.toFixed(2));
export const percent = (value) => (value == null ? NONE : `${Math.round(100 * value)}%`);
export const counted = (count, noun, plural = `${noun}s`) => `${show(count)} ${count === 1 ? noun : plural}`;
export const withoutThousands = (text) => text.replace(/(?<=\d),(?=\d{3})/g, "");
export const shortName = (chrom) => chrom.replace(/^chr/i, "");

export function show(value) {
  if (value == null) return NONE;
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return String(value);
  return Math.abs(value) >= 1000 ? WHOLE.format(value) : String(Number(value.toPrecision(3)));
}

// The name of a field, such as `logr_noise`, in words.
export function words(name) {
  const spell = (word) => (Object.hasOwn(SPELLINGS, word) ? SPELLINGS[word] : word);
  return name.split("_").map(spell).join(" ");
}

// Lines of about so many letters, broken between words.
export function wrap(text, letters) {
  const line = new RegExp(`\\S.{0,${letters}}(?=\\s|$)|\\S+`, "g");
  return text.match(line) ?? [];
}

export function stretchText({ chrom, start, end }) {
  const bases = end - start + 1;
  const length = bases < 1e6 ? `${show(bases / 1e3)} kb` : `${show(bases / 1e6)} Mb`;
  return `${chrom}:${show(start)}–${show(end)} (${length})`;
}
