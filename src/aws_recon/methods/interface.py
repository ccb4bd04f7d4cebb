"""What a method is."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from dask.delayed import Delayed

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.tasks import Network
from aws_recon.methods.estimate import Estimate


class Method(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def draws(self) -> bool:
        """Whether it can draw realizations."""

    def inputs(self, network: Network, settings: FillSettings) -> dict[str, list[str]]:
        """The other stations on which each station's fill depends."""

    def plan(
        self,
        network: Network,
        stations: Sequence[str],
        columns: Sequence[str],
        settings: FillSettings,
    ) -> dict[str, Delayed]:
        """For each station, a task that gives an `Estimate` by column."""


def merged(*parts: Mapping[str, Estimate]) -> dict[str, Estimate]:
    return {column: estimate for part in parts for column, estimate in part.items()}


def all_inputs(
    methods: Sequence[Method], network: Network, settings: FillSettings
) -> dict[str, list[str]]:
    each = [method.inputs(network, settings) for method in methods]
    return {
        place.id: list(dict.fromkeys(other for inputs in each for other in inputs[place.id]))
        for place in network.places
    }
