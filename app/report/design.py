"""What the report takes from a study's design: its conditions, and how balanced its orders are."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from app.analysis.selection import TrialSelection
from app.analysis.study_tables import ReadSession
from app.common.errors import Refusal
from app.store.reader import Reader
from app.store.sessions import SessionReader, StoredSession
from app.study.orders import cycle_length, names, order_for
from app.study.plan import Plan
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

    def recurs(plan: Plan) -> bool:
        met = {(frozenset(s.conditions.items()), s.visit) for s in plan.steps if s.type == "trial"}
        return len(met) > len({levels for levels, _ in met})

    studies = {plan.study for plan in plans.values() if recurs(plan)}
    trials = []
    for trial in chosen.trials:
        if trial.dataset in studies and trial.step and (plan := plans.get(trial.session_id or 0)):
            visit = {"visit": f"visit {plan.steps[trial.step - 1].visit}"}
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
        places = [level_order.get((trial.dataset, *level), 0) for level in levels.items()]
        keys[trial.trial_id] = trial.dataset, places, " / ".join(filter(None, parts))
    return {trial_id: key[-1] for trial_id, key in sorted(keys.items(), key=lambda e: e[1])}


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
