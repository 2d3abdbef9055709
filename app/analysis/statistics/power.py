"""The power of a test against the number of people, by simulation."""

from bisect import bisect_left
from collections.abc import Iterator
from math import ceil, lcm, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from app.analysis.statistics.anova import Anova, f_ratio, orthonormal
from app.analysis.statistics.design import LEAST_IN_A_GROUP, Cells, Hypothesis

STUDIES = 10_000  # simulated for each point
MOST_PEOPLE = 2000
PILOT_COVERAGE = 0.8
_POINTS = 10


class Population(NamedTuple):
    """What is true of a hypothesis's orthonormal within contrasts."""

    between: np.ndarray
    means: np.ndarray  # (groups, contrasts)
    covariance: np.ndarray

    @property
    def ratio(self) -> float:
        """Cohen's f squared: the effect's variance over its error's, with equal groups."""
        projected = orthonormal(self.between) @ self.means
        return float((projected**2).sum() / len(self.means) / self.covariance.trace())

    def with_ratio(self, ratio: float) -> "Population":
        return self._replace(
            means=self.means * sqrt(ratio / self.ratio) if ratio else 0 * self.means
        )


def stated(hypothesis: Hypothesis, partial_eta2: float) -> Population:
    """Make a population with that effect, and sphericity."""
    contrasts = len(hypothesis.within)
    means = np.outer(hypothesis.between[0], np.ones(contrasts))
    plain = Population(hypothesis.between, means, np.eye(contrasts))
    return plain.with_ratio(partial_eta2 / (1 - partial_eta2))


def eta2_of_d(hypothesis: Hypothesis, d: float) -> float:
    """Give the partial eta squared of a difference of `d` standard deviations."""
    (between,) = hypothesis.between
    ratio = d**2 / (len(between) * float(between @ between))
    return ratio / (1 + ratio)


def as_in_pilot(cells: Cells, hypothesis: Hypothesis) -> list[Population] | None:
    """Give the population as observed, and with the least and the greatest plausible effect."""
    anova, within = Anova(cells), orthonormal(hypothesis.within)
    if not (test := anova.f_test(hypothesis)):
        return None
    covariance = within @ anova.errors @ within.T / anova.df
    seen = Population(hypothesis.between, anova.means @ within.T, covariance)
    if seen.ratio < 1e-12:
        return [seen] * 3
    per_unit = seen.ratio / (test.f * test.df1)
    low, high = (per_unit * own for own in test.noncentrality(PILOT_COVERAGE))
    return [seen, seen.with_ratio(min(low, seen.ratio)), seen.with_ratio(max(high, seen.ratio))]


def power(population: Population, people: int, alpha: float, seed: int) -> float:
    """Run the ANOVA's own test on simulated studies, with equal groups and normal errors.

    Each study's means and sums of products are drawn directly, so more people cost no more time.
    """
    (groups, size), random = population.means.shape, np.random.default_rng(seed)
    variances, directions = np.linalg.eigh(population.covariance)
    root = (directions * np.sqrt(variances.clip(0))).T
    noise = random.standard_normal((STUDIES, groups, size)) @ root
    # Bartlett's decomposition of a Wishart matrix.
    rows = np.arange(min(size, people - groups))
    factor = np.triu(random.standard_normal((STUDIES, len(rows), size)))
    factor[:, rows, rows] = np.sqrt(random.chisquare(people - groups - rows, (STUDIES, len(rows))))
    factor = factor @ root
    f, df1, df2 = f_ratio(
        population.means + noise / sqrt(people / groups),
        factor.swapaxes(1, 2) @ factor,
        np.full(groups, people / groups),
        population.between,
    )
    return float((fdtrc(df1, df2, f) < alpha).mean())


def possible_sizes(groups: int, orders: int) -> range:
    """Give the numbers of people that fill whole sets of orders, and are enough to be tested."""
    step = lcm(groups, orders)
    return range(step * ceil(LEAST_IN_A_GROUP * groups / step), MOST_PEOPLE + 1, step)


def needed(
    population: Population, sizes: range, target: float, alpha: float, seed: int
) -> int | None:
    at = bisect_left(sizes, target, key=lambda people: power(population, people, alpha, seed))
    return sizes[at] if at < len(sizes) else None


def points(sizes: range, enough: int | None) -> Iterator[int]:
    """Choose the sizes for a curve, up to twice what is enough."""
    count = max(_POINTS // 2, min(2 * enough if enough else 200, MOST_PEOPLE) // sizes.step)
    yield from sorted({*sizes[: count : ceil(count / _POINTS)], enough or sizes.start})
