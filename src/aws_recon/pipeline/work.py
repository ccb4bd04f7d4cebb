"""What the stages of one run share: making the parts that are missing, and noting failures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from dask.delayed import Delayed

from aws_recon.catalog.model import Catalog
from aws_recon.core.tasks import opaque, task
from aws_recon.errors import InputError
from aws_recon.pipeline.cluster import outcomes
from aws_recon.pipeline.folder import Folder
from aws_recon.pipeline.parts import Part, Slot, drop_others, saved_parts
from aws_recon.pipeline.progress import showing
from aws_recon.pipeline.text import without_credentials

Parts = dict[str, Part]  # by station, or by file
Errors = dict[str, Exception]


def stations_own(error: Exception) -> bool:
    """Storage that is full or away would fail every other station as well."""
    return not isinstance(error, OSError)


def describe(error: Exception) -> str:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return without_credentials(f"{kind}{error}")


@dataclass
class Work:
    catalog: Catalog
    folder: Folder
    failures: Errors = field(default_factory=dict)  # by station
    _used: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def make(
        self,
        stage: str,
        label: str,
        keys: Mapping[str, str],
        tasks_for: Callable[[list[str]], Mapping[str, Delayed]],
        save: Callable[..., None],
        batches: Callable[[list[str]], Iterable[list[str]]] = lambda names: [names],
        bearable: Callable[[Exception], bool] = stations_own,
    ) -> tuple[Parts, Errors]:
        """The part for each key, or why it could not be made.

        For those not in the cache, `save(slot, result)` runs beside each task of `tasks_for`.
        """
        slots = {name: Slot(self.folder, stage, key) for name, key in keys.items()}
        self._used[stage] |= set(keys.values())
        parts = saved_parts(slots)
        missing = [name for name in slots if name not in parts]
        errors: Errors = {}
        with showing(label, len(missing)) as advance:
            for batch in batches(missing) if missing else []:
                tasks = {
                    name: task(save, opaque(slots[name]), result)
                    for name, result in tasks_for(batch).items()
                }
                ended = outcomes(tasks, advance, bearable)
                errors |= {name: end for name, end in ended.items() if isinstance(end, Exception)}
        parts |= saved_parts({name: slots[name] for name in missing if name not in errors})
        if len(parts) + len(errors) < len(slots):
            raise OSError(f"What the workers wrote to {self.folder} cannot be seen from here.")
        return {name: parts[name] for name in slots if name in parts}, errors

    def give_up(self, errors: Errors, survivors: int) -> None:
        """Go on without these stations, unless none is left."""
        self.failures |= errors
        if self.failures and not survivors:
            raise next(iter(self.failures.values()))

    def drop_unused_parts(self) -> None:
        for stage, keys in self._used.items():
            drop_others(self.folder, stage, keys)
