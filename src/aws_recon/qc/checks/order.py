"""Minimum <= mean <= maximum."""

from collections.abc import Iterator

import numpy as np

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.station import Arrays
from aws_recon.qc.base import Case, Finding, Stage, Test

ROUNDING = 1e-9  # the mean of equal samples can come out a hair beyond them


class Order(Test):
    """The mean has the whole step behind it, so an extreme on its wrong side is the one to go.

    A mean is rejected only if it lies far outside two extremes that agree with each other.
    """

    check = Check.ORDER
    stage = Stage.VARIABLES
    reason = "minimum, mean and maximum are out of order"
    blames_sensor = False

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.continuous

    def find(self, case: Case) -> Iterator[Finding]:
        yield Finding(_out_of_order(case.passed, case.variable, case.column))


def _out_of_order(values: Arrays, variable: Variable, column: str) -> np.ndarray:
    columns = variable.columns
    absent = np.full(len(values[column]), np.nan)
    mean, least, most = (values.get(name, absent) for name in columns)
    crossed = least > most + ROUNDING
    if not (crossed | (least > mean + ROUNDING) | (most < mean - ROUNDING)).any():
        return crossed
    widths = (most - least)[most > least]
    usual = np.quantile(widths, 0.9) if len(widths) else 0
    stray = ~crossed & (np.maximum(least - mean, mean - most) > usual + ROUNDING)
    alone = crossed & np.isnan(mean)
    high_least = (least > mean + ROUNDING) & ~stray | alone
    low_most = (most < mean - ROUNDING) & ~stray | alone
    return (stray, high_least, low_most)[columns.index(column)]
