"""Tests on the logger's own samples, so that one bad sample does not spoil its hour."""

import numpy as np

from aws_recon.catalog.qc import QcSettings
from aws_recon.core.station import Arrays, Place
from aws_recon.qc.base import Samples, Stage
from aws_recon.qc.selection import Selection


def screen(times: np.ndarray, values: Arrays, place: Place, settings: QcSettings) -> Arrays:
    """For each column, the bits of the tests that each sample fails. Any bit rejects it."""
    failed = {}
    for column, series in values.items():
        bits = failed[column] = np.zeros(len(times), np.uint32)
        selection = Selection.of(settings, place.id, column)
        for test in selection.tests(*Stage):
            if selection.action(type(test)) != "reject":
                continue
            found = test.find_in_samples(Samples(place, times, column, series))
            if found is not None:
                bits[found] |= np.uint32(test.check)
                series = np.where(found, np.nan, series)
    return failed
