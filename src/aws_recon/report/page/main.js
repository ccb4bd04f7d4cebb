// The first screen is already in the page. This draws the rest.

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-station]");
  if (!link) return;
  const { station, column, start, stop } = link.dataset;
  visit(data.stations[station], column, ...(start ? [+start, +stop] : []));
});

atEveryWidth(byId("map"), drawMap);
startAvailability();
startEpisodes();
startStation();
startEvaluation();
document.body.dataset.ready = "true";
