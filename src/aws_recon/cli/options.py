"""Options that several commands share."""

from typing import Annotated

import typer

Workers = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Cores to use on this computer.", show_default="all"),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the dask.distributed cluster at this address."),
]
