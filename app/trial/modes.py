"""From what someone asked for to the trials that follow: a mission, practice, tutorial or demo."""

from dataclasses import replace
from typing import Any, Literal

from app.common.files.reading import deep_merge
from app.trial.config import OPEN_ENDED_S, TrialConfig
from app.trial.syllabus import Syllabus, syllabus_of
from sim.core.kinds import family
from sim.core.scenario import Scenario

Mode = Literal["mission", "practice", "tutorial", "demo"]

_TUTORIAL_SEED = 1  # so that everyone is taught on the same map


def trials_for(mode: Mode, config: TrialConfig) -> list[TrialConfig]:
    match mode:
        case "mission":
            return [config]
        case "demo":
            player = config.player or "expert"
            name = f"{player} (paced)" if isinstance(player, str) else player.name
            return [replace(config, participant=None, operator=name)]
        case "practice":
            return [practice(config)]
        case "tutorial":
            return [tutorial(config), practice(config)]


def practice(config: TrialConfig, duration_s: float | None = None) -> TrialConfig:
    scenario = practice_scenario(config.scenario, duration_s)
    return replace(config, scenario=scenario, rehearsal="practice")


def tutorial(config: TrialConfig, syllabus: Syllabus | None = None) -> TrialConfig:
    """Configure the tutorial for a syllabus; by default, for this one mission."""
    syllabus = syllabus or syllabus_of([(config.scenario, config.assistant, config.policy)])
    scenario = tutorial_scenario(config.scenario, syllabus)
    config = replace(config, syllabus=syllabus)
    return replace(
        config,
        scenario=scenario,
        seed=_TUTORIAL_SEED,
        assistant=None,
        policy=None,
        rehearsal="tutorial",
    )


def practice_scenario(scenario: Scenario, duration_s: float | None = None) -> Scenario:
    """Keep of the script only what has keys to learn: ratings and the detection task."""
    length_s = duration_s or OPEN_ENDED_S
    probes = [*scenario.entries("rating"), *scenario.entries("detection")]
    script = [entry.model_dump() for entry in probes if entry.first_s[-1] < length_s]
    return _changed(scenario, {"duration_s": length_s, "script": script})


def tutorial_scenario(scenario: Scenario, syllabus: Syllabus | None = None) -> Scenario:
    """One vehicle of each kind, more targets and hardly any hazards, as in the original."""
    fleet, targets = scenario.fleet, scenario.targets
    families = list(map(family, fleet.vehicles))
    firsts = [families.index(own) for own in dict.fromkeys(families)]
    greys = range(1, 11) if set(families) == {"hale"} else (2, 4)
    # The coach brings each probe on when its lesson comes, so its own time is out of the way.
    late = {"at_s": [OPEN_ENDED_S - 1], "every_s": [], "until_s": None, "vehicle": None}
    has_hazards = not syllabus or syllabus.damage != "none"
    changes = {
        "script": [entry.model_dump() | late for entry in (syllabus.probes if syllabus else ())],
        "search": {"until_right": True},
        "fleet": {
            "vehicles": [fleet.vehicles[index] for index in firsts],
            "places": [fleet.places[index] for index in firsts if index < len(fleet.places)],
            "disabling_damage": 0,
        },
        "targets": {
            "land": 7,
            "shore": 3,
            "land_places": targets.land_places[: targets.land],
            "shore_places": targets.shore_places[: targets.shore],
            "grey": list(greys) if "hale" in families else [],
            "grey_cycle": 10,
        },
        "hazards": {"count": 3 if has_hazards else 0, "places": [], "move_every_s": 80},
    }
    return _changed(scenario, changes)


def _changed(scenario: Scenario, changes: dict[str, Any]) -> Scenario:
    """Make a rehearsal's scenario: with no script or phases, and none of the mission's pictures."""
    search: dict[str, Any] = {"photos": [], "sequence": None, "round": 1000}
    rehearsal = {"duration_s": OPEN_ENDED_S, "search": search, "script": [], "phases": []}
    return Scenario.model_validate(
        deep_merge(deep_merge(scenario.model_dump(), rehearsal), changes)
    )
