"""Rule-made labels for the four states of Boussemart et al. (2011), section III.B.

The paper describes its states but gives no rules, so these are our reading of it.
"""

from collections.abc import Sequence

STATES = ("normal navigation", "monitoring", "visual task", "threat navigation")

_OF_MODE = {"goal": STATES[0], "engage": STATES[2], "waypoint_add_delete": STATES[3]}
_LEADS_UP_MS = 15_000


def rule_labels(actions: Sequence[tuple[int, str, int | None, bool]]) -> list[str | None]:
    """Label each action, which is given as its time, symbol, vehicle and whether it was assisted.

    A selection takes the label of the operation that it leads up to: the next action, if that is on
    the same vehicle and within 15 s. Otherwise it is monitoring. Moving a waypoint fits none of the
    paper's descriptions, so it stays unlabelled, as does a selection that leads up to it.
    """
    labels: list[str | None] = []
    following: tuple[int, int | None] | None = None
    for time_ms, symbol, vehicle, _ in reversed(actions):
        mode = symbol.partition(".")[2]
        if not mode.startswith("select"):
            labels.append(_OF_MODE.get(mode))
        elif following and following[1] == vehicle and following[0] - time_ms <= _LEADS_UP_MS:
            labels.append(labels[-1])
        else:
            labels.append(STATES[1])
        following = time_ms, vehicle
    return labels[::-1]
