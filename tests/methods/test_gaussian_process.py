import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal

from aws_recon.methods.studies import gaussian
from aws_recon.methods.studies.gaussian import Kernel, Windows, fit_kernel, posterior_mean

KERNEL = Kernel(np.array([[0.9], [0.7], [-0.5]]), np.array([0.1, 0.3, 0.5]), np.full(3, 0.1), 3.0)


def dense(kernel, steps):
    """The covariance of the signal and of the observations, series by series."""
    lag = np.sqrt(3) * np.abs(np.subtract.outer(range(steps), range(steps))) / kernel.length
    signal = np.kron(kernel.between, (1 + lag) * np.exp(-lag))
    return signal, signal + np.diag(np.repeat(kernel.noise, steps))


def drawn(steps):
    random = np.random.default_rng(0)
    values = np.linalg.cholesky(dense(KERNEL, steps)[1]) @ random.normal(size=3 * steps)
    return np.where(random.random(3 * steps) < 0.3, np.nan, values).reshape(3, steps)


def test_the_banded_mean_is_the_dense_one_across_chunks(monkeypatch):
    monkeypatch.setattr(gaussian, "_CHUNK", 50)
    table = drawn(170)
    (signal, noisy), known = dense(KERNEL, 170), np.isfinite(table.ravel())
    weights = np.linalg.solve(noisy[np.ix_(known, known)], table.ravel()[known])
    mean = posterior_mean(KERNEL, table)
    np.testing.assert_allclose(mean.ravel(), signal[:, known] @ weights, atol=1e-6)


def test_the_likelihood_is_the_dense_one_and_its_gradient_is_right():
    table, parameters = drawn(48), np.random.default_rng(1).normal(size=13)
    known, windows = np.isfinite(table.ravel()), Windows(table)
    noisy = dense(Kernel.unpacked(parameters, 3), 48)[1][np.ix_(known, known)]
    likelihood = multivariate_normal(cov=noisy).logpdf(table.ravel()[known]) / known.sum()
    loss, gradient = windows.loss(parameters)
    assert loss == pytest.approx(-2 * likelihood - np.log(2 * np.pi))
    numerical = approx_fprime(parameters, lambda point: windows.loss(point)[0], 1e-7)
    np.testing.assert_allclose(gradient, numerical, atol=1e-4)


def test_the_fit_recovers_the_kernel():
    fitted = fit_kernel(drawn(700), rank=1)
    assert fitted.length == pytest.approx(KERNEL.length, rel=0.25)
    np.testing.assert_allclose(fitted.between, KERNEL.between, atol=0.25)
