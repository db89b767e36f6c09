// The page of one sample.

const { summary } = facts;
const MAX_DRAWN = 5000; // points a track; zooming in brings back the rest
const MAX_COPIES = 6; // higher ones are drawn at the top, with their number
const SHADES = facts.kinds.map((kind) => (kind.name === "normal" ? { ...kind, colour: "#98a1ae" } : kind));
const KINDS = Object.fromEntries(SHADES.map((kind) => [kind.name, kind]));
const FIT = { color: "#1c2430", width: 1.5 };
const [MAJOR, TOTAL] = ["#d1495b", "#555555"];
const stateText = (known, major, minor) => (known ? `${major}+${minor}` : `${major + minor}`);
const bare = (chrom) => chrom.toLowerCase().replace(/^chr/, "");
const chromosomes = new Map(facts.chromosomes.map((chromosome) => [bare(chromosome.name), chromosome]));
const place = (chrom, position) => chromosomes.get(bare(chrom)).start + position;
const interval = (ends) => (ends ? `95%: ${fixed(ends[0])}–${fixed(ends[1])}` : "");
const zoom = (range) => Plotly.relayout("tracks", { "xaxis.range": [...range] });

// `chr8`, `8:128,748,315` or `8:120000000-135000000`, as two places on the genome's axis.
function parseRegion(text) {
  const [, chrom, first, last] = text.replace(/[,\s]/g, "").match(/^([^:]+)(?::(\d+)(?:[-–](\d+))?)?$/) ?? [];
  const chromosome = chrom && chromosomes.get(bare(chrom));
  if (!chromosome) return null;
  if (!first) return [chromosome.start + 1, chromosome.end];
  const ends = [Number(first), Number(last ?? first)].sort((a, b) => a - b);
  return ends.map((position) => Math.min(chromosome.start + position, chromosome.end + 0.5));
}

function zoomAround([from, to]) {
  const margin = Math.max((to - from) / 4, 1e6);
  zoom([from - margin, to + margin]);
}

function addCards() {
  const { scores } = summary;
  const chance = summary.probability == null ? "" : `probability ${fixed(summary.probability)}`;
  addCard("Verdict", words(facts.verdict), chance);
  if (facts.verdict === "refused") return;
  addCard("Purity", fixed(summary.purity), interval(summary.purity_interval));
  addCard("Ploidy", fixed(summary.ploidy), interval(summary.ploidy_interval));
  const clones = summary.clones.map(({ cell_fraction }) => percent(cell_fraction));
  if (clones.length) addCard("Clones", show(clones.length), clones.slice(0, 4).join(", ") + (clones[4] ? ", …" : ""));
  addCard("Genome doubled", show(scores.genome_doubled));
  addCard("Genome altered", percent(scores.fraction_altered), `LOH: ${percent(scores.fraction_loh)}`);
  const scars = `LOH ${scores.hrd_loh} · LST ${scores.lst} · TAI ${scores.telomeric_imbalance}`;
  const missing = !summary.alleles_known ? "needs SNPs" : summary.genome ? "" : "needs --genome";
  addCard("HRD scars", show(scores.hrd_sum), scores.hrd_sum != null ? scars : missing);
  addCard("Sex", show(summary.sex), `build: ${summary.genome ?? "not known"}`);
}

// The points in view, thinned evenly, in one trace for each kind of event.
function pointTraces({ x, y }, [from, to], segments, yaxis) {
  const [first, last] = [bisect(x, (at) => at >= from), bisect(x, (at) => at > to)];
  const marker = { size: last - first > 1500 ? 2.5 : 4.5, opacity: 0.55 };
  const trace = (color) => ({ x: [], y: [], yaxis, mode: "markers", hoverinfo: "skip", marker: { ...marker, color } });
  const traces = {};
  for (let row = first; row < last; row += Math.ceil((last - first) / MAX_DRAWN)) {
    const event = segments[bisect(segments, (segment) => segment.to >= x[row])]?.event ?? "normal";
    traces[event] ??= trace(KINDS[event].colour);
    traces[event].x.push(x[row]);
    traces[event].y.push(y[row]);
  }
  return Object.values(traces);
}

