"""The 36 features of Pickett, Aha and Trafton (2013), table 2."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise, product
from math import dist, nan
from statistics import fmean

from app.analysis.durations import mean_reaction, mean_until_served
from sim.core import events as ev
from sim.core.geometry import Point
from sim.core.route import Route, position
from sim.episodes import episodes_of
from sim.operators.planning.detours import cells_to_hazard

_ENGAGE = "engage target"
_ACTIONS: dict[type, str] = {
    ev.GoalSet: "change goal", ev.WaypointAdded: "add WP", ev.WaypointMoved: "change WP",
    ev.WaypointDeleted: "delete WP", ev.SearchStarted: _ENGAGE, ev.TargetDesignated: _ENGAGE,
    ev.TargetAcquired: _ENGAGE,
}  # fmt: skip
_NAMES = tuple(dict.fromkeys(_ACTIONS.values()))
_SAMPLE_MS = 10_000

HAZARD_DISTANCE = "average distance to hazard before action"
SPREAD, IDLE = "average distance between UAVs", "average UAV idle time"
GOAL_CHANGES = "tally: change goal"
NEED_POSITIONS = (HAZARD_DISTANCE, SPREAD)


def paper_features(events: Sequence[ev.TimedEvent], hazard_radius: float) -> dict[str, float]:
    """Compute the 36 features, in cells and seconds. An average of nothing is NaN.

    The two average times allow for waits and threats that were cut short.
    """
    episodes = episodes_of(events)
    fixes = {threat.end_index for threat in episodes.threats if threat.ending == "served"}
    done: list[tuple[int, str]] = []
    routes: dict[int, Route] = {}
    hazards: dict[int, Point] = {}
    distances, spreads = [], []
    score = sampled_ms = 0
    for index, (time_ms, actor, event, _) in enumerate(events):
        while len(routes) > 1 and sampled_ms < time_ms:
            places = [position(route, sampled_ms) for route in routes.values()]
            spreads.append(fmean(dist(a, b) for a, b in combinations(places, 2)))
            sampled_ms += _SAMPLE_MS
        vehicle = getattr(event, "vehicle", 0)
        action = _ACTIONS.get(type(event))
        if action and actor == "operator":
            done.append((time_ms, action))
            if action in ("add WP", "change WP") and index in fixes:
                route = routes.get(vehicle)
                if cells := route and cells_to_hazard(
                    route, time_ms, hazards.values(), hazard_radius
                ):
                    distances.append(cells)
        match event:
            case ev.RoutePlanned(_, route):
                routes[vehicle] = route
            case ev.HazardPlaced(hazard, place):
                hazards[hazard] = place
            case ev.HazardRemoved(hazard):
                del hazards[hazard]
        score += ev.points(event)

    tallies = Counter(action for _, action in done)
    bigrams = Counter(pairwise(action for _, action in done))
    seconds = -(-events[-1].time_ms // 1000) if events else 0
    return {
        **{f"tally: {name}": tallies[name] for name in _NAMES},
        "tally: NOP": seconds - len({time_ms // 1000 for time_ms, _ in done}),
        **{f"bigram tally: {a}→{b}": bigrams[a, b] for a, b in product(_NAMES, repeat=2)},
        HAZARD_DISTANCE: _average(distances),
        SPREAD: _average(spreads),
        IDLE: _or_nan(mean_until_served(episodes.waits)),
        "actions per score": len(done) / score if score else nan,
        "average time between hazard cross and action to fix": _or_nan(
            mean_reaction(episodes.threats)
        ),
    }


def _average(values: list[float]) -> float:
    return fmean(values) if values else nan


def _or_nan(value: float | None) -> float:
    return nan if value is None else value
