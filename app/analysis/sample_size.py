"""How many people a study's own tests need, from a pilot or from a stated effect size."""

from collections.abc import Callable, Iterator, Sequence
from math import sqrt
from pathlib import Path
from typing import Any, NamedTuple

from app.analysis.findings import planned_pairs, primary_effects
from app.analysis.ratings import Series
from app.analysis.results import Results
from app.analysis.selection import TrialSelection
from app.analysis.statistics import power as simulation
from app.analysis.statistics.design import Design, Factor, Hypothesis
from app.analysis.statistics.power import Population
from app.common import codebook
from app.common.errors import Refusal, did_you_mean
from app.common.limits import check_limits
from app.common.progress import Track
from app.store.reader import Reader, open_reader
from app.study.analysis_plan import AnalysisPlan, factors_in, matching
from app.study.orders import cycle_length
from app.study.study import Study

FROM_USER_MODELS = (
    "These trials are synthetic. User models understate how people differ, "
    "so real people will need to be more."
)
_FROM_A_PILOT = (
    "A pilot's effect is uncertain, and on average too large. The range is for the ends of its "
    "80 % interval; plan for the cautious end."
)


class PowerRequest(NamedTuple):
    measure: str | None = None
    effect: str | None = None
    d: float | None = None
    eta2: float | None = None
    target: float = 0.8
    seed: int = 0

    @property
    def is_stated(self) -> bool:
        return self.d is not None or self.eta2 is not None

    def checked(self) -> "PowerRequest":
        check_limits(d=self.d, eta2=self.eta2, target=self.target, seed=self.seed)
        if self.d is not None and self.eta2 is not None:
            raise Refusal("give the effect size as d or as eta2, not both")
        if self.is_stated and self.measure:
            raise Refusal("measure: has no effect, since a stated effect size holds for any")
        return self


class _Test(NamedTuple):
    name: str
    hypothesis: Hypothesis
    alpha: float


def sample_size(
    request: PowerRequest,
    study: str | Path | None,
    db: Path,
    choose: Callable[[Reader], TrialSelection],
    track: Track = iter,
) -> dict[str, Any]:
    """Take the design from the study file if there is one, and otherwise from the trials."""
    if request.checked().is_stated and study:
        return _from_study(Study(study), request)
    if study:
        raise Refusal(
            f"{study}: give it an effect size, as --d or --eta2. To start from a pilot's trials, "
            "leave the file out and add --include pilot"
        )
    with open_reader(db) as reader:
        chosen = choose(reader)
        result = _from_results(Results(reader, chosen, track), request)
    return result | {"trials": len(chosen.trials), "left_out": chosen.left_out}


def _from_study(study: Study, request: PowerRequest) -> dict[str, Any]:
    protocol = study.protocol
    between = {own.name for own in protocol.factors if own.varies == "between"}
    design = Design(Factor(n, tuple(own), n not in between) for n, own in study.levels.items())
    others = [n for n in design.levels if n not in {own.name for own in protocol.factors}]
    return _stated(design, protocol.analysis, cycle_length(protocol), others, request)


def _from_results(results: Results, request: PowerRequest) -> dict[str, Any]:
    orders = max(map(cycle_length, results.studies.values()), default=1)
    phases = [results.phase] if results.phase else []
    others = [own.name for own in phases]
    if request.is_stated:
        return _stated(Design([*results.factors, *phases]), results.plan, orders, others, request)
    curves, notes = [], [*([FROM_USER_MODELS] if results.is_synthetic else ()), _FROM_A_PILOT]
    design = Design([*results.factors, *phases])
    wanted = [test.name for test in _tests(design, results.plan, others, request)]
    for series in _measures(results, request):
        left = list(wanted)
        for cells in filter(None, (results.cells(series), results.cells_by_phase(series))):
            cells = cells.complete()
            if cells.sizes.min() < 2 or cells.sizes.sum() < len(cells.sizes) + 2:
                continue
            for test in _tests(cells.design, results.plan, others, request, is_strict=False):
                if test.name in left and (seen := simulation.as_in_pilot(cells, test.hypothesis)):
                    left.remove(test.name)
                    about = {"measure": series.title, "pilot_people": len(cells.values)}
                    curves.append(about | _curve(test, seen, orders, request))
        notes += [
            f"{series.title}, {name}: too few people have every cell, or they are all alike."
            for name in left
        ]
    if not curves:
        raise Refusal(f"{notes[-1]} State an effect size with --d or --eta2")
    return {
        "target": request.target,
        "synthetic": results.is_synthetic,
        "curves": curves,
        "notes": notes,
    }


