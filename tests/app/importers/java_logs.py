"""A small made-up log in the Duke fork's format. Its clock passes midnight."""

from sim.core import events as ev

HEADER = "01/02/2015 23:58:00:5  Time / Invoker / Type / vIdx / log / Mouse X / Mouse Y"
PLAY = [
    ("23:59:50:80", 1, 104, 2, "right", -1, -1),
    ("23:59:51:0", 1, 22, 2, "begin", -1, -1),
    ("23:59:52:4", 0, 54, 2, "threat", 30, 40),
    ("23:59:52:5", 1, 26, 2, "goal; target[F]", 200, 50),
    ("23:59:55:0", 0, 51, 2, "near", 30, 40),
    ("00:00:01:0", 0, 53, 3, "at Target[B]", 60, 300),
    ("00:00:02:0", 0, 32, -1, "Target[B] red", 60, 300),
    ("00:00:02:1", 0, 54, 3, "threat", 90, 350),
    ("00:00:02:2", 1, 23, 3, "target[D]", 150, 400),
    ("00:00:02:3", 0, 21, 3, "target[D]", -1, -1),
    ("00:00:02:4", 1, 41, 3, "designated", -1, -1),
    ("00:00:05:0", 1, 101, 1, "tab", -1, -1),
    ("00:00:06:0", 1, 42, 1, "Target[A]", -1, -1),
    ("00:00:16:0", 1, 43, 1, "right", -1, -1),
    ("00:00:17:0", 1, 102, -1, "all", -1, -1),
]
END = ("00:07:40:80", 0, 92, -1, "End. user=null. scenario=4. total_damage=3", -1, -1)
AFTER_END = ("00:07:41:0", 1, 43, 4, "right", -1, -1)


def log_text(lines=(*PLAY, END, AFTER_END), header=HEADER):
    rows = [",     ".join(map(str, line[:-1])) + f",{line[-1]}" for line in lines]
    return "\r\n".join([header, *rows, ""])


def write_log(path, text=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((text or log_text()).encode())
    return path


def as_java_log(events):
    """Write a duke-4 mission as the Java program would: no opening, and consequences first."""
    lines, places = [], {}
    started = next(i for i, timed in enumerate(events) if timed.event == ev.MissionStarted())
    for index, (time_ms, actor, event, _) in enumerate(events):
        if isinstance(event, ev.TargetCreated):
            places[event.target] = event.place
        clock = f"10:{time_ms // 60_000:02}:{time_ms // 1000 % 60:02}:{time_ms % 1000}"
        vehicle = getattr(event, "vehicle", -1)
        own = [
            (
                clock,
                int(code >= 100 or code in (12, 16, 23, 26, 27, 41, 42, 43, 44)),
                code,
                vehicle,
                text,
                *map(round, place),
            )
            for code, text, place in _java_lines(event, actor, places)
        ]
        if index > started and own:
            # A threat is written before the edit that caused it, and a designation last of all.
            at = len(lines)
            caused = (
                (12, 16, 21, 23, 26, 27, 41)
                if own[0][2] in (54, 55)
                else (41,) * (own[0][2] in (32, 23))
            )
            while (
                at
                and lines[at - 1][0] == clock
                and lines[at - 1][2] in caused
                and vehicle in (lines[at - 1][3], -1)
            ):
                at -= 1
            lines[at:at] = own
    return log_text(lines)


def _java_lines(event, actor, places):
    nowhere = (-1, -1)
    match event:
        case ev.VehicleSelected(_, via):
            yield {"tab": 101, "left_click": 103, "right_click": 104}[via], "select", nowhere
        case ev.GoalSet(_, place, target) if actor == "system":
            yield from ((23, f"[{target}]", place), (21, f"[{target}]", nowhere))
        case ev.GoalSet(_, place, target):
            yield 26 if target else 27, f"[{target}]", place
        case ev.WaypointAdded(_, place) | ev.WaypointDeleted(_, place):
            yield 12 if isinstance(event, ev.WaypointAdded) else 16, "waypoint", place
        case ev.VehicleArrived(_, target) if target:
            yield 53, f"[{target}]", places[target]
        case ev.RouteThreatened(_, place):
            yield 54, "threat", place
        case ev.RouteCleared():
            yield 55, "clear", nowhere
        case ev.TargetTurnedRed(target):
            yield 32, f"[{target}]", places[target]
        case ev.TargetDesignated():
            yield 41, "designated", nowhere
        case ev.SearchStarted(_, target):
            yield 42, f"[{target}]", nowhere
        case ev.SearchAnswered(_, correct):
            yield 43 if correct else 44, "answer", nowhere
        case ev.MissionEnded(_, _, damage):
            yield 92, f"scenario=4. total_damage={int(damage)}", nowhere
