"""The repeated-measures, between or mixed ANOVA, for people who have every cell."""

import numpy as np
from statsmodels.regression.linear_model import OLS

from app.analysis.statistics.design import Cells, Hypothesis
from app.analysis.statistics.outcomes import FTest, TTest

_NOTHING = 1e-18  # of the values' own sum of squares


def orthonormal(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(rows.T)[0].T)


def f_ratio(
    means: np.ndarray, errors: np.ndarray, sizes: np.ndarray, between: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give F and its degrees of freedom, with Greenhouse and Geisser's correction.

    The groups' `means` and the residuals' sums of products, `errors`, are of orthonormal contrasts.
    Leading axes hold many studies at once.
    """
    departures = between @ means
    weights = np.linalg.inv(between / sizes @ between.T)
    effect = (departures * (weights @ departures)).sum(axis=(-2, -1))
    error = np.trace(errors, axis1=-2, axis2=-1)
    contrasts = error**2 / (errors**2).sum(axis=(-2, -1))  # their number, times epsilon
    df1, df2 = len(between) * contrasts, (sizes.sum() - len(sizes)) * contrasts
    return effect / df1 / (error / df2), df1, df2


class Anova:
    """One linear model of the groups for each within condition, fitted together."""

    METHOD = "anova"

    def __init__(self, cells: Cells) -> None:
        members = np.eye(len(cells.design.groups))[cells.groups]
        fitted = OLS(cells.values, members).fit()
        self.means = fitted.params.reshape(members.shape[1], -1)
        residuals = fitted.resid.reshape(cells.values.shape)
        self.errors, self.df = residuals.T @ residuals, float(fitted.df_resid)
        self._sizes, self._nothing = cells.sizes, _NOTHING * float((cells.values**2).sum())
        self._residuals = residuals

    def f_test(self, hypothesis: Hypothesis) -> FTest | None:
        """Give None if people do not differ in the effect at all, which leaves no error term."""
        within = orthonormal(hypothesis.within)
        residuals = self._residuals @ within.T
        if (error := float((residuals**2).sum())) <= self._nothing:
            return None
        f, df1, df2 = map(
            float,
            f_ratio(
                self.means @ within.T, residuals.T @ residuals, self._sizes, hypothesis.between
            ),
        )
        effect = f * df1 / df2 * error
        epsilon = df2 / self.df / len(within) if len(within) > 1 else None
        return FTest(f, df1, df2, epsilon, effect / (effect + float(self.errors.trace())))

    def t_test(self, hypothesis: Hypothesis) -> TTest | None:
        (between,), (within,) = hypothesis.between, hypothesis.within
        if (error := float(((self._residuals @ within) ** 2).sum())) <= self._nothing:
            return None
        sd = (error / self.df) ** 0.5
        se = sd * float(between**2 @ (1 / self._sizes)) ** 0.5
        return TTest(float(between @ self.means @ within), se, self.df, sd)
