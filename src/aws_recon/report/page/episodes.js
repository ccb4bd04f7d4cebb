// What quality control found: a picture for each episode, drawn a page at a time.

const EPISODES_PER_PAGE = 6;
const episodes = data.stations
  .flatMap((station) => {
    // A wrong clock marks every variable alike, and should not fill the first page.
    const seen = new Set();
    return station.episodes.map((episode) => {
      const repeats = seen.has(episode.test);
      seen.add(episode.test);
      return { ...episode, station, repeats };
    });
  })
  .sort((a, b) => a.routine - b.routine || a.repeats - b.repeats || b.steps - a.steps);

function episodeCard(episode) {
  const { station, column, start, stop } = episode;
  const picture = el("canvas", { role: "img", "aria-label": "The values around this episode" });
  const resolution = el("p", { class: "note" });
  const open = el("a", { href: "#station", onclick: () => visit(station, column, start, stop) });
  open.append(`${station.id} · ${columnLabel(column)} (${data.columns[column].units})`);
  const card = el(
    "article",
    { class: "card episode" },
    el(
      "header",
      {},
      el("h3", {}, open),
      key(episode.verdict, `${number(episode.steps)} ${episode.verdict}`),
    ),
    el("p", { class: "note" }, spanText(start, stop)),
    picture,
    el("p", {}, el("b", {}, `${spoken(episode.test)}: `), episode.reason),
    el("p", { class: "note" }, episode.detail),
    resolution,
  );
  seriesOf(station, column).then((series) =>
    atEveryWidth(picture, () => {
      const [from, to] = around(start, stop);
      const view = finest(series, from, to);
      resolution.textContent = resolutionText(view);
      drawSeries(picture, view, from, to, [start, stop]);
    }),
  );
  return card;
}

/** The steps to show so that a span is seen in its setting. */
function around(start, stop) {
  const margin =
    stop - start > data.longest_detailed ? Math.round((stop - start) / 5) : data.margin;
  return [Math.max(start - margin, 0), Math.min(stop + margin, data.steps)];
}

function startEpisodes() {
  if (!episodes.length) return;
  const filters = {
    station: [
      (one) => one.station.index,
      (index) => stationLabel(data.stations[index]),
      "stations",
    ],
    column: [(one) => one.column, columnLabel, "variables"],
    test: [(one) => one.test, spoken, "tests"],
    verdict: [(one) => one.verdict, spoken, "verdicts"],
  };
  let matching = [];
  const more = () => {
    const list = byId("episode-list");
    const shown = list.children.length;
    list.append(...matching.slice(shown, shown + EPISODES_PER_PAGE).map(episodeCard));
    byId("episode-more").hidden = list.children.length >= matching.length;
    byId("episode-count").textContent = `${list.children.length} of ${number(matching.length)}`;
  };
  const filter = () => {
    matching = episodes;
    for (const [name, [of]] of Object.entries(filters)) {
      const wanted = byId(`episode-${name}`).value;
      if (wanted) matching = matching.filter((one) => String(of(one)) === wanted);
    }
    show("episode-list");
    more();
  };
  for (const [name, [of, label, plural]] of Object.entries(filters)) {
    const counts = new Map();
    for (const one of episodes) counts.set(of(one), (counts.get(of(one)) ?? 0) + 1);
    const options = [...counts].map(([value, count]) => [
      value,
      `${label(value)} (${number(count)})`,
    ]);
    options.sort((one, other) => one[1].localeCompare(other[1], "en", { numeric: true }));
    choose(byId(`episode-${name}`), [["", `All ${plural}`], ...options], filter);
  }
  byId("episode-more").onclick = more;
  filter();
}
