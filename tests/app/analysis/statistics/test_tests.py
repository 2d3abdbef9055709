from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from app.analysis.findings import correct
from app.analysis.statistics import power
from app.analysis.statistics.anova import Anova
from app.analysis.statistics.design import Cells, Observation, Pair
from app.analysis.statistics.mixed_model import MixedModel, random_terms
from app.analysis.statistics.outcomes import FTest, TTest
from tests.app.analysis.statistics.made_up import design_of, made_up, null_rejections, run_r

FOUR_FIGURES = {"rel": 5e-4, "abs": 1e-9}


def long_table(cells):
    design = cells.design
    rows = [
        (f"p{who}", *design.groups[group], *condition, value)
        for who, (group, own) in enumerate(zip(cells.groups, cells.values, strict=True))
        for condition, value in zip(design.conditions, own, strict=True)
    ]
    return pd.DataFrame(rows, columns=["person", *design.levels, "value"]).dropna()


def test_two_levels_give_the_t_tests():
    random = np.random.default_rng(1)
    paired = made_up(random, design_of(within=[2]), [9], effect=1)
    apart = made_up(random, design_of([2]), [7, 11], effect=1)
    for cells, pair, known in (
        (paired, Pair("a", "a0", "a1"), stats.ttest_rel(*paired.values.T)),
        (apart, Pair("g", "g0", "g1"), stats.ttest_ind(apart.values[:7, 0], apart.values[7:, 0])),
    ):
        t, f = (
            Anova(cells).t_test(cells.design.difference(pair)),
            Anova(cells).f_test(*cells.design.effects()),
        )
        assert (t.t, t.df, t.p) == pytest.approx((known.statistic, known.df, known.pvalue))
        assert (f.f, f.p) == pytest.approx((known.statistic**2, known.pvalue))
        assert t.interval() == pytest.approx(known.confidence_interval())
    differences = np.subtract(*paired.values.T)
    d = Anova(paired).t_test(paired.design.difference(Pair("a", "a0", "a1"))).d
    assert d == pytest.approx(differences.mean() / differences.std(ddof=1))


def test_within_effects_are_those_of_statsmodels():
    cells = made_up(np.random.default_rng(2), design_of(within=[3, 4]), [10], effect=0.5)
    known = AnovaRM(long_table(cells), "value", "person", ["a", "b"]).fit().anova_table
    for effect in cells.design.effects():
        own, (f, df1, df2, _) = Anova(cells).f_test(effect), known.loc[effect.name]
        assert (own.f, own.df1 / own.epsilon, own.df2 / own.epsilon) == pytest.approx((f, df1, df2))


def test_with_no_cell_missing_the_mixed_model_is_the_uncorrected_anova():
    cells = made_up(np.random.default_rng(3), design_of([2], [3, 2]), [12, 12], effect=0.5)
    for effect in cells.design.effects():
        mixed, plain = MixedModel(cells).f_test(effect), Anova(cells).f_test(effect)
        assert (mixed.f, mixed.df2) == pytest.approx(
            (plain.f, plain.df2 / (plain.epsilon or 1)), rel=1e-4
        )


@pytest.mark.parametrize(("size", "df"), list(product((1e-4, 0.8, 3, 40, 900, 5000), (2, 9, 400))))
def test_an_effect_sizes_interval_leaves_the_right_tails(size, df):
    for sign in (1, -1):
        ends = TTest(sign * size, 1, df, 1).d_interval()
        assert ends[0] <= sign * size <= ends[1]
        if size < 50:
            assert stats.nct.cdf(sign * size, df, ends) == pytest.approx([0.975, 0.025])
    test = FTest(size**2, 2, df)
    for end, tail in zip(test.noncentrality(0.9), (0.95, 0.05), strict=True):
        assert not (0 < end < 1e4) or stats.ncf.cdf(test.f, 2, df, end) == pytest.approx(tail)
    assert 0 <= test.partial_eta2_interval()[0] <= test.partial_eta2_interval()[1] <= 1


