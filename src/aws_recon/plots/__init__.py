"""The report's views for notebooks and papers.

Each function draws on `ax`, or on a new figure, and returns the axes. To save one:
`ax.figure.savefig("figure.pdf")`.
"""

from aws_recon.plots.hidden import hidden_boxes, hidden_series
from aws_recon.plots.network import availability, station_map
from aws_recon.plots.scores import errors, reliance
from aws_recon.plots.station import cycle, series

__all__ = [
    "availability",
    "cycle",
    "errors",
    "hidden_boxes",
    "hidden_series",
    "reliance",
    "series",
    "station_map",
]
