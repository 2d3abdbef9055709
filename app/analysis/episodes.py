"""Pairs a trial's events into episodes: a visual task, a suggestion, a question."""

from collections.abc import Mapping, Sequence
from typing import Any

from sim.core import events as ev

Row = dict[str, Any]


def visual_tasks(events: Sequence[ev.TimedEvent], shown_s: Mapping[int, float]) -> list[Row]:
    """`shown_s` is when events were first presented, by their index."""
    tasks: list[Row] = []
    arrived_ms: dict[int, int] = {}
    began_ms: dict[int, tuple[int, Row]] = {}
    for index, (time_ms, _, event, _) in enumerate(events):
        match event:
            case ev.VehicleArrived(vehicle, str()):
                arrived_ms[vehicle] = time_ms
            case ev.SearchStarted(vehicle, target):
                waited_s = (
                    (time_ms - arrived_ms.pop(vehicle)) / 1000 if vehicle in arrived_ms else None
                )
                task = {"index": len(tasks), "time_s": time_ms / 1000, "vehicle": vehicle}
                tasks.append(task | {"target": target, "waited_s": waited_s})
                began_ms[vehicle] = time_ms, tasks[-1]
            case ev.SceneShown(_, scene):
                answer = scene.answer
                wanted = scene.photo.prompt if scene.photo else f"{answer.colour} {answer.kind}"
                tasks[-1] |= {"setting": scene.setting, "wanted": wanted, "pans": 0, "zooms": 0}
                tasks[-1] |= {"answer_x": answer.place.x, "answer_y": answer.place.y}
                tasks[-1]["shown_s"] = shown_s.get(index)
            case ev.CameraPanned() | ev.CameraZoomed():
                tasks[-1]["pans" if isinstance(event, ev.CameraPanned) else "zooms"] += 1
            case ev.MarkChanged(place):
                tasks[-1]["mark_x"], tasks[-1]["mark_y"] = place or (None, None)
            case ev.SearchAnswered(vehicle, correct) if vehicle in began_ms:
                since_ms, task = began_ms.pop(vehicle)
                task |= {"duration_s": (time_ms - since_ms) / 1000, "correct": int(correct)}
    return tasks


def suggestions(events: Sequence[ev.TimedEvent], shown_s: Mapping[int, float]) -> list[Row]:
    rows: list[Row] = []
    shown: Row = {}
    for index, (time_ms, actor, event, _) in enumerate(events):
        if isinstance(event, ev.SuggestionShown | ev.AdviceWithheld):
            advice = event.advice
            row = {"index": len(rows), "time_s": time_ms / 1000, "rule": advice.rule}
            rows.append(row | {"vehicle": advice.vehicle, "target": advice.target, "is_false": 0})
        match event:
            case ev.AdviceWithheld():
                rows[-1]["outcome"] = "missed"
            case ev.SuggestionShown(level=level, is_false=is_false):
                shown = rows[-1]
                shown |= {"level": level, "is_false": int(is_false), "shown_s": shown_s.get(index)}
            case ev.SuggestionTaken() | ev.SuggestionDropped():
                taken = "taken" if actor == "operator" else "automatic"
                shown["outcome"] = getattr(event, "cause", taken)
                shown["duration_s"] = round(time_ms / 1000 - shown["time_s"], 3)
    return rows


def probes(events: Sequence[ev.TimedEvent]) -> list[Row]:
    rows: dict[int, Row] = {}
    for timed in events:
        match timed.event:
            case ev.QuestionAsked(question):
                rows[question.number] = {
                    "index": len(rows),
                    "time_s": timed.time_ms / 1000,
                    "type": "chat" if question.until_ms else "freeze",
                    "question": question.topic or question.text,
                    "vehicle": question.vehicle,
                    "truth": "|".join(question.truth),
                }
            case ev.QuestionClosed(number, answer, correct, took_ms):
                response_s = None if took_ms is None else took_ms / 1000
                rows[number] |= {
                    "answer": answer,
                    "correct": int(correct),
                    "response_s": response_s,
                }
    return list(rows.values())