def test_each_family_is_corrected_by_itself():
    ps = np.random.default_rng(4).uniform(0, 0.3, 8).tolist()
    kinds = [("primary", "a")] * 2 + [("primary", "b")] + [("exploratory", e) for e in "aabcd"]
    rows = [{"family": f, "effect": e, "p": p} for (f, e), p in zip(kinds, ps, strict=True)]
    correct(rows, [])
    known = [p for own in (ps[:2], ps[2:3], ps[3:]) for p in multipletests(own, method="holm")[1]]
    assert [row["p_corrected"] for row in rows] == pytest.approx(known)


def test_repeats_are_averaged_an_empty_level_goes_and_small_groups_stop_it():
    factors = design_of([2], [3]).factors
    seen = [
        Observation(f"p{n}", {"g": f"g{n % 2}", "a": level}, n * value)
        for n in range(10)
        for level, value in (("a0", 1), ("a0", 3), ("a2", 5))
    ]
    cells = Cells.of(seen, factors)
    assert cells.design.levels["a"] == ("a0", "a2") and cells.values[3].tolist() == [6, 15]
    assert not cells.obstacle()
    assert 'fewer than five people in the group "g1"' in Cells.of(seen[:-3], factors).obstacle()


def test_null_studies_are_seldom_rejected():
    """The benchmark has a thousand studies of each design."""
    shares = null_rejections(design_of([2], [3]), [6, 9], 150, 0)
    assert len(shares) == 11 and max(shares.values()) < 0.11 and np.mean([*shares.values()]) > 0.03


@pytest.mark.parametrize(
    ("between", "within", "effect", "people"),
    [
        ((), [2], "a", 24),
        ([2], (), "g", 60),
        ([3], (), "g", 60),
        ([2], [2], "ga", 40),
        ([2], [2, 2], "b", 12),
    ],
)
def test_power_is_that_of_the_closed_form(between, within, effect, people):
    design = design_of(between, within)
    own, df2 = design.effect(effect), people - len(design.groups)
    df1 = len(own.between)
    known = stats.ncf.sf(stats.f.isf(0.05, df1, df2), df1, df2, people * 0.15 / 0.85)
    assert power.power(power.stated(own, 0.15), people, 0.05, 0) == pytest.approx(known, abs=0.015)


def test_power_with_a_correction_is_that_of_whole_simulated_studies():
    random, design = np.random.default_rng(5), design_of(within=[4])
    pilot, (effect,) = made_up(random, design, [12], effect=0.5), design.effects()
    spread = np.cov(pilot.values.T)
    studies = random.multivariate_normal(pilot.values.mean(axis=0), spread, (1500, 14))
    known = np.mean(
        [Anova(Cells(design, own, np.zeros(14, int))).f_test(effect).p < 0.05 for own in studies]
    )
    seen, least, most = (power.power(own, 14, 0.05, 0) for own in power.as_in_pilot(pilot, effect))
    assert 0.2 < known < 0.95 and seen == pytest.approx(known, abs=0.035) and least < seen < most


R_OPENING = """
suppressMessages({library(afex); library(emmeans)})
options(contrasts = c("contr.sum", "contr.poly"))
tested <- function(pairs) {
  if (inherits(fit, "afex_aov")) return(pairs)
  own <- clubSandwich::linear_contrast(fit, "CR2", pairs@linfct, p_values = TRUE)
  data.frame(estimate = own$Est, SE = own$SE, df = own$df, p.value = own$p_val)
}
show <- function(x) {
  cat("\\n== x\\n")
  write.csv(format(as.data.frame(x), digits = 10), quote = FALSE)
}
"""


def figures(row, *columns):
    return [float(row[name]) for name in columns]


def in_r(cases, folder, fit):
    lines = [R_OPENING]
    for number, cells in enumerate(cases):
        long_table(cells).to_csv(file := folder / f"{number}.csv", index=False)
        lines += [f'd <- read.csv("{file.as_posix()}", stringsAsFactors = TRUE)', fit(cells.design)]
        lines += [
            f'show(tested(pairs(emmeans(fit, "{name}"), adjust = "none")))'
            for name in cells.design.levels
        ]
    (folder / "all.R").write_text("\n".join(lines))
    return (table for _, table in run_r(folder / "all.R"))


