"""A study's session in the window."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from app.store.database import Database
from app.study.plan import Plan, PlannedStep
from app.study.questionnaire import Item
from app.study.stage import Query, Stopped, StorePage
from app.trial import Setup
from app.ui import loop
from app.ui.panels.base import Presentation
from app.ui.screens.form import FormScreen
from app.ui.screens.pages import BreakScreen, Sheet, TextScreen
from app.ui.sitting import play_trial
from app.ui.window import Window
from app.words import Words

if TYPE_CHECKING:
    from app.lsl import Streams


class WindowStage:
    operator: str | None = None

    def __init__(self, window: Window, database: Database) -> None:
        self._window, self._database, self._words = window, database, Words()
        self._streams: Streams | None = None

    def ask(self, query: Query, details: str, options: Sequence[str]) -> str:
        words = self._words
        choices = {option: words(f"experimenter.{option}") for option in options}
        text = f"{words(f'experimenter.{query}')}\n\n{details}"
        screen = TextScreen(words, words("experimenter.title"), text, choices)
        loop.run(self._window, screen)
        if screen.chosen is None:
            raise Stopped
        return screen.chosen

    def prepare(self, plan: Plan) -> None:
        self._plan, self._words = plan, Words(plan.own_words)
        if plan.lsl:
            from app import lsl

            self._streams = lsl.Streams(lsl.source_id(self._database.uid))
            if self.ask("lsl", f"{lsl.EVENTS}\n{lsl.STATES}", ("go_on", "stop")) == "stop":
                raise Stopped

    def page(self, step: PlannedStep) -> bool:
        words = self._words
        title, text = step.title or words(f"study.{step.type}"), step.text or words("study.rest")
        if step.type == "break":
            self._show(BreakScreen(words, title, text, step.duration_s or 0))
            return True
        choices = ("agree", "decline") if step.type == "consent" else ("next",)
        screen = TextScreen(words, title, text, {name: words(f"form.{name}") for name in choices})
        self._show(screen)
        if screen.chosen == "decline":
            farewell = TextScreen(
                words, title, words("study.declined"), {"close": words("end.close")}
            )
            loop.run(self._window, farewell)
        return screen.chosen != "decline"

    def questionnaire(self, step: PlannedStep, items: list[Item], store: StorePage) -> None:
        if items and step.questionnaire:
            self._show(FormScreen(self._words, step.questionnaire, items, store))

    def mission(self, step: PlannedStep, setup: Setup) -> None:
        plan = self._plan
        presentation = Presentation(
            self._words,
            step.show_inference,
            caption=" / ".join(step.conditions.values()) if plan.show_condition else "",
            show_running_score=plan.show_running_score,
            show_final_score=plan.show_final_score,
        )
        if play_trial(
            self._window, setup, presentation, self._database, self._streams
        ).window_closed:
            raise Stopped

    def _show(self, screen: Sheet) -> None:
        while True:
            screen.done = screen.interrupted = False
            loop.run(self._window, screen)
            if not screen.interrupted:
                return
            if self.ask("leave", "", ("go_on", "stop")) == "stop":
                raise Stopped
