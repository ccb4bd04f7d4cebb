"""`aws-recon demo`."""

from pathlib import Path
from typing import Annotated

import typer

from aws_recon.cli import run
from aws_recon.cli.options import Workers


def command(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Folder for the files and the results.")
    ] = Path("aws-recon-demo"),
    workers: Workers = None,
) -> None:
    """Simulate a small West African network, then run it like any other."""
    from aws_recon.demo.files import write_network
    from aws_recon.demo.simulate import Simulation
    from aws_recon.pipeline.progress import say

    network = Simulation(stations=5, days=365, seed=1)  # whose outages hide none of its faults
    say(f"Simulating a year of logger files from {network.stations} stations in {out}.")
    run.command(str(write_network(network, out)), str(out), workers=workers)
