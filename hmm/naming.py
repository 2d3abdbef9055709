"""Names for states, read from what they emit, in the manner of Boussemart et al. (2011)."""

from collections import Counter
from collections.abc import Callable, Sequence

from hmm.model import Array, Hmm

_ACTIVITIES = {
    "select_sidebar": "monitoring",
    "select_map": "selection",
    "waypoint_edit": "threat navigation",
    "waypoint_add_delete": "threat navigation",
    "goal": "normal navigation",
    "engage": "visual task",
    "hale.engage": "designation",
}
_CLEAR_SHARE = 0.7  # a state is named after as few things as cover this much of it


def name_states(model: Hmm, symbols: Sequence[str]) -> tuple[str, ...]:
    following = model.transition @ model.emission
    names = [
        f"{_vehicles(emitted, symbols)}: {_doing(emitted, then, symbols)}"
        for emitted, then in zip(model.emission, following, strict=True)
    ]
    return tuple(
        f"{name} ({names[: index + 1].count(name)})" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    )


def _vehicles(emitted: Array, symbols: Sequence[str]) -> str:
    kinds = _leading(emitted, symbols, lambda symbol: symbol.partition(".")[0].upper())
    return "Fleet" if len(kinds) > 2 or "ALL" in kinds else " and ".join(kinds)


def _doing(emitted: Array, following: Array, symbols: Sequence[str]) -> str:
    if doing := _work(emitted, symbols):
        return " or ".join(doing)
    # A state that only selects is named after what it leads to, if that is clear.
    purposes = _leading(following, symbols, _activity)
    if len(purposes) == 1 and purposes != ["selection"]:
        return f"selecting for {purposes[0]}"
    return "selecting on the map"


def _work(emitted: Array, symbols: Sequence[str]) -> list[str]:
    """Name a state's activities. Selecting is part of any work, so beside others it goes unsaid."""
    work = [name for name in _leading(emitted, symbols, _activity) if name != "selection"]
    if len(work) > 1:
        work = ["navigation" if name.endswith("navigation") else name for name in work]
    return list(dict.fromkeys(work))[:2]


def _activity(symbol: str) -> str:
    return _ACTIVITIES.get(symbol) or _ACTIVITIES[symbol.partition(".")[2]]


def _leading(shares: Array, symbols: Sequence[str], group: Callable[[str], str]) -> list[str]:
    totals: Counter[str] = Counter()
    for symbol, share in zip(symbols, shares, strict=True):
        totals[group(symbol)] += share
    leading, covered = [], 0.0
    for name, share in totals.most_common():
        if covered < _CLEAR_SHARE:
            leading.append(name)
            covered += share
    return leading
