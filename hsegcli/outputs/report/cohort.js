// The page of a cohort.

const MAX_NAMED = 40; // rows of the heat map that have room for a name
const SHADES = [
  ...facts.kinds.map((kind) => (kind.name === "normal" ? { ...kind, colour: "#f1f2f4" } : kind)),
  { name: "uncertain", label: "uncertain or mixed", colour: "#c3c8d0" },
  { name: "uncovered", label: "not covered", colour: "#ffffff" },
];
const known = (samples, name) => samples.map((sample) => sample[name]).filter((value) => value != null);

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return sorted.length ? (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2 : null;
}

function addCards(samples, done) {
  const doubled = known(done, "genome_doubled");
  addCard("Samples called", show(done.length), `${show(samples.length - done.length)} failed or refused`);
  addCard("Purity", fixed(median(known(done, "purity"))), "median");
  addCard(
    "Ploidy",
    fixed(
      median(
        known(
          done.filter(({ purity }) => purity != null),
          "ploidy",
        ),
      ),
    ),
    "median",
  );
  addCard(
    "Genome doubled",
    percent(doubled.length ? doubled.filter(Boolean).length / doubled.length : null),
    "of samples",
  );
  addCard("Genome altered", percent(median(known(done, "fraction_altered"))), "median");
  addCard(
    "HRD scars",
    show(median(known(done, "hrd_sum"))),
    facts.genome ? `median, on ${facts.genome}` : "needs --genome",
  );
}

// Gains stack upwards and losses downwards.
function stackTraces({ edges, shares }, names, sign) {
  let tops = edges.map(() => 0);
  return names.map((name, layer) => {
    tops = tops.map((top, band) => top + sign * shares[name][band]);
    const fill = { fill: layer ? "tonexty" : "tozeroy", fillcolor: SHADES.find((kind) => kind.name === name).colour };
    return { x: edges.flat(), y: tops.flatMap((top) => [top, top]), mode: "none", hoverinfo: "skip", ...fill };
  });
}

function mapTrace({ edges, calls }, order) {
  const steps = SHADES.flatMap(({ colour }, index) => [index, index + 1].map((at) => [at / SHADES.length, colour]));
  return {
    type: "heatmap",
    x: [...edges.map(([start]) => start), edges.at(-1)[1]],
    z: order.map(({ sample }) => Array.from(calls[sample], Number)),
    zmin: -0.5,
    zmax: SHADES.length - 0.5,
    colorscale: steps,
    showscale: false,
    hoverinfo: "skip",
    yaxis: "y2",
  };
}

async function addEvents({ chromosomes, bands, map }, done) {
  const zoom = (range) => Plotly.relayout("events", { "xaxis.range": [...range] });
  const { whole, shapes, ticks } = addChromosomes(chromosomes, zoom);
  const order = [...done].sort((a, b) => a.ploidy - b.ploidy);
  const named = order.length <= MAX_NAMED;
  const [above, below] = [250, Math.min(Math.max(16 * order.length, 60), 520)];
  const split = below / (above + below);
  const shares = [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1];
  const rows = {
    tickvals: named ? order.map((_, index) => index) : [],
    ticktext: named ? order.map(({ sample }) => plain(sample.slice(0, 24))) : [],
  };
  const settings = layout({
    height: above + below + MARGIN.t + MARGIN.b,
    margin: { ...MARGIN, l: named ? 150 : MARGIN.l },
    shapes: shapes.map((shape) => ({ ...shape, y0: split + 0.03 })),
    xaxis: axis("chromosome", {
      anchor: "y2",
      showgrid: false,
      tickangle: 0,
      range: [...whole],
      minallowed: whole[0],
      maxallowed: whole[1],
      ...ticks,
    }),
    yaxis: axis("share of samples", {
      domain: [split + 0.03, 1],
      fixedrange: true,
      zeroline: true,
      tickvals: shares,
      ticktext: shares.map((share) => percent(Math.abs(share))),
    }),
    yaxis2: axis(named ? "" : "samples, by ploidy", {
      domain: [0, split],
      fixedrange: true,
      showgrid: false,
      ticks: "",
      ...rows,
    }),
  });
  const stacks = [...stackTraces(bands, facts.stacks[0], 1), ...stackTraces(bands, facts.stacks[1], -1)];
  const plot = await Plotly.newPlot("events", [...stacks, mapTrace(map, order)], settings, CONFIG);
  const regionAt = ({ edges }, x) => Math.max(bisect(edges, ([start]) => start > x) - 1, 0);

  addTip(plot, (x, _, height) => {
    if (height < split) {
      const [{ sample, ploidy }, region] = [order[Math.floor((height / split) * order.length)], regionAt(map, x)];
      return [`${sample}, ploidy ${fixed(ploidy)}`, `${map.names[region]}: ${SHADES[map.calls[sample][region]].label}`];
    }
    const band = regionAt(bands, x);
    const present = SHADES.filter(({ name }) => bands.shares[name]?.[band]);
    return [bands.names[band], ...present.map(({ name, label }) => `${percent(bands.shares[name][band])} ${label}`)];
  });
  addLegend(SHADES);
  byId("rule").textContent =
    `Calls with a posterior above ${facts.threshold}, by cytoband. Drag to zoom, double-click to zoom out.`;
}

function addDistributions(done) {
  const fitted = done.filter(({ purity }) => purity != null);
  const marker = { color: "#4292c6", line: { color: "white", width: 1 } };
  const points = {
    x: fitted.map(({ ploidy }) => ploidy),
    y: fitted.map(({ purity }) => purity),
    text: fitted.map(({ sample }) => plain(sample)),
    mode: "markers",
    marker: { color: ACCENT, size: fitted.length > 1000 ? 3 : 7, opacity: 0.6 },
    hovertemplate: "%{text}<br>purity %{y:.2f}, ploidy %{x:.2f}<extra></extra>",
    xaxis: "x3",
    yaxis: "y3",
  };
  const histogram = (name, size) => ({
    type: "histogram",
    name,
    x: known(fitted, name),
    xbins: { start: 0, size },
    marker,
  });
  const traces = [histogram("purity", 0.05), { ...histogram("ploidy", 0.2), xaxis: "x2", yaxis: "y2" }, points];
  const axes = {
    xaxis: axis("purity", { range: [0, 1.05] }),
    yaxis: axis("samples"),
    xaxis2: axis("ploidy"),
    yaxis2: axis("samples"),
    xaxis3: axis("ploidy"),
    yaxis3: axis("purity", { range: [0, 1.05] }),
  };
  const grid = { rows: 1, columns: 3, pattern: "independent" };
  return Plotly.newPlot("distributions", traces, layout({ height: 300, margin: MARGIN, grid, ...axes }), CONFIG);
}

start(async (bulk) => {
  const samples = records(bulk.columns, bulk.samples);
  const done = samples.filter(({ status }) => status === "done");
  const { columns, rows } = facts.regression;
  addCards(samples, done);
  addTable(byId("samples"), bulk.columns, samples, { placeholder: "Search: a name, a flag, failed" });
  addTable(byId("regression"), columns, records(columns, rows));
  byId("regression").hidden = !rows.length;
  byId("genome").hidden = !bulk.events;
  if (bulk.events) await addEvents(bulk.events, done);
  await addDistributions(done);
});
