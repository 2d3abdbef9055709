"""Classifiers that name the person behind a trial, with their scaling and feature weights."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from app.users.traces import Table
from hmm.model import Array

Predict = Callable[[Table], np.ndarray]

_NEIGHBOURS = 10
_NOISY_OBSERVATIONS = 4  # a value from this few is twice as noisy as one from very many
_WITHIN_SHRINKAGE, _BETWEEN_SHRINKAGE = 0.6, 0.7  # of correlations, towards none


def scaler(seen: Table) -> Callable[[Table], Table]:
    """Learn a scaling, with a centre per scenario, whose fleet sets the pace. A gap becomes 0."""
    known, values = seen.counts > 0, np.nan_to_num(seen.values)
    overall = values.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centres = {
        name: (values[own].sum(axis=0) + overall) / (known[own].sum(axis=0) + 1)
        for name in set(seen.scenarios)
        if (own := seen.scenarios == name).any()
    }

    def centred(table: Table) -> Array:
        own = [centres.get(name, overall) for name in table.scenarios]
        return np.asarray(np.nan_to_num(table.values - own))

    spread = np.sqrt((centred(seen) ** 2).sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
    return lambda table: table._replace(values=centred(table) * scale)


def relief(values: Array, people: np.ndarray) -> Array:
    """ReliefF: how much more each feature differs to a trial's nearest others than to its own."""
    unit = values / np.maximum(np.ptp(values, axis=0), 1e-12)
    _, classes, sizes = np.unique(people, return_inverse=True, return_counts=True)
    weights = np.zeros(values.shape[1])
    for row, own in enumerate(classes):
        gaps = np.abs(unit - unit[row])
        nearest = np.lexsort((gaps.sum(axis=1), classes))
        nearest = nearest[nearest != row]
        others = sizes - (np.arange(len(sizes)) == own)
        of = classes[nearest]
        is_near = np.arange(len(nearest)) - (np.cumsum(others) - others)[of] < _NEIGHBOURS
        share = np.where(of == own, -1, sizes[of] / max(1, len(people) - sizes[own]))
        weights += (is_near * share / np.minimum(others, _NEIGHBOURS)[of]) @ gaps[nearest]
    return weights / len(people)


def two_level(seen: Table) -> Predict:
    """Fit Gaussians of how people vary round the average, and their trials round them.

    Unlike the others, it trusts each value according to the observations behind it.
    """
    names, who = np.unique(seen.people, return_inverse=True)
    member, known, size = np.eye(len(names))[:, who], seen.counts > 0, len(seen.names)
    trials = member @ known
    means = member @ seen.values / np.maximum(trials, 1)
    noisiness = 1 + _NOISY_OBSERVATIONS / np.maximum(seen.counts, 1e-6)
    is_used = known & (trials[who] > 1)
    residuals = (seen.values - means[who]) * is_used
    residuals *= np.sqrt(trials[who] / np.maximum(trials[who] - 1, 1) / noisiness)
    within = ((residuals**2).sum(axis=0) + 0.8) / (is_used.sum(axis=0) + 2)
    typical = (noisiness * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    between = np.maximum(1 - within * typical, 0.08) * known.any(axis=0) + 1e-6
    by_trial = _covariance(residuals, within, _WITHIN_SHRINKAGE)

    def noise(counts: Array) -> Array:
        extra = within * _NOISY_OBSERVATIONS / np.maximum(counts, 1e-6)
        return np.asarray(by_trial + extra[:, :, None] * np.eye(size))

    precisions = np.linalg.inv(noise(seen.counts))
    doubt = np.linalg.inv(
        np.linalg.inv(_covariance(means, between, _BETWEEN_SHRINKAGE))
        + np.tensordot(member, precisions, 1)
    )
    centres = np.matvec(doubt, member @ np.matvec(precisions, seen.values))

    def predict(table: Table) -> np.ndarray:
        gaps = table.values[:, None] - centres
        weighed = gaps @ np.linalg.inv(noise(table.counts) + doubt.mean(axis=0))
        return np.asarray(names[np.vecdot(gaps, weighed).argmin(axis=1)])

    return predict


def _covariance(rows: Array, variances: Array, shrinkage: float) -> Array:
    unit = rows / np.maximum(np.linalg.norm(rows, axis=0), 1e-12)
    correlation = (1 - shrinkage) * unit.T @ unit
    np.fill_diagonal(correlation, 1)
    return np.asarray(correlation * np.sqrt(np.outer(variances, variances)))


def _from_sklearn(make: Callable[[], Any], weighted: bool = False) -> Callable[[Table], Predict]:
    def fit(seen: Table) -> Predict:
        weights = np.ones(len(seen.names))
        if weighted and (found := np.maximum(relief(seen.values, seen.people), 0)).any():
            weights = np.sqrt(found / found.mean())
        with warnings.catch_warnings(action="ignore"):  # about people with a single trial
            model = make().fit(seen.values * weights, seen.people)
        return lambda table: model.predict(table.values * weights)

    return fit


# In order of preference: one displaces those before it only by being clearly better.
SUITE: dict[str, Callable[[Table], Predict]] = {
    "two-level Gaussian": two_level,
    "polynomial SVM": _from_sklearn(lambda: SVC(kernel="poly", degree=2, coef0=1, C=10)),
    "shrinkage LDA": _from_sklearn(lambda: LinearDiscriminantAnalysis("lsqr", shrinkage=0.5)),
    "ridge regression": _from_sklearn(lambda: RidgeClassifier(alpha=10)),
    "naive Bayes": _from_sklearn(lambda: GaussianNB(var_smoothing=0.3)),
    "nearest neighbour, by RELIEF": _from_sklearn(lambda: KNeighborsClassifier(1), weighted=True),
}
