"""The Titicaca study's temporal fill: four regressors on the reanalysis."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from aws_recon.core.flags import Source
from aws_recon.features.candidates import titicaca_features
from aws_recon.methods.local import Local, Problem
from aws_recon.methods.studies.supervised import SEED, Predictor, learnt


def forest() -> Any:
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(
        100, max_depth=9, min_samples_split=6, max_features=3, random_state=SEED
    )


def _svm() -> Any:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler, StandardScaler
    from sklearn.svm import SVR

    # Clipped, as a cubic runs away beyond the range that it was fitted on.
    model = make_pipeline(MinMaxScaler(clip=True), SVR(kernel="poly", degree=3, C=1, gamma=1))
    return TransformedTargetRegressor(model, transformer=StandardScaler())


def _adaboost() -> Any:
    from sklearn.ensemble import AdaBoostRegressor

    return AdaBoostRegressor(n_estimators=80, learning_rate=1, random_state=SEED)


def _stacking() -> Any:
    from sklearn.ensemble import StackingRegressor

    return StackingRegressor([("svm", _svm()), ("forest", forest())], forest(), cv=3)


def fit_each(regressor: Callable[[], Any], x: np.ndarray, y: np.ndarray) -> Predictor:
    models = [regressor().fit(x, output) for output in y.T]
    return lambda rows: np.column_stack([model.predict(rows) for model in models])


def _predict(regressor: Callable[[], Any], problem: Problem) -> np.ndarray:
    features = list(titicaca_features(problem.station, problem.variable).values())
    return learnt(problem, features, partial(fit_each, regressor), problem.settings.training_rows)


METHODS = tuple(
    Local(source, partial(_predict, regressor), Source.MISSING_NO_PREDICTOR, library="sklearn")
    for source, regressor in (
        (Source.RANDOM_FOREST, forest),
        (Source.SVM, _svm),
        (Source.ADABOOST, _adaboost),
        (Source.STACKING, _stacking),
    )
)
