"""The cards that a mission shows over its map."""

from collections.abc import Callable, Iterator

from app.common.strings import Strings, clock_text
from app.trial.config import TrialConfig
from app.trial.records import Outcome
from app.ui.panels.base import UiContext
from app.ui.panels.layout import MAP_AREA
from app.ui.toolkit.widgets import ENTER, UNPLACED, Button, Dialog
from sim.core.scenario import Scenario

Act = Callable[[], None]


def ready(ui: UiContext, start: Act) -> Dialog:
    strings, config, is_ready = ui.strings, ui.trial.config, ui.images.is_ready
    if config.operator:  # an audience needs no instructions
        return Dialog(ui.painter, MAP_AREA.center, strings("ready.preparing"), [])
    length = strings("ready.length", time=clock_text(config.scenario.duration_ms))
    if config.until_score:
        length = strings("ready.until_score", score=config.until_score)
    elif config.is_open_ended:
        length = strings("ready.open_ended")
    has_hazards = config.scenario.hazards.count or config.scenario.entries("hazard")
    paragraphs = [
        strings(f"ready.{config.scenario.engagement}" + ("" if has_hazards else "_no_hazards")),
        strings("ready.controls"),
        *_about_aids(strings, config),
        *_about_probes(strings, config.scenario),
        length,
    ]
    label = strings("ready.start" if is_ready else "ready.preparing")
    button = Button("start", UNPLACED, label, start, is_ready, "main", keys=(*ENTER, "space"))
    return Dialog(ui.painter, MAP_AREA.center, strings("ready.title"), paragraphs, [button])


def _about_aids(strings: Strings, config: TrialConfig) -> Iterator[str]:
    rules = config.policy.rules if config.policy else ()
    if config.assistant:
        levels = dict.fromkeys([config.assistant.level, *(rule.automation for rule in rules)])
        about = [strings(f"ready.{level}") for level in levels if level not in (None, "off")]
        if config.policy and (config.policy.levels or config.policy.own):
            about.append(strings("ready.switched"))
        yield from [" ".join(about)] if about else ()
    for key in config.policy.keys if config.policy else ():
        yield strings("ready.key", key=key.capitalize())
    if any(rule.cue for rule in rules):
        yield strings("ready.cues")
    if any(rule.vehicles for rule in rules) or any(own.vehicles for own in config.scenario.phases):
        yield strings("ready.fleet")


def _about_probes(strings: Strings, scenario: Scenario) -> Iterator[str]:
    about = [
        strings(f"ready.{entry.stimulus}", key=entry.key.capitalize())
        for entry in scenario.entries("detection")
    ]
    about += [
        strings(f"ready.{kind}") for kind in ("rating", "interruption") if scenario.entries(kind)
    ]
    yield from dict.fromkeys(about)


def quit_question(ui: UiContext, end_now: Act, stay: Act, is_recorded: bool) -> Dialog:
    strings = ui.strings
    section = "leave" if ui.trial.config.rehearsal == "practice" else "quit"
    buttons = [
        Button("stay", UNPLACED, strings("quit.stay"), stay, keys=("escape", "n")),
        Button("end", UNPLACED, strings("quit.end"), end_now, look="main", keys=(*ENTER, "y")),
    ]
    title, body = strings(f"{section}.title"), strings(f"{section}.body")
    body = body if is_recorded or section == "leave" else strings("quit.unrecorded")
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
