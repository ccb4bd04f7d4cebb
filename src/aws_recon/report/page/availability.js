// Every station's record over time, as read and as reconstructed.

/** For each kind of a stack, its share of one cell's steps. Empty outside the record. */
function cellShares(station, column, stack, cell) {
  const columns = column
    ? [station.columns[column]].filter(Boolean)
    : Object.values(station.columns);
  const counts = Object.entries(stack).map(([kind, states]) => [
    kind,
    sum(columns.flatMap((one) => states.map((state) => one.availability[state][cell]))),
  ]);
  const total = sum(counts.map(([, count]) => count));
  return total ? counts.map(([kind, count]) => [kind, count / total]) : [];
}

function drawStrip(pen, station, column, stack, [left, top, width, height]) {
  const x = (step) => Math.round(left + (Math.min(step, data.steps) / data.steps) * width);
  const colours = Object.fromEntries(Object.keys(stack).map((kind) => [kind, colour(kind)]));
  for (let cell = 0; cell * station.block < data.steps; cell++) {
    const [start, end] = [x(cell * station.block), x((cell + 1) * station.block)];
    let bottom = top + height;
    for (const [kind, share] of cellShares(station, column, stack, cell)) {
      bottom -= share * height;
      pen.fillStyle = colours[kind];
      pen.fillRect(start, bottom, end - start, share * height);
    }
  }
}

function drawAvailability(canvas, stack, column) {
  const row = clamp(Math.floor(330 / data.stations.length), 12, 34);
  canvas.style.height = `${row * data.stations.length + 22}px`;
  const { pen, width } = surface(canvas);
  const names = data.stations.map((one) =>
    one.id.length > 14 ? `${one.id.slice(0, 13)}…` : one.id,
  );
  const left = Math.ceil(Math.max(...names.map((name) => pen.measureText(name).width))) + 10;
  const height = row - (row > 16 ? 5 : 2);
  for (const station of data.stations) {
    const top = station.index * row;
    pen.fillStyle = colour("ink");
    pen.textBaseline = "middle";
    pen.fillText(names[station.index], 0, top + height / 2 + 1);
    drawStrip(pen, station, column, stack, [left, top, width - left, height]);
  }
  drawTimeAxis(pen, 0, data.steps, left, width, row * data.stations.length);

  const pointedAt = (event) => {
    const station = data.stations[Math.floor(event.offsetY / row)];
    const step = ((event.offsetX - left) / (width - left)) * data.steps;
    if (!station || step < 0 || step >= data.steps) return {};
    const cell = Math.floor(step / station.block);
    const start = cell * station.block;
    return { station, cell, start, stop: Math.min(start + station.block, data.steps) };
  };
  canvas.onpointerleave = tip;
  canvas.onpointermove = (event) => {
    const { station, cell, start, stop } = pointedAt(event);
    if (!station) return tip(event);
    const shares = cellShares(station, column, stack, cell);
    const lines = shares.map(([kind, share]) => key(kind, `${percent(share)} ${kind}`));
    tip(event, el("b", {}, stationLabel(station)), spanText(start, stop), ...lines);
  };
  canvas.onclick = (event) => {
    const { station, start, stop } = pointedAt(event);
    if (station) visit(station, column, start, stop);
  };
}

function startAvailability() {
  const select = byId("availability-column");
  const draw = () => {
    for (const [id, stack] of Object.entries(data.stacks))
      drawAvailability(byId(id), stack, select.value);
  };
  choose(select, [["", "All variables"], ...columnOptions(Object.keys(data.columns))], draw);
  atEveryWidth(byId("before"), draw);
}
