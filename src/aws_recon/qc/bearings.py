"""A vane's daily angle from its reference series, and the days on which it is mirrored."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aws_recon.core.physics import turn, wind_direction
from aws_recon.core.series import moving_mean
from aws_recon.core.variables import CALM, EASTWARD_WIND, NORTHWARD_WIND, WIND_SPEED
from aws_recon.qc.base import Case
from aws_recon.qc.baseline import FEWEST_DAYS, Reference
from aws_recon.qc.buddy import Buddy
from aws_recon.qc.homogeneity import Spell
from aws_recon.qc.robust import by_day
from aws_recon.qc.scan import stretches

COMPASS = np.arange(0, 360, 10)
_KERNEL = np.exp(4 * np.cos(np.deg2rad(np.arange(360)[:, None] - COMPASS)))
CHANNELLED = 45.0  # degrees by which the terrain usually keeps a sound vane from a reference
KNOWS_THE_WIND = 60.0  # degrees of daily error, beyond which a reference is no witness
REGIME_DAYS = 7  # the wind keeps its direction, so this many days count as one
MIRROR_EVIDENCE = 3.5  # summed gain in the daily mean cosine: about two weeks
FOREIGN = -1.0  # log odds below which a wind is foreign to the site, once it is mirrored
MIRROR_GAIN = 0.15  # in the mean cosine of the errors, over that of the best turn
MIRROR_FIT = 0.4  # that mean cosine itself; with less, the reference does not know this wind


def daily_angles(case: Case) -> list[Reference]:
    """Daily angles in degrees, none of which jumps by a full circle within a turned spell."""
    own = case.references.own
    vane, cuts = _measured(own, case), own.cut_days(case.timeline)
    modelled = _angles(vane * _modelled(case).conj())
    found = [Reference("the predictors", modelled, bias=CHANNELLED, cuts=cuts)]
    for buddy in case.references.buddies(case.column):
        angles = _angles(vane * _measured(buddy, case).conj())
        both = cuts + buddy.cut_days(case.timeline)
        found.append(Reference(buddy.place.id, angles, True, True, CHANNELLED, both))
    found = [one for one in found if _scatter(one.difference) <= KNOWS_THE_WIND]
    if _scatter(angles := _angles(vane)) <= KNOWS_THE_WIND:
        # A steady wind hides how far it can stray, so it yields to references that run throughout.
        days = 0.75 * np.isfinite(angles).sum()
        yields = any(np.isfinite(one.difference).sum() >= days for one in found)
        climate = Reference("its own climate", angles, seasonal=False, cuts=cuts, independent=False)
        found.append(replace(climate, smoothed=yields))
    if not found:
        return []
    # A turned vane cancels between two references, so all agree on which days were the sound ones.
    scatters = np.array([_scatter(one.difference) for one in found])
    best = found[int(np.argmin(scatters))].difference
    apart = np.array([COMPASS[np.argmax(_density(one.difference - best))] for one in found])
    nearness = np.cos(np.deg2rad(COMPASS + apart[:, None]))[[one.independent for one in found]]
    likely = _density(best) * (1 + 0.5 * nearness.sum(0) / max(len(nearness), 1))
    usuals = turn(COMPASS[np.argmax(likely)] + apart, 0)
    errors = np.array([one.difference - usual for one, usual in zip(found, usuals, strict=True)])
    # Each day takes the angle nearest to that of its week, which is cut where it is rarest.
    pooled = scatters**-2.0 @ np.nan_to_num(np.exp(1j * np.deg2rad(errors)))
    east, north = moving_mean(np.where(pooled, [pooled.imag, pooled.real], np.nan), 7)
    weekly = np.rad2deg(np.arctan2(east, north))
    rarest = COMPASS[np.argmin(_density(weekly))]
    weekly = (weekly - rarest) % 360 + rarest - 360
    return [
        replace(one, difference=usual + weekly + turn(error, weekly))
        for one, usual, error in zip(found, usuals, errors, strict=True)
    ]


def mirrored_spells(case: Case) -> Iterator[tuple[slice, bool]]:
    """Days on which this vane or its neighbour's counts anticlockwise, and whether it is this one.

    In a steady wind that passes for a turn.
    """
    vane = _measured(case.references.own, case)
    buddies = case.references.buddies(case.column)[:2]
    others = np.array([_modelled(case), *(_measured(buddy, case) for buddy in buddies)]).conj()
    read, mirrored = (vane * others).mean(2), (vane.conj() * others).mean(2)
    for _, days in stretches((mirrored.real - read.real).mean(0), MIRROR_EVIDENCE):
        as_read, undone = (np.abs(one[:, days].mean(1)) for one in (read, mirrored))
        if undone.max() - as_read.max() < MIRROR_GAIN:  # so also where another neighbour agrees
            continue
        if undone.max() < MIRROR_FIT:
            continue
        closest = int(np.argmax(undone))  # the first is the predictor
        outvoted = closest == 0 or np.count_nonzero((undone - as_read)[1:] > MIRROR_GAIN) > 1
        theirs = _fits_mirrored(others[closest].conj(), days)
        worse = _fits_mirrored(vane, days) > max(theirs, FOREIGN)
        yield days, bool(outvoted or worse)


def _fits_mirrored(vectors: np.ndarray, days: slice) -> float:
    """How much better those days fit the wind rose of the others when mirrored, in log odds."""
    parts = vectors[days], np.delete(vectors, days, 0)
    during, besides = (np.angle(part[part != 0], deg=True) for part in parts)
    rose = np.log(_density(besides) + 1)
    back, kept = (np.interp(way * during, COMPASS, rose, period=360) for way in (-1, 1))
    return float(np.mean(back - kept))


def alibi(case: Case, neighbour: str, spell: Spell) -> float:
    """Log odds that a neighbour's vane kept to its climate, rather than turned the other way."""
    buddy = next(one for one in case.references.buddies(case.column) if one.place.id == neighbour)
    angles = _angles(_measured(buddy, case))
    during, besides = angles[spell.days], np.delete(angles, spell.days)
    density = _density(besides) + 0.02 * _density(besides).max() + 1e-9
    sound, turned = (np.interp(during + by, COMPASS, density, period=360) for by in (0, spell.size))
    return float(np.nansum(np.log(sound / turned)) / REGIME_DAYS)


