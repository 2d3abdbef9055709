"""Tests every measure as the design allows, and corrects each family of tests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from app.analysis.ratings import Series
from app.analysis.results import Results
from app.analysis.statistics.anova import Anova
from app.analysis.statistics.design import Cells, Design, Hypothesis, Pair
from app.analysis.statistics.mixed_model import MixedModel
from app.analysis.statistics.outcomes import FTest, TTest
from app.common.codebook import Row
from app.study.analysis_plan import VISIT, AnalysisPlan, Contrast, factors_in, matching

PRIMARY, EXPLORATORY = "primary", "exploratory"
_ABOUT = {"family": str, "method": str, "people": int, "synthetic": int}
_EFFECT_FIGURES = (
    "f", "df1", "df2", "p", "p_corrected", "epsilon", "partial_eta2", "partial_eta2_low",
    "partial_eta2_high", "generalised_eta2",
)  # fmt: skip
_CONTRAST_FIGURES = (
    "estimate", "low", "high", "se", "t", "df", "p", "p_holm", "p_corrected",
    "d", "d_low", "d_high",
)  # fmt: skip


class Fitted(NamedTuple):
    """One model of a measure, with the tests that were taken from it."""

    cells: Cells
    by_phase: bool
    effects: list[Row]
    contrasts: list[Row]


@dataclass
class Finding:
    series: Series
    is_primary: bool
    models: list[Fitted] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)  # why something was not tested

    @property
    def effects(self) -> list[Row]:
        return [row for model in self.models for row in model.effects]

    @property
    def contrasts(self) -> list[Row]:
        return [row for model in self.models for row in model.contrasts]


def findings_of(results: Results) -> list[Finding]:
    findings = [_finding(results, series) for series in results.series]
    correct(
        [row for own in findings for row in own.effects],
        [row for own in findings for row in own.contrasts],
    )
    return findings


def _finding(results: Results, series: Series) -> Finding:
    finding = Finding(series, results.is_primary(series))
    plan = results.plan if finding.is_primary else AnalysisPlan()
    about = {"measure": series.title, "synthetic": int(results.is_synthetic)}
    by_phase = results.cells_by_phase(series)
    whole = results.cells(series)
    # Effects without the phase come from whole trials, so that they match the reported means.
    for cells in (whole, by_phase) if by_phase else (whole,):
        phase = results.phase.name if results.phase and cells is by_phase else None
        if not (obstacle := cells.obstacle()):
            finding.models.append(fitted(cells, plan, about, phase))
        elif not finding.obstacles and (cells.design.factors or not by_phase):
            finding.obstacles.append(f"by phase, {obstacle}" if phase else obstacle)
    if finding.models and not finding.effects:
        finding.obstacles.append("people do not differ in any effect, which leaves no error term")
    tested = [row["pair"] for row in finding.contrasts if row["family"] == PRIMARY]
    if finding.models and len(tested) < len(plan.contrasts):
        finding.obstacles.append("a planned contrast, which lacks values at one of its levels")
    return finding


def fitted(cells: Cells, plan: AnalysisPlan, about: Row, phase: str | None = None) -> Fitted:
    """Test a design's effects and pairs of levels. With `phase`, take only those of that factor."""
    design, model = cells.design, MixedModel(cells) if cells.missing else Anova(cells)
    about = about | {"method": model.METHOD, "people": len(cells.values)}
    primary = [own.name for own in primary_effects(plan, design, phase)]
    effects = [
        about | {"effect": own.name, "family": _family(own.name in primary)} | _of_f(test)
        for own in design.effects()
        if (not phase or phase in own.factors) and (test := model.f_test(own))
    ]
    planned = planned_pairs(plan, design)
    named = {(own.factor, frozenset(own[1:3])) for own in planned if not own.at}
    others = [own for own in design.pairs() if (own.factor, frozenset(own[1:3])) not in named]
    contrasts = []
    for pair in (own for own in (*planned, *others) if _is_of(phase, own)):
        if difference := model.t_test(design.difference(pair)):
            row = {"effect": pair.factor, "contrast": str(pair), "pair": pair}
            contrasts.append(about | row | {"family": _family(pair in planned)} | _of_t(difference))
    return Fitted(cells, bool(phase), effects, contrasts)


