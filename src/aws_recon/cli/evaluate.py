"""aws-recon evaluate"""

from typing import Annotated

import typer

from aws_recon.cli.options import Scheduler, Workers


def command(
    catalog: Annotated[str, typer.Argument(metavar="CATALOG", help="The catalog's YAML file.")],
    out: Annotated[str, typer.Option(metavar="DIR", help="The folder of the run.")],
    methods: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,...",
            help="The methods to score.",
            show_default="the catalog's, and three baselines",
        ),
    ] = None,
    hide: Annotated[
        str | None,
        typer.Option(
            metavar="DESIGN",
            help="What to hide: gaps, outages, years, chronological or random.",
            show_default="gaps",
        ),
    ] = None,
    stations: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Score these stations only.")
    ] = None,
    variables: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Score these variables only.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Hide observations, and score methods on them. Scores and diagnostics go to DIR/evaluation."""
    from aws_recon.catalog.fill import EvaluateSettings
    from aws_recon.catalog.load import load_catalog, validated
    from aws_recon.evaluation.files import evaluation_files
    from aws_recon.evaluation.text import readable
    from aws_recon.pipeline.cluster import cluster, compute
    from aws_recon.pipeline.progress import say
    from aws_recon.pipeline.run import opened

    given = {"methods": methods, "hide": hide, "stations": stations, "variables": variables}
    chosen = dict(load_catalog(catalog).evaluate) | {
        k: v for k, v in given.items() if v is not None
    }
    settings = validated(EvaluateSettings, chosen, "The command line")
    with cluster(workers, scheduler), opened(catalog, out) as run:
        scores, files = evaluation_files(run.checked(), run.catalog.fill, settings, compute)
        for name, data in files.items():
            run.write(f"evaluation/{name}", data)
        print(readable(scores) or "The record is too short to hide anything.", flush=True)
        outcome = run.finish()
    say(f"Scores by station and diagnostics are in {outcome.folder}/evaluation.")
    outcome.raise_failures()
