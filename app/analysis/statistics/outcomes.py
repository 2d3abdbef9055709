"""What a test gives, with its effect size and that size's interval."""

from collections.abc import Callable
from math import isnan, sqrt
from typing import NamedTuple

from scipy.optimize import brentq
from scipy.special import chdtri, fdtrc, ncfdtr, nctdtr, stdtr, stdtrit

_VAST = 1e6  # an F beyond which the noncentral distributions are not reliable


class FTest(NamedTuple):
    f: float
    df1: float  # both after any correction for sphericity
    df2: float
    epsilon: float | None = None
    generalised_eta2: float | None = None

    @property
    def p(self) -> float:
        return float(fdtrc(self.df1, self.df2, self.f))

    @property
    def partial_eta2(self) -> float:
        return self.f * self.df1 / (self.f * self.df1 + self.df2)

    def noncentrality(self, coverage: float) -> tuple[float, float]:
        """Give the interval of its noncentrality: those under which this F is not in a tail."""

        def at_which(below: float) -> float:
            def excess(noncentrality: float) -> float:
                return float(ncfdtr(self.df1, self.df2, noncentrality, self.f)) - below

            return _root(excess, 0, self.f * self.df1 + 1) if excess(0) > 0 else 0

        if self.f > _VAST:
            return self.f * self.df1, self.f * self.df1
        return at_which((1 + coverage) / 2), at_which((1 - coverage) / 2)

    def partial_eta2_interval(self) -> tuple[float, float]:
        """At 90 %, because the F test has one tail."""
        low, high = self.noncentrality(0.9)
        return low / (low + self.df2), high / (high + self.df2)


class TTest(NamedTuple):
    estimate: float
    se: float
    df: float
    sd: float  # of one person's difference; between groups, of one person's mean

    @property
    def t(self) -> float:
        return self.estimate / self.se

    @property
    def p(self) -> float:
        return float(2 * stdtr(self.df, -abs(self.t)))

    @property
    def d(self) -> float:
        return self.estimate / self.sd

    def interval(self) -> tuple[float, float]:
        reach = self.se * float(stdtrit(self.df, 0.975))
        return self.estimate - reach, self.estimate + reach

    def d_interval(self) -> tuple[float, float]:
        size = abs(self.t)

        def at_which(below: float) -> float:
            if size > sqrt(_VAST):
                return size
            nearest = size * sqrt(float(chdtri(self.df, 0.999)) / self.df) - 4  # below either end
            return _root(lambda shift: _t_below(size, self.df, shift) - below, nearest, size + 1)

        low, high = (at_which(below) * self.se / self.sd for below in (0.975, 0.025))
        return (low, high) if self.t >= 0 else (-high, -low)


def _root(falling: Callable[[float], float], low: float, high: float) -> float:
    while falling(high) > 0:
        low, high = high, 1.25 * high + 1
    return float(brentq(falling, low, high, rtol=1e-9))


def _t_below(t: float, df: float, shift: float) -> float:
    """SciPy gives NaN far out in a tail, where the chance is as good as 0 or 1."""
    chance = float(nctdtr(df, shift, t))
    return float(t > shift) if isnan(chance) else chance
