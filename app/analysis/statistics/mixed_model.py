"""The linear mixed model for people with missing cells: REML, with Satterthwaite's tests.

Its random effects are the ANOVA's error terms: the person, and the person by each within effect.
statsmodels' own mixed model has only Wald's z tests, which reject too often with few people.
A contrast gets a robust error, since pairs of levels seldom vary alike, as the model assumes.
"""

from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize

from app.analysis.statistics.design import Cells, Design, Hypothesis
from app.analysis.statistics.outcomes import FTest, TTest

_LEAST_RESIDUAL, _AT_ZERO = 1e-7, 1e-6  # shares of the values' variance
_STEP = 1e-4


def random_terms(design: Design) -> list[tuple[str, ...]]:
    """Give the within factors of each random effect. The last, with all, is the residual."""
    names = [factor.name for factor in design.within]
    return [term for size in range(len(names) + 1) for term in combinations(names, size)]


class _Fit(NamedTuple):
    deviance: float
    gradient: np.ndarray  # by variance
    means: np.ndarray  # (groups, conditions)
    covariances: np.ndarray  # of each group's means
    slopes: np.ndarray  # of those, by variance


class MixedModel:
    METHOD = "mixed model"

    def __init__(self, cells: Cells) -> None:
        design, is_known = cells.design, np.isfinite(cells.values)
        self._scale = float(np.nanstd(cells.values))
        self._values = np.nan_to_num(cells.values - np.nanmean(cells.values)) / self._scale
        self._groups, self._members = cells.groups, np.eye(len(design.groups))[cells.groups]
        # People with the same cells missing share their matrices.
        patterns, self._pattern = np.unique(is_known, axis=0, return_inverse=True)
        self._masks = patterns[:, :, None] & patterns[:, None, :]
        self._counts = self._members.T @ np.eye(len(patterns))[self._pattern]
        self._shapes = np.array([_shape(design, term) for term in random_terms(design)])

        terms = len(self._shapes)
        self._shares = minimize(
            lambda shares: self._fit_at(shares)[:2],
            np.full(terms, 0.5 / terms),
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, None)] * (terms - 1) + [(_LEAST_RESIDUAL, None)],
            options={"ftol": 1e-13, "gtol": 1e-7},
        ).x
        self._fit = self._fit_at(self._shares)
        self.variances = self._shares * self._scale**2
        self.means = self._fit.means * self._scale + np.nanmean(cells.values)
        self._free = np.flatnonzero(self._shares > _AT_ZERO)
        self._covariance = block_diag(*self._fit.covariances)
        self._slopes = np.array([block_diag(*self._fit.slopes[own]) for own in self._free])
        self._uncertainty = 2 * np.linalg.pinv(self._curvature())

    def f_test(self, hypothesis: Hypothesis) -> FTest | None:
        if self._lacks_error:
            return None
        rows = np.kron(hypothesis.between, hypothesis.within)
        variances, directions = np.linalg.eigh(rows @ self._covariance @ rows.T)
        rows = directions.T @ rows  # now independent of each other
        f = float(((rows @ self._fit.means.ravel()) ** 2 / variances).mean())
        dfs = np.array([self._df(row) for row in rows])
        if len(dfs) == 1 or dfs.min() <= 2:
            return FTest(f, len(rows), float(dfs[0]) if len(dfs) == 1 else 2)
        expected = float((dfs / (dfs - 2)).sum())
        return FTest(f, len(rows), 2 * expected / (expected - len(rows)))

    def t_test(self, hypothesis: Hypothesis) -> TTest | None:
        if self._lacks_error:
            return None
        (row,), (within,) = np.kron(hypothesis.between, hypothesis.within), hypothesis.within
        se, df = self._robust_error(row)
        sd = float(within @ self._shapes @ within @ self.variances) ** 0.5
        return (
            TTest(float(row @ self.means.ravel()), self._scale * se, df, sd) if se > 1e-9 else None
        )

    def _robust_error(self, row: np.ndarray) -> tuple[float, float]:
        """Give Bell and McCaffrey's standard error (CR2), and its degrees of freedom."""
        own, adjusted = self._robust_parts
        covariances = self._fit.covariances
        pulls = np.einsum("gij,gj->gi", covariances, row.reshape(len(covariances), -1))
        influence = np.einsum("pij,pj->pi", adjusted, pulls[self._groups])
        residuals = self._values - self._fit.means[self._groups]
        shared = np.einsum("pi,pij->pj", influence, covariances[self._groups]) @ influence.T
        expected = np.diag(np.einsum("pi,pij,pj->p", influence, own, influence))
        expected -= shared * (self._members @ self._members.T)
        se = float(np.linalg.norm((influence * residuals).sum(axis=1)))
        return se, float(expected.trace() ** 2 / (expected**2).sum())

    @cached_property
    def _robust_parts(self) -> tuple[np.ndarray, np.ndarray]:
        """Each person's covariance; and their weights, raised for how the fit shrinks residuals."""
        masks, own = self._masks[self._pattern], self._by_pattern(self._shares)[self._pattern]
        root = np.linalg.cholesky(own)
        left = own - self._fit.covariances[self._groups] * masks
        sizes, directions = np.linalg.eigh(root.swapaxes(1, 2) @ left @ root)
        half = root @ directions / sizes.clip(1e-300)[:, None, :] ** 0.25
        return own, half @ half.swapaxes(1, 2) @ np.linalg.inv(own) * masks

    def _by_pattern(self, shares: np.ndarray) -> np.ndarray:
        """Give the covariance of a person's cells. A missing one stands apart, with 1."""
        whole = np.tensordot(shares, self._shapes, 1)
        return np.where(self._masks, whole, np.eye(len(whole)))

    @property
    def _lacks_error(self) -> bool:
        return bool(self._shares[-1] <= _AT_ZERO)

    def _df(self, row: np.ndarray) -> float:
        slopes = row @ self._slopes @ row
        return float(
            2 * (row @ self._covariance @ row) ** 2 / (slopes @ self._uncertainty @ slopes)
        )

    def _curvature(self) -> np.ndarray:
        """Give the deviance's second derivatives, by the variances that are not at 0."""
        steps = (_STEP * np.diag(self._shares))[self._free]
        changes = [
            (
                self._fit_at(self._shares + step).gradient
                - self._fit_at(self._shares - step).gradient
            )
            / (2 * step.sum())
            for step in steps
        ]
        return np.reshape(changes, (len(steps), len(self._shares)))[:, self._free]

    def _fit_at(self, shares: np.ndarray) -> _Fit:
        own = self._by_pattern(shares)
        weights = np.linalg.inv(own) * self._masks
        information = np.tensordot(self._counts, weights, 1)
        covariances = np.linalg.inv(information)

        def weighted(values: np.ndarray) -> np.ndarray:
            return np.asarray((weights[self._pattern] @ values[..., None])[..., 0])

        means = (covariances @ (self._members.T @ weighted(self._values))[..., None])[..., 0]
        residuals = self._values - means[self._groups]
        pulls, people = weighted(residuals), self._counts.sum(axis=0)
        deviance = people @ np.linalg.slogdet(own)[1] + np.linalg.slogdet(information)[1].sum()
        sandwiches = np.einsum(
            "gp,kpij->kgij", self._counts, weights @ self._shapes[:, None] @ weights
        )
        gradient = (self._shapes * (information.sum(axis=0) - pulls.T @ pulls)).sum(axis=(1, 2))
        gradient -= (sandwiches * covariances).sum(axis=(1, 2, 3))
        slopes = covariances @ sandwiches @ covariances
        return _Fit(deviance + (pulls * residuals).sum(), gradient, means, covariances, slopes)


def _shape(design: Design, term: tuple[str, ...]) -> np.ndarray:
    """Give 1 where two conditions share a random effect."""
    sizes = ((own.name in term, len(own.levels)) for own in design.within)
    parts = (np.eye(size) if is_in else np.ones((size, size)) for is_in, size in sizes)
    single: np.ndarray = np.ones((1, 1))
    return reduce(np.kron, parts, single)
