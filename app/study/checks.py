"""Faults in a study's design that no single setting shows."""

import re
from collections.abc import Iterator
from itertools import combinations
from math import prod
from typing import Any

from app.common.files.reading import leaves
from app.common.files.text import is_blank
from app.study.protocol import PAGES, Factor, Protocol
from app.study.treatments import written
from app.trial.config import FREE_PLAY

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
    for number, step in enumerate(steps, 1):
        if step.text and (cause := page_problem(step.text)):
            yield f"steps, item {number}.text: {cause}"
    for first, second in combinations(protocol.factors, 2):
        if first.name.casefold() == second.name.casefold():
            yield f'factors: two are called "{first.name}"'
        for key in sorted(_keys_set(first) & _keys_set(second)):
            yield f'factors: "{first.name}" and "{second.name}" both set {key}'


def page_problem(text: str) -> str | None:
    if is_blank(text):
        return "is blank, so the page would have nothing to read"
    if re.match(r"\s*(<!doctype html|<html|<\?xml|\{\\rtf)", text, re.IGNORECASE):
        return 'is a web page or rich text, whose codes would show; save it as "Plain Text"'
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
