"""What a tutorial must teach, and what it may say, for the missions that follow it."""

from collections.abc import Sequence
from typing import Literal

from app.extensions.assistants import AssistantConfig
from app.trial.policy import Policy
from sim.core.commands import AutomationLevel
from sim.core.scenario import Scenario
from sim.core.script_entries import ScriptEntry
from sim.core.settings import Settings

_LEVELS: tuple[AutomationLevel, ...] = ("manual", "consent", "exception")
_PROBES = ("rating", "detection", "chat", "freeze", "interruption")

Damage = Literal["none", "harmless", "disabling", "sometimes_disabling"]
# By whether damage disables, in the missions that have hazards.
_DAMAGE: dict[tuple[bool, ...], Damage] = {
    (): "none", (False,): "harmless", (True,): "disabling", (False, True): "sometimes_disabling",
}  # fmt: skip
Mission = tuple[Scenario, AssistantConfig | None, Policy | None]


class Syllabus(Settings):
    damage: Damage
    hazards_move: bool
    assigns_nearest: bool
    levels: tuple[AutomationLevel, ...] = ()
    is_switched: bool = False
    keys: tuple[str, ...] = ()  # that switch a policy's rules
    has_cues: bool = False
    fleet_changes: bool = False
    probes: tuple[ScriptEntry, ...] = ()  # one of each kind


def syllabus_of(missions: Sequence[Mission]) -> Syllabus:
    scenarios = [scenario for scenario, _, _ in missions]
    rules = [rule for _, _, policy in missions if policy for rule in policy.rules]
    levels = {rule.automation for rule in rules}
    # A user's own policy may set any level, and cue or take vehicles away.
    has_class = any(policy and policy.own for _, _, policy in missions)
    for _, assistant, policy in missions:
        if assistant:
            levels |= set(_LEVELS) if policy and policy.own else {assistant.level}
    risky = [
        scenario for scenario in scenarios if scenario.hazards.count or scenario.entries("hazard")
    ]
    disabling = {bool(scenario.fleet.disabling_damage) for scenario in risky}
    probes = {
        (entry.type, entry.stimulus, entry.key): entry
        for kind in _PROBES
        for scenario in scenarios
        for entry in reversed(scenario.entries(kind))
    }
    return Syllabus(
        damage=_DAMAGE[tuple(sorted(disabling))],
        hazards_move=all(scenario.hazards.move_every_s for scenario in risky),
        assigns_nearest=any(scenario.assignment == "nearest" for scenario in scenarios),
        levels=tuple(level for level in _LEVELS if level in levels),
        is_switched=has_class or any(rule.automation for rule in rules),
        keys=tuple(dict.fromkeys(rule.key for rule in rules if rule.key)),
        has_cues=has_class or any(rule.cue for rule in rules),
        fleet_changes=has_class
        or any(rule.vehicles for rule in rules)
        or any(phase.vehicles for scenario in scenarios for phase in scenario.phases),
        probes=tuple(probes.values()),
    )
