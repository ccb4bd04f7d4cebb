"""What a fit has estimated, as plain arrays by name, so that new data can be filled without it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Learned:
    """A parameter is estimated when it is first asked for, and remembered.

    So one piece of code serves twice. Given an empty `Learned` and a whole record, it fits. Given
    the arrays of that fit and a short part of the record, it only predicts.
    """

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    folder: str = ""

    def __truediv__(self, name: object) -> "Learned":
        """The part that belongs to one step, station or channel."""
        return Learned(self.arrays, f"{self.folder}{name}/")

    def __call__(self, name: str, estimate: Callable[..., Any], *args: Any) -> np.ndarray:
        """The parameter of that name: `estimate(*args)`, unless it is known."""
        if self.folder + name not in self.arrays:
            self.arrays[self.folder + name] = np.asarray(estimate(*args))
        return self[name]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[self.folder + name]

    def several(
        self, names: str, estimate: Callable[..., Iterable[Any]], *args: Any
    ) -> list[np.ndarray]:
        """Parameters that are estimated together. Their `names` are separated by commas."""
        each = names.split(", ")
        if self.folder + each[0] not in self.arrays:
            self.adopt(dict(zip(each, map(np.asarray, estimate(*args)), strict=True)))
        return [self[name] for name in each]

    def keep(self, name: str, value: Any) -> np.ndarray:
        """For a value that costs nothing: the first one that was given under that name."""
        return self(name, lambda: value)

    def adopt(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays.update({self.folder + name: array for name, array in arrays.items()})
