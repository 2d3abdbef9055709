"""A trial's visual tasks, suggestions and switches, as rows."""

from collections.abc import Mapping, Sequence

from app.common.codebook import Row
from sim.core import events as ev
from sim.episodes import episodes_of


def visual_tasks(events: Sequence[ev.TimedEvent], shown_s: Mapping[int, float]) -> list[Row]:
    """Give a row per visual task. `shown_s` is when events were first presented, by their index."""
    episodes, tasks = episodes_of(events), list[Row]()
    waits = {wait.end_index: wait for wait in episodes.waits}
    for search in episodes.searches:
        task: Row = {"index": len(tasks), "time_s": search.from_ms / 1000}
        tasks.append(task)
        if wait := waits.get(search.index):
            task["waited_s"] = wait.length_s
        for index, timed in enumerate(events[search.index : search.end_index], search.index):
            match timed.event:
                case ev.SearchStarted(vehicle, target) if index == search.index:
                    task |= {"vehicle": vehicle, "target": target}
                case ev.SceneShown(_, scene):
                    answer = scene.answer
                    wanted = scene.photo.prompt if scene.photo else f"{answer.colour} {answer.kind}"
                    task |= {"setting": scene.setting, "wanted": wanted, "pans": 0, "zooms": 0}
                    task |= {"answer_x": answer.place.x, "answer_y": answer.place.y}
                    task["shown_s"] = shown_s.get(index)
                case ev.CameraPanned():
                    task["pans"] += 1
                case ev.CameraZoomed():
                    task["zooms"] += 1
                case ev.MarkChanged(place):
                    task["mark_x"], task["mark_y"] = place or (None, None)
        if search.ending == "served" and search.end_index is not None:
            answered = events[search.end_index].event
            assert isinstance(answered, ev.SearchAnswered)
            task |= {"duration_s": search.length_s, "correct": int(answered.correct)}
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


def switches(events: Sequence[ev.TimedEvent]) -> list[Row]:
    return [
        {"time_s": time_ms / 1000, **vars(event), "on": int(event.on)}
        for time_ms, _, event, _ in events
        if isinstance(event, ev.RuleSwitched)
    ]