def _angles(vectors: np.ndarray) -> np.ndarray:
    """Each day's angle, from unit vectors by day and hour. NaN on days with few of them.

    A land breeze is opposite to the day's wind, and would cancel it in a plain mean. So each hour
    is turned and weighted by the first principal component, which a turned vane does not change.
    """
    pattern = np.linalg.eigh(vectors.conj().T @ vectors)[1][:, -1]
    pattern *= np.exp(-1j * np.angle(pattern.sum()))
    enough = (vectors != 0) @ np.abs(pattern) >= np.abs(pattern).sum() / 4
    return np.where(enough, np.angle(vectors @ pattern, deg=True), np.nan)


def _scatter(angles: np.ndarray) -> float:
    """The usual error of a day, from the change in three days: a turned vane is steady too."""
    changes = np.abs(turn(angles[3:], angles[:-3]))
    changes = changes[np.isfinite(changes)]
    return max(float(np.median(changes)), 1) if len(changes) >= FEWEST_DAYS else np.inf


def _density(angles: np.ndarray) -> np.ndarray:
    """At each point of `COMPASS`, with a von Mises kernel about 30° wide."""
    degrees = np.round(angles[np.isfinite(angles)]).astype(int) % 360
    return np.bincount(degrees, minlength=360) @ _KERNEL


def _measured(buddy: Buddy, case: Case) -> np.ndarray:
    return _unit_vectors(buddy.values[case.column], buddy.values.get(WIND_SPEED.name, np.nan), case)


def _modelled(case: Case) -> np.ndarray:
    nothing = np.full(len(case.values), np.nan)
    east, north = (
        case.station.predictors.get(one.name, nothing) for one in (EASTWARD_WIND, NORTHWARD_WIND)
    )
    return _unit_vectors(wind_direction(east, north), np.hypot(east, north), case)


def _unit_vectors(direction: np.ndarray, speed: np.ndarray | float, case: Case) -> np.ndarray:
    """By day and hour. 0 where there is no direction, or too little wind to move a vane."""
    angle, vectors = np.deg2rad(direction, dtype=np.float32), np.empty(len(direction), np.complex64)
    vectors.real, vectors.imag = np.cos(angle), np.sin(angle)
    vectors[np.isnan(angle) | np.less(speed, CALM)] = 0
    return by_day(vectors, case.timeline, fill=0)