// The level that the fit expects, as any of the segment's points carries it.
function fitted({ x, fit }, { from, to }) {
  const row = bisect(x, (at) => at >= from);
  return x[row] <= to ? (fit[row] ?? NaN) : NaN;
}

// A level line for each segment, at least two pixels long so that focal events show at any zoom.
function levelTrace(segments, level, pixel, yaxis, line) {
  const x = segments.flatMap(({ from, to }) => [from, Math.max(to, from + 2 * pixel), null]);
  const y = segments.flatMap((segment) => [level(segment), level(segment), null]);
  return { x, y, yaxis, mode: "lines", hoverinfo: "skip", line };
}

const highest = ({ levels }) => Math.max(...Object.values(levels).flat());

// A line at the mean over the tumour cells, and pale ones at the two states of a subclone.
function alleleTraces(segments, name, color, shift, pixel, top) {
  const drawn = segments.filter(({ levels }) => levels[name]);
  const mixed = drawn.filter(({ levels }) => levels[name][0] !== levels[name][1]);
  const trace = (chosen, level, opacity) =>
    levelTrace(chosen, (one) => Math.min(level(one), top) + shift, pixel, "y3", { color: color + opacity, width: 5 });
  const mean = ({ levels, cell_fraction: share }) => share * levels[name][0] + (1 - share) * levels[name][1];
  return [...[0, 1].map((state) => trace(mixed, ({ levels }) => levels[name][state], "40")), trace(drawn, mean, "")];
}

function copyTraces(segments, pixel, top) {
  const high = []; // highest first, and no two numbers on top of each other
  for (const segment of segments.filter((one) => highest(one) > top).sort((a, b) => highest(b) - highest(a))) {
    if (high.every((other) => Math.abs(other.from + other.to - segment.from - segment.to) > 32 * pixel))
      high.push(segment);
  }
  const x = high.map(({ from, to }) => (from + to) / 2);
  const labels = { x, y: high.map(() => top + 0.55), text: high.map(highest), yaxis: "y3" };
  return [
    ...alleleTraces(segments, "major", MAJOR, 0.11, pixel, top),
    ...alleleTraces(segments, "minor", ACCENT, -0.11, pixel, top),
    ...alleleTraces(segments, "total", TOTAL, 0, pixel, top),
    { ...labels, mode: "text", hoverinfo: "skip", textfont: { size: 10, color: MAJOR } },
  ];
}

// Chromosome names, or megabases once the view is inside one chromosome.
function positionTicks([from, to], ticks) {
  const shown = ({ start, end }) => Math.min(end, to) - Math.max(start, from);
  const inside = facts.chromosomes.find((chromosome) => shown(chromosome) > 0.6 * (to - from));
  if (!inside) return { ...ticks, title: { text: "chromosome" } };
  const power = 10 ** Math.floor(Math.log10((to - from) / 12));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= (to - from) / 12);
  const first = Math.ceil(Math.max(from - inside.start, 0) / step);
  const all = Array.from({ length: 13 }, (_, index) => (first + index) * step);
  const positions = all.filter((position) => inside.start + position <= inside.end);
  return {
    tickvals: positions.map((position) => inside.start + position),
    ticktext: positions.map((position) => String(Number((position / 1e6).toFixed(6)))),
    title: { text: `Mb of chromosome ${plain(inside.name.replace(/^chr/i, ""))}` },
  };
}

