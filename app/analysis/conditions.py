"""Each trial's condition, the factors that they make, and how balanced the orders are."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from app.analysis.selection import STAND_INS, TrialSelection
from app.analysis.statistics.design import LEAST_IN_A_GROUP, Factor
from app.analysis.study_tables import ReadSession
from app.common.errors import Refusal
from app.store.listing import StoredTrial
from app.store.reader import Reader
from app.store.sessions import SessionReader, StoredSession
from app.study.analysis_plan import VISIT, visit_name
from app.study.orders import cycle_length, names, order_for
from app.study.protocol import Protocol
from app.study.stored import stored_protocol


def protocols(reader: Reader, sessions: Sequence[StoredSession]) -> dict[str, Protocol]:
    """Each study as its last participant had it."""
    found = {}
    for name, session in {session.study: session for session in sessions}.items():
        with suppress(Refusal):  # its copy is damaged
            found[name] = stored_protocol(SessionReader(reader.connection), session)
    return found


def with_visits(chosen: TrialSelection, sessions: Sequence[ReadSession]) -> TrialSelection:
    """Make the visit a factor, where people meet one condition in several visits."""
    plans = {own.session.session_id: own.plan for own in sessions}

    studies = {plan.study for plan in plans.values() if plan.repeats_conditions}
    trials = []
    for trial in chosen.trials:
        if trial.dataset in studies and trial.step and (plan := plans.get(trial.session_id or 0)):
            visit = {VISIT: visit_name(plan.steps[trial.step - 1].visit)}
            trial = trial._replace(conditions=(trial.conditions or {}) | visit)
        trials.append(trial)
    return chosen._replace(trials=trials)


def condition_names(chosen: TrialSelection, studies: Mapping[str, Protocol]) -> dict[int, str]:
    """By trial, in the study file's order: a study's levels; elsewhere scenario and assistant."""
    level_order = {
        (study, factor.name, level.name): place
        for study, protocol in studies.items()
        for factor in protocol.factors
        for place, level in enumerate(factor.levels)
    }
    keys = {}
    for trial in chosen.trials:
        levels = trial.conditions or {}
        parts = list(levels.values()) or [
            trial.scenario or "unknown scenario",
            trial.assistant or "",
            trial.policy or "",
        ]
        if len(chosen.datasets) > 1:
            parts.insert(0, trial.dataset)
        if trial.purpose != "mission":
            parts.append(trial.purpose)
        places = [
            (level_order.get((trial.dataset, *level), 0), _naturally(level[1]))
            for level in levels.items()
        ]
        keys[trial.trial_id] = trial.dataset, places, " / ".join(filter(None, parts))
    return {trial_id: key[-1] for trial_id, key in sorted(keys.items(), key=lambda e: e[1])}


def _naturally(text: str) -> list[str]:
    """Give a key by which 4 comes before 12."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", text)]


def levels_of(trial: StoredTrial, is_pooled: bool) -> dict[str, str]:
    """Give a trial's levels. Without conditions, its scenario and aids stand in as factors."""
    levels = dict(trial.conditions or {})
    if not (levels or trial.session_id):
        levels = {name: getattr(trial, name) or "none" for name in STAND_INS}
    return levels | ({"dataset": trial.dataset} if is_pooled else {})


def factors_of(
    trials: Sequence[tuple[str, Mapping[str, str]]], studies: Mapping[str, Protocol]
) -> list[Factor]:
    """Find the factors that vary among some people's trials, in the study file's order."""
    stated = {own.name: own for protocol in studies.values() for own in protocol.factors}
    factors = []
    for name in dict.fromkeys([*stated, *(name for _, levels in trials for name in levels)]):
        met = {(who, levels[name]) for who, levels in trials if name in levels}
        people = Counter(level for _, level in met)
        written = [level.name for level in stated[name].levels] if name in stated else []
        levels = [own for own in written if own in people]
        levels += sorted(people.keys() - levels, key=_naturally)
        is_within = len(met) > len({who for who, _ in met})
        is_within |= name == VISIT or (name in stated and stated[name].varies == "within")
        # A stray trial of another scenario must not stop the rest from being tested.
        common = [level for level in levels if people[level] >= LEAST_IN_A_GROUP]
        if name in STAND_INS and name not in stated and len(common) > 1:
            levels = common
        if len(levels) > 1:
            factors.append(Factor(name, tuple(levels), is_within))
    return factors


def balance(
    chosen: TrialSelection, sessions: Sequence[StoredSession], studies: Mapping[str, Protocol]
) -> Iterator[dict[str, Any]]:
    """For each study and kind of session in use, how many people have had each order."""
    for study, kind in dict.fromkeys(trial.person[:2] for trial in chosen.trials):
        own = [s for s in sessions if (s.study, s.kind) == (study, kind)]
        if not own or study not in studies or (cycle := cycle_length(studies[study])) < 2:
            continue
        counts = Counter((session.order_number, _status(session)) for session in own)
        numbers = range(1, max(cycle, *(session.order_number for session in own)) + 1)
        orders = [
            {"number": n, "conditions": _in_words(studies[study], n) if n <= cycle else ""}
            | {status: counts[n, status] for status in ("finished", "unfinished", "dropped_out")}
            for n in numbers
        ]
        is_even = len({order["finished"] for order in orders}) == 1
        yield {"study": study, "kind": kind, "orders": orders, "is_even": is_even}


def _status(session: StoredSession) -> str:
    if session.dropped_out:  # or screened out
        return "dropped_out"
    return "finished" if session.finished_utc else "unfinished"


def _in_words(protocol: Protocol, number: int) -> str:
    order = order_for(protocol, number - 1)
    in_turn = order.within if protocol.order != "shuffled" else []
    within = ", ".join(" / ".join(names(condition).values()) for condition in in_turn)
    return ": ".join(filter(None, [" / ".join(names(order.between).values()), within]))