def _measures(results: Results, request: PowerRequest) -> list[Series]:
    if not request.measure:
        return list(filter(results.is_primary, results.series)) or results.series[:1]
    if found := [own for own in results.series if own.is_called(request.measure)]:
        return found
    if column := matching(request.measure, codebook.measure_titles()):
        return [results.of_the_trials(column)]
    known = [name for own in results.series for name in own.other_names[:2]]
    raise Refusal(
        f'measure: there is no "{request.measure}"; {did_you_mean(request.measure, known)}'
    )


def _stated(
    design: Design, plan: AnalysisPlan, orders: int, others: Sequence[str], request: PowerRequest
) -> dict[str, Any]:
    curves, notes = [], []
    for test in _tests(design, plan, others, request):
        own, eta2 = test.hypothesis, request.eta2
        if request.d is not None:
            if len(own.between) * len(own.within) > 1:
                notes.append(f"{test.name} compares more than two means, so it needs --eta2.")
                continue
            eta2 = simulation.eta2_of_d(own, request.d)
        population = simulation.stated(own, eta2 or 0)
        curves.append({"measure": None} | _curve(test, [population], orders, request))
    if not curves:
        raise Refusal(notes[0].rstrip("."))
    notes.append(
        "This assumes normal errors and sphericity. The range is the simulation's own error."
    )
    return {"target": request.target, "synthetic": False, "curves": curves, "notes": notes}


def _tests(
    design: Design,
    plan: AnalysisPlan,
    others: Sequence[str],
    request: PowerRequest,
    is_strict: bool = True,
) -> Iterator[_Test]:
    """Yield the primary tests, each at the alpha of its family's first step in Holm's method."""
    if is_strict and not design.factors:
        raise Refusal("no factor varies, so there is nothing to test")
    measures = max(1, len(plan.primary))
    if request.effect:
        if None not in (names := factors_in(request.effect, design.levels)):
            own = design.effect(list(filter(None, names)))
            yield _Test(own.name, own, plan.alpha / measures)
        elif is_strict:
            known = [own.name for own in design.effects()]
            raise Refusal(
                f'effect: there is no "{request.effect}"; {did_you_mean(request.effect, known)}'
            )
        return
    plan = plan if plan.primary else plan.model_copy(update={"primary": ("any",)})
    for own in primary_effects(plan, design, others[-1] if others else None):
        yield _Test(own.name, own, plan.alpha / measures)
    for pair in planned_pairs(plan, design):
        yield _Test(str(pair), design.difference(pair), plan.alpha / measures / len(plan.contrasts))


def _curve(
    test: _Test, populations: list[Population], orders: int, request: PowerRequest
) -> dict[str, Any]:
    """`populations` are the likeliest, and for a pilot those with the least and greatest effect."""
    sizes = simulation.possible_sizes(len(populations[0].means), orders)
    needed = [
        simulation.needed(own, sizes, request.target, test.alpha, request.seed)
        for own in populations
    ]
    rows = []
    for people in simulation.points(sizes, needed[0]):
        power, *ends = (
            simulation.power(own, people, test.alpha, request.seed) for own in populations
        )
        reach = 1.96 * sqrt(power * (1 - power) / simulation.STUDIES)
        low, high = ends or (max(0, power - reach), min(1, power + reach))
        rows.append(
            {"people": people, "power": power, "low": min(low, power), "high": max(high, power)}
        )
    ratio = populations[0].ratio
    curve: dict[str, Any] = {
        "effect": test.name,
        "alpha": test.alpha,
        "partial_eta2": ratio / (1 + ratio),
    }
    curve |= {
        "set_size": sizes.step,
        **dict(zip(("needed", "cautious", "hopeful"), needed, strict=False)),
    }
    return curve | {"points": rows}
