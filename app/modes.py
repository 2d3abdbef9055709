"""From what someone asked for to the trials that follow: a mission, practice, tutorial or demo."""

from dataclasses import replace
from typing import Any, Literal

from app.files.reading import overlay
from app.trial import OPEN_ENDED_S, Setup
from sim.core.kinds import family
from sim.core.scenario import Scenario

Mode = Literal["mission", "practice", "tutorial", "demo"]

_TUTORIAL_SEED = 1  # so that everyone is taught on the same map


def trials_for(mode: Mode, setup: Setup) -> list[Setup]:
    match mode:
        case "mission":
            return [setup]
        case "demo":
            player = setup.player or "expert"
            name = f"{player} (paced)" if isinstance(player, str) else player.name
            return [replace(setup, participant=None, assistant=None, operator=name)]
        case "practice":
            return [practice(setup)]
        case "tutorial":
            return [tutorial(setup), practice(setup)]


def practice(setup: Setup, duration_s: float | None = None) -> Setup:
    scenario = practice_scenario(setup.scenario, duration_s)
    return replace(setup, scenario=scenario, rehearsal="practice")


def tutorial(setup: Setup) -> Setup:
    scenario = tutorial_scenario(setup.scenario)
    return replace(
        setup, scenario=scenario, seed=_TUTORIAL_SEED, assistant=None, rehearsal="tutorial"
    )


def practice_scenario(scenario: Scenario, duration_s: float | None = None) -> Scenario:
    return _changed(scenario, {"duration_s": duration_s or OPEN_ENDED_S})


def tutorial_scenario(scenario: Scenario) -> Scenario:
    """One vehicle of each kind, more targets and hardly any hazards, as in the original."""
    fleet, targets = scenario.fleet, scenario.targets
    families = list(map(family, fleet.vehicles))
    firsts = [families.index(own) for own in dict.fromkeys(families)]
    greys = range(1, 11) if set(families) == {"hale"} else (2, 4)
    changes = {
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
        "hazards": {"count": 3, "places": [], "move_every_s": 80},
    }
    return _changed(scenario, changes)


def _changed(scenario: Scenario, changes: dict[str, Any]) -> Scenario:
    """A rehearsal has no script, and uses up none of the mission's pictures."""
    search: dict[str, Any] = {"photos": [], "sequence": None, "round": 1000}
    rehearsal = {"duration_s": OPEN_ENDED_S, "search": search, "script": []}
    return Scenario.model_validate(overlay(scenario.model_dump(), rehearsal | changes))
