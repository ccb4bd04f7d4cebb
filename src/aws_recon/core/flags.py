"""Where a value came from and what QC made of it. Stores keep these numbers: only append."""

from collections.abc import Iterable
from enum import IntEnum, IntFlag, auto

import numpy as np

QC_BITS = np.int64  # the type of X_qc. Signed, as R and older NetCDF tools know no other.


class Source(IntEnum):
    MISSING = 0
    OBSERVED = 1
    CALM = 2  # no direction, because there was no wind
    NIGHT = 3  # radiation is zero, because the sun was down
    MISSING_NO_NEIGHBOUR = 4  # the method needs a neighbour, and none had a value
    MISSING_NO_PREDICTOR = 5  # the method needs predictors, and there were none
    FUSION = 6
    CATBOOST = 7
    LIGHTGBM = 8
    XGBOOST = 9
    RANDOM_FOREST = 10
    SVM = 11
    ADABOOST = 12
    STACKING = 13
    NEIGHBOUR_REGRESSION = 14
    NEIGHBOUR_FOREST = 15
    MTGP = 16
    GP = 17
    MICE = 18
    KNN = 19
    LOCF = 20
    MEAN = 21
    LINEAR = 22
    REANALYSIS = 23
    REANALYSIS_DEBIASED = 24
    AT_LIMIT = 25  # the sensor read just off a limit, such as 101% humidity: the limit itself
    CORRECTED = 26  # an observation, with one of the user's corrections
    REDISTRIBUTED = 27  # its total was measured, but its timing is estimated


MEASURED = (Source.OBSERVED, Source.CORRECTED)


class Verdict(IntEnum):
    UNCHECKED = 0  # or no observation
    GOOD = 1
    SUSPECT = 2  # but kept
    REJECTED = 3


class Check(IntFlag):
    """One bit for each QC test, 63 at most."""

    RANGE = auto()
    ORDER = auto()  # minimum <= mean <= maximum
    EXCLUDED = auto()  # by the catalog
    REBUILT = auto()  # from the samples that passed
    KEPT = auto()  # by the catalog, whatever the tests say
    OVERSHOOT = auto()
    TRACE = auto()
    UNIT = auto()
    SEA_LEVEL = auto()
    CLOCK = auto()
    STUCK = auto()
    DIM = auto()
    SPIKE = auto()
    OFFSET = auto()
    GAIN = auto()
    DEAD_GAUGE = auto()
    CONTRADICTION = auto()
    STEP = auto()
    PERSISTENCE = auto()
    IQR = auto()
    BIWEIGHT = auto()
    LOF = auto()
    CONSENSUS = auto()
    STALLED = auto()
    EXCESS_RAIN = auto()
    CORRECTED = auto()  # by the catalog
    SWAPPED = auto()
    CODE = auto()
    NO_ZEROS = auto()
    VANE = auto()
    COPIED = auto()
    CATCH = auto()
    ACCUMULATED = auto()
    WRONG_DAY = auto()
    CAPPED = auto()


AT_LIMIT = Check.OVERSHOOT | Check.TRACE  # rejections that say what the true value was
MISTIMED = Check.CLOCK | Check.ACCUMULATED | Check.WRONG_DAY  # those that keep a total of rain


def is_among(flags: np.ndarray, kinds: Iterable[int]) -> np.ndarray:
    """`np.isin` for a few flag numbers, in a tenth of its time."""
    return np.any([flags == int(kind) for kind in kinds], axis=0)
