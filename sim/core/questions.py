"""Questions about the situation, and their true answers."""

import re
from math import dist

from sim.core.events import Question
from sim.core.geometry import Point
from sim.core.view import View

NONE = "none"
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905


def true_answers(view: View, topic: str, vehicle: int | None) -> tuple[str, ...]:
    """Every answer that counts as right; there are several when vehicles tie."""
    fleet = view.vehicles.values()
    match topic:
        case "waiting":
            return (str(sum(v.status == "waiting" for v in fleet)),)
        case "threatened":
            return (str(sum(v.threatened for v in fleet)),)
        case "free_targets":
            return (str(sum(not t.vehicle and not t.finished for t in view.targets.values())),)
        case "most_damaged":
            # The sidebar shows whole numbers, so nobody could know better.
            shown = {v.number: round(v.damage_at(view.now_ms)) for v in fleet}
            worst = max(shown.values())
            return tuple(str(n) for n in shown if shown[n] == worst) if worst else (NONE,)
        case "next_arrival":
            due = {
                v.number: v.route[-1].at_ms for v in fleet if v.status == "travelling" and v.target
            }
            return tuple(str(n) for n in due if due[n] <= min(due.values()) + 1000) or (NONE,)
        case "target_of" if vehicle:
            return (view.vehicles[vehicle].target or NONE,)
        case "position_of" if vehicle:
            x, y = view.position(view.vehicles[vehicle])
            return (f"{x:.1f},{y:.1f}",)
    raise ValueError(f"no such question: {topic}")


def choices(view: View, topic: str) -> list[str]:
    """What a freeze offers. The list never gives the answer away."""
    vehicles = [str(number) for number in view.vehicles]
    match topic:
        case "waiting" | "threatened":
            return ["0", *vehicles]
        case "free_targets":
            return [str(count) for count in range(len(view.targets) + 1)]
        case "target_of":
            return [*sorted(view.targets), NONE]
    return [*vehicles, NONE]


def is_right(view: View, question: Question, answer: str) -> bool:
    if question.topic == "position_of":
        places = [_place(text) for text in (answer, question.truth[0])]
        return None not in places and dist(*filter(None, places)) <= question.tolerance_cells
    if question.choices:
        return answer in question.truth
    if question.topic is None:
        return _plain(answer) in map(_plain, question.truth)
    # The mission runs on during a chat, so what was true when asked or when answered is right.
    truth = {*question.truth, *true_answers(view, question.topic, question.vehicle)}
    if truth & {"0", NONE}:
        truth |= {"0", NONE}
    return _gist(answer, wants_letter=question.topic == "target_of") in truth


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(".!")


def _gist(answer: str, wants_letter: bool) -> str | None:
    """The one number or letter in an answer such as "vehicle 3" or "Target b."."""
    found = set()
    for word in re.findall(r"\d{1,9}|[^\W\d]+", answer.casefold().replace("'s", "")):
        if word == NONE:
            found.add(NONE)
        elif wants_letter and (len(word) == 1 and (word.isalpha() or word == "0")):
            found.add(word.upper())
        elif not wants_letter and (word.isdecimal() or word in _NUMBER_WORDS):
            found.add(str(int(word) if word.isdecimal() else _NUMBER_WORDS.index(word)))
    return found.pop() if len(found) == 1 else None


def _place(text: str) -> Point | None:
    found = re.fullmatch(r"(\d+(?:\.\d+)?),(\d+(?:\.\d+)?)", text)
    return Point(float(found[1]), float(found[2])) if found else None