def check_pairs(model, design, tables, **near):
    for factor in design.factors:
        pairs = [own for own in design.pairs() if own.factor == factor.name]
        for pair, row in zip(pairs, next(tables), strict=True):
            own = model.t_test(design.difference(pair))
            known = figures(row, "estimate", "SE", "df", "p.value")
            assert (-own.estimate, own.se, own.df, own.p) == pytest.approx(known, **near)


@pytest.mark.slow
def test_anovas_match_r(tmp_path):
    random = np.random.default_rng(6)
    shapes = [
        ((), [3], [8]), ((), [2, 4], [11]), ([3], (), [6, 6, 6]), ([2, 3], (), [5, 9, 6, 7, 12, 5]),
        ([2], [3], [7, 7]), ([3], [4], [5, 12, 8]), ([2, 2], [3, 2, 2], [6, 9, 5, 8]),
    ]  # fmt: skip
    cases = [made_up(random, design_of(*own[:2]), own[2], effect=0.6) for own in shapes]

    def fit(design):
        between, within = (
            f"c({', '.join(repr(f.name) for f in own)})" for own in (design.between, design.within)
        )
        return (
            f'fit <- aov_ez("person", "value", d, between = {between}, within = {within})\n'
            'show(anova(fit, es = c("pes", "ges"), correction = "GG"))'
        )

    tables = in_r(cases, tmp_path, fit)
    for cells in cases:
        rows, model = next(tables), Anova(cells)
        assert len(rows) == len(list(cells.design.effects()))
        for row in rows:
            own = model.f_test(cells.design.effect(row[""].split(":")))
            known = figures(row, "F", "num Df", "den Df", "Pr(>F)", "pes", "ges")
            ours = *own[:3], own.p, own.partial_eta2, own.generalised_eta2
            assert ours == pytest.approx(known, rel=1e-6)
        check_pairs(model, cells.design, tables, rel=1e-6)


@pytest.mark.slow
def test_mixed_models_match_lme4(tmp_path):
    random = np.random.default_rng(7)
    shapes = [
        ((), [2], [12]),
        ((), [4], [9]),
        ([2], [3], [6, 10]),
        ((), [2, 2], [8]),
        ([3], [3, 2], [6, 9, 7]),
    ]
    cases = [made_up(random, design_of(*own[:2]), own[2], 0.15, 0.6) for own in shapes]
    plain = made_up(random, design_of(within=[2, 3]), [10], 0.1)  # where some variances are 0
    cases.append(plain._replace(values=plain.values * 0 + random.normal(size=plain.values.shape)))

    def fit(design):
        terms = " + ".join(
            f"(1 | {':'.join(['person', *own])})" for own in random_terms(design)[:-1]
        )
        exact = "lmerControl('bobyqa', optCtrl = list(rhobeg = 0.1, rhoend = 1e-10))"
        fixed = " * ".join(design.levels)
        return (
            f"fit <- lmerTest::lmer(value ~ {fixed} + {terms}, d, control = {exact})\n"
            "show(anova(fit)); show(as.data.frame(VarCorr(fit))['vcov'])"
        )

    tables = in_r(cases, tmp_path, fit)
    for cells in cases:
        model = MixedModel(cells)
        for row in next(tables):
            own = model.f_test(cells.design.effect(row[""].split(":")))
            known = figures(row, "F value", "NumDF", "DenDF", "Pr(>F)")
            assert (*own[:3], own.p) == pytest.approx(known, **FOUR_FIGURES)
        variances = sorted(float(row["vcov"]) for row in next(tables))
        assert sorted(model.variances) == pytest.approx(variances, rel=1e-4, abs=1e-6)
        check_pairs(model, cells.design, tables, **FOUR_FIGURES)