def _is_of(phase: str | None, pair: Pair) -> bool:
    return not phase or phase in (pair.factor, *dict(pair.at))


def primary_effects(plan: AnalysisPlan, design: Design, phase: str | None) -> Iterator[Hypothesis]:
    """Give the plan's effects; by default, those among the study's own factors."""
    own = design.levels.keys() - {VISIT, phase} or design.levels.keys()
    named = [factors_in(effect, design.levels) for effect in plan.effects or ()]
    for effect in design.effects() if plan.primary else ():
        if set(effect.factors) in named or (plan.effects is None and set(effect.factors) <= own):
            yield effect


def planned_pairs(plan: AnalysisPlan, design: Design) -> list[Pair]:
    def level(factor: str, typed: str) -> tuple[str, str]:
        factor = matching(factor, design.levels) or factor
        return factor, matching(typed, design.levels.get(factor, ())) or typed

    def as_pair(contrast: Contrast) -> Pair:
        (factor, first), (_, second) = (level(contrast.factor, own) for own in contrast.levels)
        return Pair(factor, first, second, tuple(level(*own) for own in contrast.at.items()))

    return list(dict.fromkeys(filter(design.allows, map(as_pair, plan.contrasts))))


def correct(effects: Sequence[Row], contrasts: Sequence[Row]) -> None:
    """Add Holm's corrected p values. Each primary effect is a family over the primary measures."""
    families: defaultdict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in effects:
        families["effects", row["effect"] if row["family"] == PRIMARY else ""].append(row)
    for row in contrasts:
        families["contrasts", row["family"]].append(row)
    for rows in families.values():
        _holm(rows, "p_corrected")
    pairwise: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in (row for row in contrasts if not row["pair"].at):
        pairwise[row["measure"], row["effect"]].append(row)
    for rows in pairwise.values():
        _holm(rows, "p_holm")


def _holm(rows: Sequence[Row], column: str) -> None:
    """statsmodels has this too, but collects garbage at each call, which takes seconds in all."""
    rows = sorted(rows, key=lambda row: row["p"])
    scaled = [row["p"] * (len(rows) - rank) for rank, row in enumerate(rows)]
    for row, p in zip(rows, np.maximum.accumulate(scaled), strict=True):
        row[column] = min(1.0, float(p))


def _family(is_primary: bool) -> str:
    return PRIMARY if is_primary else EXPLORATORY


def _of_f(test: FTest) -> Row:
    low, high = test.partial_eta2_interval()
    sizes = {"partial_eta2": test.partial_eta2, "partial_eta2_low": low, "partial_eta2_high": high}
    return test._asdict() | {"p": test.p} | sizes


def _of_t(test: TTest) -> Row:
    row = test._asdict() | {"t": test.t, "p": test.p, "d": test.d}
    ends = (*test.interval(), *test.d_interval())
    return row | dict(zip(("low", "high", "d_low", "d_high"), ends, strict=True))


def effects_table(findings: Iterable[Finding]) -> pl.DataFrame:
    rows = [row for own in findings for row in own.effects]
    return _table(rows, ("measure", "effect"), _EFFECT_FIGURES)


def contrasts_table(findings: Iterable[Finding]) -> pl.DataFrame:
    rows = [row for own in findings for row in own.contrasts]
    return _table(rows, ("measure", "effect", "contrast"), _CONTRAST_FIGURES)


def _table(rows: list[Row], names: Iterable[str], figures: Iterable[str]) -> pl.DataFrame:
    schema: dict[str, Any] = dict.fromkeys(names, str) | dict.fromkeys(figures, float) | _ABOUT
    return pl.DataFrame(
        {key: [row.get(key) for row in rows] for key in schema}, schema, strict=False
    )
