"""The cards that a mission shows over its map."""

from collections.abc import Callable

from app.common.strings import clock_text
from app.trial.records import Outcome
from app.ui.panels.base import UiContext
from app.ui.panels.layout import MAP_AREA
from app.ui.toolkit.widgets import ENTER, UNPLACED, Button, Dialog

Act = Callable[[], None]


def ready(ui: UiContext, start: Act) -> Dialog:
    strings, config, is_ready = ui.strings, ui.trial.config, ui.images.is_ready
    length = strings("ready.length", time=clock_text(config.scenario.duration_ms))
    if config.until_score:
        length = strings("ready.until_score", score=config.until_score)
    elif config.is_open_ended:
        length = strings("ready.open_ended")
    paragraphs = [
        strings(f"ready.{config.scenario.engagement}"),
        strings("ready.controls"),
        *([strings(f"ready.{config.assistant.level}")] if config.assistant else []),
        length,
    ]
    label = strings("ready.start" if is_ready else "ready.preparing")
    button = Button("start", UNPLACED, label, start, is_ready, "main", keys=(*ENTER, "space"))
    return Dialog(ui.painter, MAP_AREA.center, strings("ready.title"), paragraphs, [button])


def quit_question(ui: UiContext, end_now: Act, stay: Act) -> Dialog:
    strings = ui.strings
    section = "leave" if ui.trial.config.rehearsal == "practice" else "quit"
    buttons = [
        Button("stay", UNPLACED, strings("quit.stay"), stay, keys=("escape", "n")),
        Button("end", UNPLACED, strings("quit.end"), end_now, look="main", keys=(*ENTER, "y")),
    ]
    title, body = strings(f"{section}.title"), strings(f"{section}.body")
    return Dialog(ui.painter, MAP_AREA.center, title, [body], buttons)


def end(ui: UiContext, outcome: Outcome, leave: Act) -> Dialog:
    strings = ui.strings
    lines = [strings("end.damage", damage=round(outcome.damage or 0)), strings("end.thanks")]
    label = strings("form.next" if ui.trial.config.in_study else "end.close")
    button = Button("close", UNPLACED, label, leave, look="main", keys=ENTER)
    title, score = strings(f"end.{outcome.status}"), strings("end.score", score=outcome.score)
    if outcome.status == "complete" and (outcome.score or 0) < (ui.trial.config.until_score or 0):
        title = strings("end.time_up")
    if not ui.presentation.show_final_score:
        lines, score = lines[1:], ""
    return Dialog(ui.painter, MAP_AREA.center, title, ["\n".join(lines)], [button], score)


def trouble(ui: UiContext, cause: str, save_elsewhere: Act) -> Dialog:
    strings = ui.strings
    button = Button("save_elsewhere", UNPLACED, strings("trouble.elsewhere"), save_elsewhere)
    paragraphs = [strings("trouble.body"), cause]
    return Dialog(ui.painter, MAP_AREA.center, strings("trouble.title"), paragraphs, [button])
