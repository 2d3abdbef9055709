"""What `reschu check` says about a sound study: its orders, its conditions and its length."""

from collections.abc import Iterable, Iterator
from typing import Any

from app.study.effects import differences
from app.study.orders import cycle_length, names, order_for
from app.study.plan import PlannedStep
from app.study.study import Study

# Rough guesses, for the steps that participants pace themselves.
_WORDS_PER_S, _ITEM_S, _TUTORIAL_S, _PRACTICE_S, _AROUND_A_TRIAL_S = 3, 6, 360, 300, 20
_GAZE_CHECK_S = 25
_SHUFFLED_SHOWN = 6


def expected_s(step: PlannedStep) -> float:
    match step.type:
        case "trial" if step.scenario:
            return step.scenario.duration_s + _AROUND_A_TRIAL_S
        case "gaze_check":
            return _GAZE_CHECK_S
        case "tutorial":
            return _TUTORIAL_S
        case "practice" | "break" | "rest":
            return step.duration_s or _PRACTICE_S
        case "questionnaire":
            return len(step.items()) * _ITEM_S
    return 5 + len((step.text or "").split()) / _WORDS_PER_S


def _minutes(steps: Iterable[PlannedStep]) -> int:
    return round(sum(expected_s(step) for step in steps if step.after_failing is None) / 60)


def overview(study: Study) -> dict[str, Any]:
    protocol, cycle = study.protocol, cycle_length(study.protocol)
    shown = max(cycle, _SHUFFLED_SHOWN) if protocol.order == "shuffled" else cycle
    orders = [order_for(protocol, slot) for slot in range(shown)]
    plans = [study.plan(order, "") for order in orders[:cycle]]
    return {
        "name": protocol.name,
        "order": protocol.order,
        "balanced_every": cycle,
        "steps": sum(step.after_failing is None for step in plans[0].steps),
        "minutes": max(_minutes(plan.steps) for plan in plans),
        "minutes_by_visit": [
            max(_minutes(step for step in plan.steps if step.visit == visit) for plan in plans)
            for visit in range(1, max(plan.visits for plan in plans) + 1)
        ],
        "orders": [
            {"between": names(order.between), "within": [names(each) for each in order.within]}
            for order in orders
        ],
        "differences": list(differences(study.missions)),
        "cautions": list(dict.fromkeys(_cautions(study))),
    }


def _cautions(study: Study) -> Iterator[str]:
    """Say what a rehearsal would not show."""
    unsimulated = ("pupil", "gaze_loss", *study.protocol.channel_signals)
    between = [own for own in study.protocol.factors if own.varies == "between"]
    first_groups = [own.levels[0].name for own in between]
    for rule in (r for m in study.missions if m.planned.policy for r in m.planned.policy.rules):
        if rule.signal in unsimulated:
            yield f"Simulated people have no {rule.signal}, so its rule stays off in a rehearsal."
        if rule.yoked_to and rule.yoked_to not in first_groups:
            yield (
                f'A yoked trial copies an earlier participant\'s trial of "{rule.yoked_to}", so '
                "run a pilot before the first real session."
            )
