// One station and variable at a time: its series to zoom into, and how its fill was made.

const SHORTEST_VIEW = data.daily ? 14 : 12; // steps
const ZOOMS = { Day: 1, Week: 7, Month: 31, Year: 365, All: Infinity }; // days
const looking = { station: data.stations[0], column: "", from: 0, to: data.steps };
const accuracy = records("accuracy");
const reliance = records("reliance");

/** Go to a station, and optionally to a variable and a span of its steps. */
function visit(station, column, start, stop) {
  [looking.from, looking.to] = start === undefined ? [0, data.steps] : around(start, stop);
  select(station, column || looking.column);
  byId("station").scrollIntoView();
}

async function select(station, wanted) {
  const columns = Object.keys(station.columns);
  const column = columns.includes(wanted) ? wanted : columns[0];
  Object.assign(looking, { station, column, series: null });
  byId("station-id").value = station.index;
  byId("station-body").hidden = !column;
  show("station-facts", station.facts + (column ? "" : ". This station has no values."));
  if (!column) return;
  const tab = (one) =>
    el(
      "button",
      { "aria-pressed": one === column, onclick: () => select(station, one) },
      columnLabel(one),
    );
  const leads = (one) => data.columns[one].leading;
  const extremes = el("select", { "aria-label": "Minima and maxima" });
  const options = [
    ["", "Minima and maxima"],
    ...columnOptions(columns.filter((one) => !leads(one))),
  ];
  choose(extremes, options, () => select(station, extremes.value));
  extremes.value = leads(column) ? "" : column;
  show("station-columns", columns.filter(leads).map(tab), options.length > 1 && extremes);
  drawPanels();
  const series = await seriesOf(station, column);
  if (looking.station !== station || looking.column !== column) return;
  looking.series = series;
  zoom(looking.from, looking.to);
}

function zoom(from, to) {
  const length = Math.min(Math.max(Math.round(to - from), SHORTEST_VIEW), data.steps);
  looking.from = clamp(Math.round((from + to - length) / 2), 0, data.steps - length);
  looking.to = looking.from + length;
  if (!looking.series) return;
  const view = (looking.view = finest(looking.series, looking.from, looking.to));
  looking.stepAt = drawSeries(byId("series"), view, looking.from, looking.to);
  show("series-title", `${looking.station.id} · ${view.label} (${view.units})`);
  show("series-span", spanText(looking.from, looking.to));
  show("series-resolution", resolutionText(view));
  drawOverview();
}

/** The whole record as a strip, with the part on view framed. */
function drawOverview() {
  const { pen, width, height } = surface(byId("overview"));
  const { station, column, from, to } = looking;
  const x = (step) => Math.round((step / data.steps) * width);
  drawStrip(pen, station, column, data.stacks.after, [0, 3, width, height - 6]);
  pen.fillStyle = "rgb(255 255 255 / 55%)";
  pen.fillRect(0, 0, x(from), height);
  pen.fillRect(x(to), 0, width, height);
  pen.strokeStyle = colour("ink");
  pen.strokeRect(x(from) + 0.5, 0.5, Math.max(x(to) - x(from) - 1, 2), height - 1);
}

