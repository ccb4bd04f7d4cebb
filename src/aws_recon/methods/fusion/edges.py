"""Step 5: what the observations at a gap's edges say of the error inside it."""

from dataclasses import dataclass

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.series import zeroed
from aws_recon.methods.fusion.autoregression import Autoregression
from aws_recon.methods.fusion.windows import exponential_sum

# The persistent bias is an exponential mean over so many days, drawn towards 0 as if by so many
# more days without error. Chosen on the networks of docs/benchmarks.md.
_BIAS_DAYS, _BIAS_PRIOR_DAYS = 12, 8
_CYCLE_DAYS, _CYCLE_PRIOR_DAYS = 10, 30


@dataclass(frozen=True, eq=False)
class Edges:
    """A residual as a persistent bias, plus an autoregression around it."""

    autoregression: Autoregression
    weight: np.ndarray  # (time,) of each residual in the bias: less where it is noisier

    @classmethod
    def fit(
        cls, residual: np.ndarray, weight: np.ndarray, steps_per_day: int, learned: Learned
    ) -> "Edges":
        def precision() -> np.ndarray:
            passing = residual - _persistent_bias(residual[None], weight, steps_per_day)[0]
            return Autoregression.fit(passing * np.sqrt(weight), steps_per_day).precision

        return cls(Autoregression(learned("precision", precision), steps_per_day), weight)

    def across(self, residual: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """One series, or rows with the same gaps, with expected values in the `wanted` gaps."""
        rows = np.atleast_2d(residual)
        bias = _persistent_bias(rows, self.weight, self.autoregression.steps_per_day)
        return (bias + self.autoregression.smoothed(rows - bias, wanted)).reshape(residual.shape)


def _persistent_bias(rows: np.ndarray, weight: np.ndarray, steps_per_day: int) -> np.ndarray:
    """What outlasts the autoregression: the bias of the weeks around, and that of each hour."""
    count, steps = rows.shape
    padding = (0, -steps % steps_per_day)
    by_day = np.pad(zeroed(rows), ((0, 0), padding)).reshape(count, -1, steps_per_day)
    weights = np.pad(np.isfinite(rows[0]) * weight, padding).reshape(1, -1, steps_per_day)
    totals, counts = (one.mean(2, keepdims=True) for one in (by_day * weights, weights))
    daily = exponential_sum(totals, _BIAS_DAYS)
    daily /= exponential_sum(counts, _BIAS_DAYS) + _BIAS_PRIOR_DAYS
    if steps_per_day == 1:
        return daily[..., 0]
    # The daily level is spread along its slope, so that it makes no step at midnight.
    slope = np.gradient(daily, axis=1) if daily.shape[1] > 1 else 0
    bias = daily + slope * (np.arange(0.5, steps_per_day, dtype=np.float32) / steps_per_day - 0.5)
    cycle = exponential_sum((by_day - bias) * weights, _CYCLE_DAYS)
    seen = exponential_sum(weights, _CYCLE_DAYS)
    # What the hours have in common also goes to those that were not seen, or they would stand out.
    common, usual = cycle.mean(2, keepdims=True), seen.mean(2, keepdims=True)
    bias += (cycle - common * (seen / (usual + 1e-12))) / (seen + _CYCLE_PRIOR_DAYS)
    bias += common / (usual + _CYCLE_PRIOR_DAYS)
    return bias.reshape(count, -1)[:, :steps]
