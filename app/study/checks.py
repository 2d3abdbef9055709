"""Faults in a study's design that no single setting shows."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import prod
from typing import Any

from app.common.errors import did_you_mean
from app.common.files.reading import leaves
from app.study.pages import page_problem
from app.study.protocol import PAGES, Factor, Protocol, StudyStep
from app.study.treatments import written
from app.trial.config import FREE_PLAY
from app.trial.instruments import GEOMETRY_NEEDED

_MAX_CONDITIONS, _MAX_STEPS = 64, 1000


def is_too_large(protocol: Protocol) -> bool:
    within = prod(len(f.levels) for f in protocol.factors if f.varies == "within")
    steps = sum(step.repeat * (within if step.per_condition else 1) for step in protocol.steps)
    return steps > _MAX_STEPS or prod(len(f.levels) for f in protocol.factors) > _MAX_CONDITIONS


def design_problems(protocol: Protocol) -> Iterator[str]:
    steps, types = protocol.steps, [step.type for step in protocol.steps]
    if is_too_large(protocol):
        yield f"is too large: the limits are {_MAX_CONDITIONS} conditions and {_MAX_STEPS} steps"
    if protocol.name == FREE_PLAY:
        yield f'name: "{FREE_PLAY}" is kept for trials outside studies'
    has_within = any(factor.varies == "within" for factor in protocol.factors)
    if has_within and not any(step.per_condition and step.type == "trial" for step in steps):
        yield "steps: a within factor needs a trial with per_condition = true"
    if "consent" in types:
        at = types.index("consent")
        if types.count("consent") > 1:
            yield "steps: there can be only one consent step"
        for number, step in enumerate(steps[: at + 1], 1):
            if step.type not in PAGES or step.per_condition:
                yield f"steps, item {number}: nothing may be recorded or repeated before consent"
            elif step.only:
                yield f"steps, item {number}.only: up to consent, everyone sees the same"
    for number, step in enumerate(steps, 1):
        if step.text and (cause := page_problem(step.text)):
            yield f"steps, item {number}.text: {cause}"
    if protocol.lacks_geometry:
        yield GEOMETRY_NEEDED
    if "gaze_check" in types and not protocol.gaze:
        number = types.index("gaze_check") + 1
        yield f"steps, item {number}: a gaze_check needs a stream, named by gaze"
    yield from _flow_problems(protocol)
    for first, second in combinations(protocol.factors, 2):
        if first.name.casefold() == second.name.casefold():
            yield f'factors: two are called "{first.name}"'
        for key in sorted(_keys_set(first) & _keys_set(second)):
            yield f'factors: "{first.name}" and "{second.name}" both set {key}'


def _flow_problems(protocol: Protocol) -> Iterator[str]:
    factors = {factor.name.casefold(): factor for factor in protocol.factors}
    names = [step.name.casefold() for step in protocol.steps if step.name]
    for number, step in enumerate(protocol.steps, 1):
        place = f"steps, item {number}"
        if step.name and names.count(step.name.casefold()) > 1:
            yield f'{place}.name: another step is called "{step.name}" too'
        for name, wanted in step.only.items():
            if cause := _only_problem(step, factors.get(name.casefold()), name, wanted, protocol):
                yield f"{place}.only.{name}: {cause}"
        if step.type == "briefing" and not any(_briefed_by(f, step) for f in protocol.factors):
            yield f"{place}: no level has a briefing for it; a within factor's needs per_condition"
    briefings = [step for step in protocol.steps if step.type == "briefing"]
    for number, factor in enumerate(protocol.factors, 1):
        has_some = any(level.briefing for level in factor.levels)
        if has_some and not any(_briefed_by(factor, step) for step in briefings):
            own = " with per_condition = true" if factor.varies == "within" else ""
            yield f'factors, item {number}: briefing: needs a step of type "briefing"{own}'
    if "visit" in factors and any(step.type == "visit" for step in protocol.steps):
        yield 'factors: "visit" is the name of the visits\' own factor; choose another'


def _briefed_by(factor: Factor, step: StudyStep) -> bool:
    is_its_turn = (factor.varies == "within") == step.per_condition
    return is_its_turn and any(level.briefing for level in factor.levels)


def _only_problem(
    step: StudyStep, factor: Factor | None, name: str, wanted: Sequence[str], protocol: Protocol
) -> str | None:
    if factor is None:
        return f"there is no such factor; {did_you_mean(name, [f.name for f in protocol.factors])}"
    levels = [level.name for level in factor.levels]
    for stray in (own for own in wanted if own.casefold() not in map(str.casefold, levels)):
        return f'there is no level "{stray}"; {did_you_mean(stray, levels)}'
    if factor.varies == "within" and not step.per_condition:
        return "that factor varies within people, so the step needs per_condition = true"
    return None


def _keys_set(factor: Factor) -> set[str]:
    return {key for level in factor.levels for key, _ in leaves(written(level))}


def tables(data: dict[str, Any], place: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """The study's own table and those of its steps, factors and levels, however malformed."""
    yield place, data
    for key in ("steps", "factors", "levels"):
        entries = data.get(key)
        for number, entry in enumerate(entries[:200] if isinstance(entries, list) else (), 1):
            if isinstance(entry, dict):
                yield from tables(entry, f"{place}{key}, item {number}.")
