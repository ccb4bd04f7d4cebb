// The stations on a grid of latitude and longitude, each as a ring of what its record is made of.

const KM_PER_DEGREE = 111.2;

function drawMap() {
  const width = byId("map").clientWidth;
  const height = clamp(width * 0.72, 280, 430);
  // Longitudes are counted from the first station, so that a network may span the date line.
  const origin = data.stations[0].longitude;
  const shown = [...data.beside, ...[...data.stations].reverse()]; // the first lies on top
  const easts = shown.map((one) => origin + ((one.longitude - origin + 540) % 360) - 180);
  const norths = shown.map((one) => one.latitude);
  const middle = (values) => (Math.min(...values) + Math.max(...values)) / 2;
  const extent = (values) => Math.max(Math.max(...values) - Math.min(...values), 0.02);
  const [east, north] = [middle(easts), middle(norths)];
  const squeeze = Math.max(Math.cos((north * Math.PI) / 180), 0.05);
  const scale = Math.min((width * 0.76) / extent(easts) / squeeze, (height - 110) / extent(norths));
  const x = (longitude) => width / 2 + (longitude - east) * scale * squeeze;
  const y = (latitude) => height / 2 - (latitude - north) * scale;

  const [across, up] = [width / 2 / scale / squeeze, height / 2 / scale];
  const degrees = (value, signs) => `${+Math.abs(value).toFixed(4)}°${signs[Math.sign(value) + 1]}`;
  const meridians = valueTicks(east - across * 0.85, east + across * 0.85, width / 120).map(
    (one) => [
      el("line", { class: "grid", x1: x(one), x2: x(one), y2: height }),
      el(
        "text",
        { x: x(one) + 4, y: height - 6 },
        degrees(((one + 540) % 360) - 180, ["W", "", "E"]),
      ),
    ],
  );
  const latitudes = valueTicks(north - up * 0.85, north + up * 0.85, height / 100);
  const parallels = latitudes
    .filter((one) => Math.abs(one) <= 90)
    .map((one) => [
      el("line", { class: "grid", y1: y(one), y2: y(one), x2: width }),
      el("text", { x: 6, y: y(one) - 4 }, degrees(one, ["S", "", "N"])),
    ]);
  const km = valueTicks(0, (width / scale) * KM_PER_DEGREE, 7)[1];
  const ruler = [
    el("path", { class: "ruler", d: `M${width - 14},22v5h${(-km / KM_PER_DEGREE) * scale}v-5` }),
    el("text", { x: width - 18, y: 21, "text-anchor": "end" }, `${km} km`),
  ];
  const radius = shown.length > 30 || width < 450 ? 5 : 8;
  // A station with a step of its own has a wide, thin ring, which still shows around a twin.
  const marks = shown.map((station, i) => ({
    ...{ station, x: x(easts[i]), y: y(station.latitude) },
    ...(station.page ? { r: radius * 1.4 + 4, thick: 3 } : { r: radius, thick: radius * 0.8 }),
  }));
  const layers = [meridians, parallels, ruler, marks.map(ring), mapLabels(marks, width)];
  show(
    "map",
    el("svg", { width, height, role: "img", "aria-label": _("Map of stations") }, layers),
  );
}

const reachOf = ({ r, thick }) => r + thick / 2 + 1;

function ring(mark) {
  const { station, x, y, r, thick } = mark;
  const parts = Object.entries(station.shares);
  let turned = 0;
  const arcs = parts.map(([kind, share]) => {
    const dashes = { "stroke-dasharray": `${share} 1`, "stroke-dashoffset": -turned };
    turned += share;
    return el("circle", {
      r,
      pathLength: 1,
      stroke: colour(kind),
      "stroke-width": thick,
      ...dashes,
    });
  });
  const lines = () => parts.map(([kind, share]) => key(kind, `${percent(share)} ${_(kind)}`));
  const behaviour = {
    onclick: () => (station.page ? location.assign(station.page) : visit(station)),
    onpointermove: (event) => tip(event, el("b", {}, stationLabel(station)), ...lines()),
    onpointerleave: tip,
  };
  const backing = el("circle", { r: reachOf(mark), fill: "white", stroke: colour("line") });
  const placed = { class: "ring", transform: `translate(${x} ${y}) rotate(-90)` };
  return el("g", { ...placed, ...behaviour }, backing, arcs);
}

/** Each label takes the first free side of its station, or is left out. */
function mapLabels(marks, right) {
  const pen = document.createElement("canvas").getContext("2d");
  pen.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
  const taken = marks.map(({ x, y, ...size }) => {
    const reach = reachOf(size);
    return [x - reach, y - reach, x + reach, y + reach];
  });
  const gap = Math.max(...marks.map(reachOf)) + 2;
  const free = (box) =>
    box[0] > 0 &&
    box[2] < right &&
    taken.every(
      (other) => box[2] < other[0] || box[0] > other[2] || box[3] < other[1] || box[1] > other[3],
    );
  return [...marks].reverse().map(({ station: { id }, x, y }) => {
    const width = pen.measureText(id).width;
    const corners = [
      [gap, -6],
      [-gap - width, -6],
      [-width / 2, -gap - 12],
      [-width / 2, gap],
    ];
    const box = corners.map(([dx, dy]) => [x + dx, y + dy, x + dx + width, y + dy + 12]).find(free);
    if (!box) return null;
    taken.push(box);
    const place = { x: box[0] + width / 2, y: box[3] - 2, "text-anchor": "middle" };
    return el("text", { class: "name", ...place }, id);
  });
}
