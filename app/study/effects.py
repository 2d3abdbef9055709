"""What a study's settings really do: how its conditions differ, and which settings do nothing."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from app.common.files.reading import leaves
from app.extensions.assistants import AssistantConfig
from app.study.orders import Condition, names
from app.study.plan import PlannedStep
from app.study.protocol import ASSISTANCE, Factor, Protocol, StudyStep, Treatment
from app.trial import modes

# A tutorial takes some of these, though not all.
_PARTLY_USED = ("fleet.vehicles", "fleet.places", "targets.land_places", "targets.shore_places")


class MissionStep(NamedTuple):
    """A tutorial, practice or trial step, in one condition."""

    number: int
    step: StudyStep
    condition: Condition
    planned: PlannedStep
    assistant: AssistantConfig | None

    def has(self, treatment: Treatment) -> bool:
        return any(treatment is own for own in (self.step, *self.condition.values()))

    def settings(self) -> dict[str, Any]:
        """All that a participant could notice, or that the data depends on."""
        scenario, assistant = self.planned.scenario, self.assistant
        assert scenario
        settings = dict(leaves(scenario.model_dump(mode="json", exclude={"name", "description"})))
        settings |= self.planned.model_dump(include={"model", "show_inference"})
        settings["policy"] = self.planned.policy.label if self.planned.policy else "none"
        return settings | {"assistant": assistant.label if assistant else "none"}


def differences(missions: Sequence[MissionStep]) -> Iterator[dict[str, Any]]:
    """For each trial step that has conditions, the settings on which they disagree."""
    for number in dict.fromkeys(m.number for m in missions if m.step.type == "trial"):
        own = [(names(m.condition), m.settings()) for m in missions if m.number == number]
        first = own[0][1]
        keys = [key for key in first if any(other[key] != first[key] for _, other in own)]
        for levels, settings in own if len(own) > 1 else ():
            yield {"step": number, "levels": levels, "settings": {k: settings[k] for k in keys}}


def idle_settings(protocol: Protocol, missions: Sequence[MissionStep]) -> Iterator[str]:
    tables: list[tuple[str, Treatment]] = [
        (f"steps, item {number}", step) for number, step in enumerate(protocol.steps, 1)
    ]
    for number, factor in enumerate(protocol.factors, 1):
        place = f"factors, item {number}"
        tables += [(f"{place}.levels, item {n}", level) for n, level in enumerate(factor.levels, 1)]
        yield from (f"{place}: {problem}" for problem in _levelled_out(factor, missions))
    for place, treatment in tables:
        if own := [mission for mission in missions if mission.has(treatment)]:
            for problems in (_idle_assistance, _idle_in_scenario):
                yield from (f"{place}.{problem}" for problem in problems(treatment, own))


def _idle_assistance(treatment: Treatment, missions: list[MissionStep]) -> Iterator[str]:
    assistants = [m.assistant for m in missions if m.assistant and m.step.type != "tutorial"]
    for key in ASSISTANCE:
        if not assistants and getattr(treatment, key) is not None and not _is_off(treatment, key):
            yield f"{key}: has no effect, since there is no assistant"
    timed = [assistant for assistant in assistants if "veto_s" in assistant.model_fields_set]
    sets_it = treatment.veto_s is not None or "veto" in (treatment.assistant or "")
    if sets_it and timed and not any("level" in each.model_fields_set for each in timed):
        yield 'veto_s: has no effect without automation = "exception"'


def _is_off(treatment: Treatment, key: str) -> bool:
    """Whether a key only spells out a control condition: no automation, or no wrong advice."""
    return getattr(treatment, key) in (0, "manual", "off")


def _idle_in_scenario(treatment: Treatment, missions: list[MissionStep]) -> Iterator[str]:
    scenarios = [m.planned.scenario for m in missions if m.planned.scenario]
    if "search" in treatment.settings and all(s.engagement == "instant" for s in scenarios):
        yield 'settings.search: has no effect, since engagement is "instant"'
    if not isinstance(treatment, StudyStep):
        return
    if treatment.type == "trial":
        if treatment.duration_s and "duration_s" in treatment.settings:
            yield "duration_s: is also set in settings; set it once"
        return
    rehearse = modes.tutorial_scenario if treatment.type == "tutorial" else modes.practice_scenario
    before, after = (dict(leaves(s.model_dump())) for s in (scenarios[0], rehearse(scenarios[0])))
    for key, _ in leaves(treatment.settings):
        if key not in _PARTLY_USED and before.get(key) != after.get(key):
            yield f"settings.{key}: has no effect in a {treatment.type} step"


def _levelled_out(factor: Factor, missions: Sequence[MissionStep]) -> Iterator[str]:
    """Find levels that name different scenarios, whose every difference a step overrides."""
    trials = [mission for mission in missions if mission.step.type == "trial"]
    overrides = any(mission.step.settings or mission.step.duration_s for mission in trials)
    for pair in combinations(factor.levels, 2) if overrides else ():
        if pair[0].scenario != pair[1].scenario:
            first, second = ([m.settings() for m in trials if m.has(level)] for level in pair)
            if first == second:
                yield (
                    f'levels "{pair[0].name}" and "{pair[1].name}" name different scenarios, but '
                    "with the step's duration_s and settings their trials are the same"
                )
