"""aws-recon release"""

from typing import Annotated

import typer

from aws_recon.cli.options import Results, Workers


def command(
    results: Results,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its version, such as 2025-10.")],
    workers: Workers = None,
) -> None:
    """Keep today's results for good, in DIR/releases/NAME. Later runs only add to them."""
    from aws_recon.pipeline.cluster import cluster
    from aws_recon.pipeline.exporting import finished_results
    from aws_recon.pipeline.releases import make_release
    from aws_recon.storage.text import printable

    with cluster(workers), finished_results(results) as run:
        place = make_release(run, name)
    print(printable(f"Released as {place}. Its README.md has a citation and the methods."))
