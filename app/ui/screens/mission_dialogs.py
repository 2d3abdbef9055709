"""The cards that a mission shows over its map."""

from collections.abc import Callable

from app.records import Outcome
from app.ui.layout import MAP_AREA
from app.ui.panels.base import Desk
from app.ui.widgets import ENTER, UNPLACED, Button, Dialog
from app.words import clock_text

Act = Callable[[], None]


def ready(desk: Desk, start: Act) -> Dialog:
    words, setup, is_ready = desk.words, desk.trial.setup, desk.studio.is_ready
    length = words("ready.length", time=clock_text(setup.scenario.duration_ms))
    if setup.until_score:
        length = words("ready.until_score", score=setup.until_score)
    elif setup.is_open_ended:
        length = words("ready.open_ended")
    paragraphs = [
        words(f"ready.{setup.scenario.engagement}"),
        words("ready.controls"),
        *([words(f"ready.{setup.assistant.level}")] if setup.assistant else []),
        length,
    ]
    label = words("ready.start" if is_ready else "ready.preparing")
    button = Button("start", UNPLACED, label, start, is_ready, "main", keys=(*ENTER, "space"))
    return Dialog(desk.painter, MAP_AREA.center, words("ready.title"), paragraphs, [button])


def quit_question(desk: Desk, end_now: Act, stay: Act) -> Dialog:
    words = desk.words
    section = "leave" if desk.trial.setup.rehearsal == "practice" else "quit"
    buttons = [
        Button("stay", UNPLACED, words("quit.stay"), stay, keys=("escape", "n")),
        Button("end", UNPLACED, words("quit.end"), end_now, look="main", keys=(*ENTER, "y")),
    ]
    title, body = words(f"{section}.title"), words(f"{section}.body")
    return Dialog(desk.painter, MAP_AREA.center, title, [body], buttons)


def end(desk: Desk, outcome: Outcome, leave: Act) -> Dialog:
    words = desk.words
    lines = [words("end.damage", damage=round(outcome.damage or 0)), words("end.thanks")]
    label = words("form.next" if desk.trial.setup.in_study else "end.close")
    button = Button("close", UNPLACED, label, leave, look="main", keys=ENTER)
    title, score = words(f"end.{outcome.status}"), words("end.score", score=outcome.score)
    if outcome.status == "complete" and (outcome.score or 0) < (desk.trial.setup.until_score or 0):
        title = words("end.time_up")
    if not desk.presentation.show_final_score:
        lines, score = lines[1:], ""
    return Dialog(desk.painter, MAP_AREA.center, title, ["\n".join(lines)], [button], score)


def trouble(desk: Desk, cause: str, save_elsewhere: Act) -> Dialog:
    words = desk.words
    button = Button("save_elsewhere", UNPLACED, words("trouble.elsewhere"), save_elsewhere)
    return Dialog(
        desk.painter,
        MAP_AREA.center,
        words("trouble.title"),
        [words("trouble.body"), cause],
        [button],
    )