async function addTracks(bulk, segments) {
  const { whole, shapes, ticks } = addChromosomes(facts.chromosomes, zoom);
  const top = Math.min(
    segments.reduce((most, segment) => Math.max(most, highest(segment)), 3),
    MAX_COPIES,
  );
  const mirror = bulk.allelic.range[0] + bulk.allelic.range[1];
  const track = (title, domain, range) => axis(title, { domain, range, fixedrange: true });
  const alleles = `copies: <span style="color:${MAJOR}">major</span>, <span style="color:${ACCENT}">minor</span>`;
  const copies = summary.alleles_known ? alleles : "total copies";

  function draw(range) {
    const visible = segments.filter(({ from, to }) => to >= range[0] && from <= range[1]);
    const pixel = (range[1] - range[0]) / byId("tracks").clientWidth;
    const traces = [
      ...pointTraces(bulk.logr, range, segments, "y"),
      ...pointTraces(bulk.allelic, range, segments, "y2"),
      levelTrace(visible, (segment) => fitted(bulk.logr, segment), pixel, "y", FIT),
      levelTrace(visible, (segment) => fitted(bulk.allelic, segment), pixel, "y2", FIT),
      levelTrace(visible, (segment) => mirror - fitted(bulk.allelic, segment), pixel, "y2", FIT),
      ...copyTraces(visible, pixel, top),
    ];
    const limits = { minallowed: whole[0], maxallowed: whole[1], range: [...range] };
    const axes = {
      xaxis: {
        anchor: "y3",
        showgrid: false,
        zeroline: false,
        tickangle: 0,
        ...limits,
        ...positionTicks(range, ticks),
      },
      yaxis: track(bulk.logr.label, [0.69, 1], bulk.logr.range),
      yaxis2: track(bulk.allelic.label, [0.36, 0.66], bulk.allelic.range),
      yaxis3: { ...track(copies, [0, 0.33], [-0.5, top + 0.9]), tickvals: [...Array(top + 1).keys()] },
    };
    const settings = layout({ height: 600, margin: MARGIN, shapes, ...axes });
    return Plotly.react("tracks", traces, settings, { ...CONFIG, doubleClick: "autosize" });
  }

  const plot = await draw(whole);
  plot.on("plotly_relayout", (change) => draw(change["xaxis.autorange"] ? whole : plot.layout.xaxis.range));
  addTip(plot, (x, pixel) => describeSegment(segments, x, pixel));
}

// Of the segments within two pixels, the shortest is the hardest to point at.
function describeSegment(segments, x, pixel) {
  const near = segments.filter(({ from, to }) => to >= x - 2 * pixel && from <= x + 2 * pixel);
  const [segment] = near.sort((a, b) => a.to - a.from - (b.to - b.from));
  if (!segment) return [];
  const { chrom, start, end, state, other_state, event, cell_fraction, posterior, loci, hets } = segment;
  const subclone = other_state ? `, in ${percent(cell_fraction)} of tumour cells; ${other_state} in the rest` : "";
  return [
    `${chrom}:${show(start)}–${show(end)} (${show((end - start + 1) / 1e6)} Mb)`,
    `${state}${segment.alleles_known ? "" : " copies (alleles unknown)"}, ${KINDS[event].label}${subclone}`,
    `posterior ${fixed(posterior)} · ${show(loci)} loci · ${show(hets)} heterozygous`,
  ];
}

function addLandscape() {
  const { ploidy: x, purity: y, score } = summary.landscape;
  const z = score.map((row) => row.map((value) => Math.log10(1 - Math.min(value, 0))));
  const name = summary.format_version === 1 ? "log-likelihood" : "log-posterior";
  byId("score").textContent = `The ${name}, less the best. Darker is higher; 1 is this fit.`;
  const depths = z.flat().sort((a, b) => a - b);
  const surface = {
    type: "heatmap",
    ...{ x, y, z, zmin: 0, zmax: Math.min(Math.max(depths[depths.length >> 1], 1.1), 6) },
    colorscale: [
      [0, "#08306b"],
      [0.5, "#4292c6"],
      [0.85, "#c6dbef"],
      [1, "#ffffff"],
    ],
    showscale: false,
    customdata: score,
    hovertemplate: `purity %{y:.2f}, ploidy %{x:.2f}<br>${name} %{customdata:.1f}<extra></extra>`,
  };
  const fits = {
    x: facts.fits.map(({ ploidy }) => ploidy),
    y: facts.fits.map(({ purity }) => purity),
    text: facts.fits.map((_, index) => index + 1),
    mode: "markers+text",
    hoverinfo: "skip",
    cliponaxis: false,
    marker: { size: 19, color: facts.fits.map((_, index) => (index ? "white" : "#ffc83d")), line: { width: 1.5 } },
  };
  const axes = {
    xaxis: axis("ploidy", { range: [Math.min(...x, ...fits.x), Math.max(...x, ...fits.x)] }),
    yaxis: axis("purity", { range: [Math.min(...y, ...fits.y), Math.max(...y, ...fits.y)] }),
  };
  return Plotly.newPlot("landscape", [surface, fits], layout({ height: 380, margin: MARGIN, ...axes }), CONFIG);
}