function drawPanels() {
  const { station, column } = looking;
  if (!column) return;
  const { units, aggregation } = data.columns[column];
  const width = byId("panel-errors").clientWidth;

  const scored = (id) => accuracy.filter((row) => row.variable === column && row.station === id);
  const own = scored(station.id);
  const rows = own.length ? own : scored(null);
  const measure = `${aggregation === "vector" ? "Mean angle" : "RMSE"} in ${units}, by length of gap`;
  const whose = own.length
    ? "at this station"
    : "over the network: this station was not in the sample";
  const errors = () => [errorChart(width, rows), note(`${measure}, on values hidden ${whose}.`)];
  show("panel-errors", rows.length ? errors() : note("Not measured for this variable."));

  const lines = Object.entries(station.columns[column].cycles)
    .filter(([, [, means]]) => means.some((mean) => mean !== null))
    .map(([kind, [lows, values, highs]]) => ({ label: kind, kind, lows, values, highs }));
  const labels = data.daily ? MONTHS : Array.from({ length: 24 }, (_, hour) => `${hour} h`);
  const options = { every: data.daily ? 2 : 3, joined: aggregation !== "vector" };
  const offset = `UTC${station.offset < 0 ? "−" : "+"}${Math.abs(station.offset)}`;
  const caption = data.daily
    ? "by month."
    : `by hour from midnight (${offset}). Observations are weighted to the seasons of the gaps.`;
  const banded = options.joined && aggregation !== "sum";
  const spread = `Mean${banded ? " and 10–90% range (dashed for fills)" : ""} in ${units}`;
  show("panel-cycle", lineChart(width, labels, lines, options), note(`${spread}, ${caption}`));

  const relied = reliance.filter((row) => row.station === station.id && row.variable === column);
  relied.sort((one, other) => other.share - one.share);
  const top = relied
    .slice(0, 10)
    .map((row) => [spoken(row.evidence), row.share, percent(row.share), "filled"]);
  const empty = "There was nothing to fill, or the method does not say.";
  show("panel-reliance", top.length ? bars(top) : note(empty));
}

/** To the next run of a layer's values after the middle of the view, or back to its first. */
function seek(layer) {
  const { block, layers } = looking.series.whole;
  const values = layers[layer];
  const found = runsOf({ first: 0, stop: values.length }, values);
  const spans = found.map((steps) => around(steps[0] * block, (steps.at(-1) + 1) * block));
  const next = spans.find(([from, to]) => from + to > looking.from + looking.to + 2) ?? spans[0];
  if (next) zoom(...next);
}

function watchPointer() {
  const [canvas, band, overview] = ["series", "series-band", "overview"].map(byId);
  let anchor = null;
  canvas.onpointerdown = (event) => {
    anchor = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!looking.series) return;
    const [one, other] = [anchor ?? event.offsetX, event.offsetX];
    band.style.cssText = `left:${Math.min(one, other)}px;width:${Math.abs(one - other)}px`;
    band.hidden = event.offsetX < MARGIN.left;
    tip(event, ...(band.hidden ? [] : pointText(looking.view, looking.stepAt(event.offsetX))));
  };
  canvas.onpointerleave = canvas.onpointercancel = (event) => {
    [anchor, band.hidden] = [null, true];
    tip(event);
  };
  canvas.onpointerup = (event) => {
    const ends = [anchor ?? event.offsetX, event.offsetX].sort((one, other) => one - other);
    if (ends[1] - ends[0] > 4) zoom(...ends.map(looking.stepAt));
    canvas.onpointerleave(event);
  };
  canvas.ondblclick = () => zoom(0, data.steps);
  overview.onpointerdown = overview.onpointermove = (event) => {
    if (!event.buttons) return;
    const middle = (event.offsetX / overview.clientWidth) * data.steps;
    const length = looking.to - looking.from;
    const half = (length < data.steps ? length : data.steps / 12) / 2;
    zoom(middle - half, middle + half);
  };
}

function startStation() {
  const chooser = byId("station-id");
  choose(chooser, stationOptions(), () => select(data.stations[chooser.value], looking.column));
  const button = (label, onclick, name) => el("button", { onclick, "aria-label": name }, label);
  const move = (sign) => () => {
    const shift = (sign * (looking.to - looking.from)) / 2;
    zoom(looking.from + shift, looking.to + shift);
  };
  const spans = Object.entries(ZOOMS).filter(([, days]) => days * PER_DAY >= SHORTEST_VIEW);
  const zooms = spans.map(([label, days]) =>
    button(label, () => {
      const [middle, half] = [
        (looking.from + looking.to) / 2,
        Math.min(days * PER_DAY, data.steps) / 2,
      ];
      zoom(middle - half, middle + half);
    }),
  );
  show(
    "series-controls",
    el(
      "span",
      { class: "group" },
      button("‹", move(-1), "Earlier"),
      zooms,
      button("›", move(1), "Later"),
    ),
    button("Next gap", () => seek("filled")),
    button("Next rejection", () => seek("rejected")),
  );
  watchPointer();
  atEveryWidth(byId("station"), () => select(looking.station, looking.column));
}
