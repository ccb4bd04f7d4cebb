"""The names of the stages, kept apart so that the command line's help need import nothing else."""

from typing import Literal, get_args

Stage = Literal["ingest", "extract", "qc", "fill", "export", "report"]
STAGES: tuple[Stage, ...] = get_args(Stage)