function commandLine(command) {
  const code = make("code", {}, command);
  const copy = make("button", {}, "Copy");
  copy.onclick = async () => {
    getSelection().selectAllChildren(code);
    await navigator.clipboard.writeText(command);
    copy.textContent = "Copied";
  };
  return make("div", { className: "command" }, code, copy);
}

function fitRow({ purity, ploidy, probability, command }, index) {
  const title = make("b", {}, `${index + 1}. Purity ${fixed(purity)}, ploidy ${fixed(ploidy)}`);
  const chance =
    probability == null ? [] : [make("meter", { value: probability }), `probability ${fixed(probability)}`];
  const below = command ? commandLine(command) : make("div", { className: "hint" }, index ? "" : "Shown on this page.");
  return make("div", { className: "fit" }, title, ...chance, below);
}

function addSegments(columns, segments) {
  function matches(segment, word) {
    if (/^\d+\+\d+$/.test(word)) return segment.state === word || segment.other_state === word;
    if (word === "subclonal") return segment.cell_fraction < 1;
    const region = parseRegion(word);
    return region ? segment.to >= region[0] && segment.from <= region[1] : undefined;
  }
  function pick({ from, to }) {
    zoomAround([from, to]);
    byId("tracks").scrollIntoView({ behavior: "smooth", block: "center" });
  }
  const format = (kind, column) =>
    column === "event" ? make("span", {}, swatch(KINDS[kind].colour), KINDS[kind].label) : null;
  const placeholder = "Search: chr9, 17:7,577,000, loh, 2+0, subclonal";
  addTable(byId("segments"), columns, segments, { placeholder, matches, pick, format });
}

function addQuality() {
  for (const [title, figures] of Object.entries(facts.quality)) {
    const pairs = Object.entries(figures).flatMap(([name, value]) => [
      make("dt", {}, words(name)),
      make("dd", {}, show(value)),
    ]);
    byId("qc").append(make("div", {}, make("h3", {}, title), make("dl", {}, ...pairs)));
  }
  if (facts.command) byId("made").append(make("h3", {}, "Made by"), commandLine(facts.command));
}

// Adds a segment's place on the axis, its states in words, and the levels to draw. Unknown alleles are not shown.
function complete(segment) {
  const { chrom, start, end, major, minor, total, other_major, other_minor, alleles_known: known } = segment;
  Object.assign(segment, {
    from: place(chrom, start),
    to: place(chrom, end),
    state: stateText(known, major, minor),
    other_state: segment.cell_fraction < 1 ? stateText(known, other_major, other_minor) : null,
    levels: known
      ? { major: [major, other_major], minor: [minor, other_minor] }
      : { total: [total, other_major + other_minor] },
  });
  if (!known) segment.major = segment.minor = null;
}

start(async (bulk) => {
  const segments = records(bulk.columns, bulk.segments);
  segments.forEach(complete);
  const inherited = records(bulk.germline.columns, bulk.germline.rows);
  addTable(byId("germline"), bulk.germline.columns, inherited);
  byId("germline").hidden = !inherited.length;
  addCards();
  addLegend(SHADES.filter(({ name }) => segments.some(({ event }) => event === name)));
  byId("fits").append(...facts.fits.map(fitRow));
  addSegments(bulk.shown, segments);
  addQuality();
  byId("genome").hidden = byId("segments").hidden = !segments.length;
  byId("fit").hidden = !facts.fits.length;
  byId("landscape-section").hidden = !summary.landscape;
  byId("locus").oninput = ({ target }) => target.setCustomValidity("");
  byId("locus").onchange = ({ target }) => {
    const region = parseRegion(target.value);
    if (region) (region[0] < region[1] ? zoom : zoomAround)(region);
    else if (target.value) target.setCustomValidity("Write a chromosome, 8:128,748,315 or 8:120,000,000-135,000,000");
  };
  if (segments.length) await addTracks(bulk, segments);
  if (summary.landscape && facts.fits.length) await addLandscape();
});
