"""A study's session in the window."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from app.common.strings import Strings
from app.store.database import Database
from app.study.plan import Plan, PlannedStep
from app.study.presenter import Query, Stopped, StorePage
from app.study.questionnaire import Item
from app.trial.config import TrialConfig
from app.ui.panels.base import Presentation
from app.ui.run_trial import play_trial
from app.ui.screens.form import FormScreen
from app.ui.screens.pages import BreakScreen, PageScreen, TextScreen
from app.ui.toolkit import loop
from app.ui.toolkit.window import Window

if TYPE_CHECKING:
    from app.devices.lsl import Streams


class WindowPresenter:
    operator: str | None = None

    def __init__(self, window: Window, database: Database) -> None:
        self._window, self._database, self._strings = window, database, Strings()
        self._streams: Streams | None = None

    def ask(self, query: Query, details: str, options: Sequence[str]) -> str:
        strings = self._strings
        choices = {option: strings(f"experimenter.{option}") for option in options}
        text = f"{strings(f'experimenter.{query}')}\n\n{details}"
        screen = TextScreen(strings, strings("experimenter.title"), text, choices)
        loop.run(self._window, screen)
        if screen.chosen is None:
            raise Stopped
        return screen.chosen

    def prepare(self, plan: Plan) -> None:
        self._plan, self._strings = plan, Strings(plan.own_words)
        if plan.lsl:
            from app.devices import lsl

            self._streams = lsl.Streams(lsl.source_id(self._database.uid))
            if (
                self.ask(
                    "lsl",
                    "\n".join((lsl.EVENTS, lsl.STATES, lsl.OUTLOOK, lsl.SIGNALS)),
                    ("go_on", "stop"),
                )
                == "stop"
            ):
                raise Stopped

    def page(self, step: PlannedStep) -> bool:
        strings = self._strings
        title, text = (
            step.title or strings(f"study.{step.type}"),
            step.text or strings("study.rest"),
        )
        if step.type == "break":
            self._show(BreakScreen(strings, title, text, step.duration_s or 0))
            return True
        choices = ("agree", "decline") if step.type == "consent" else ("next",)
        screen = TextScreen(
            strings, title, text, {name: strings(f"form.{name}") for name in choices}
        )
        self._show(screen)
        if screen.chosen == "decline":
            farewell = TextScreen(
                strings, title, strings("study.declined"), {"close": strings("end.close")}
            )
            loop.run(self._window, farewell)
        return screen.chosen != "decline"

    def questionnaire(self, step: PlannedStep, items: list[Item], store: StorePage) -> None:
        if items and step.questionnaire:
            self._show(FormScreen(self._strings, step.questionnaire, items, store))

    def mission(self, step: PlannedStep, config: TrialConfig) -> None:
        plan = self._plan
        presentation = Presentation(
            self._strings,
            step.show_inference,
            caption=" / ".join(step.conditions.values()) if plan.show_condition else "",
            show_running_score=plan.show_running_score,
            show_final_score=plan.show_final_score,
        )
        if play_trial(
            self._window, config, presentation, self._database, self._streams
        ).window_closed:
            raise Stopped

    def _show(self, screen: PageScreen) -> None:
        while True:
            screen.done = screen.interrupted = False
            loop.run(self._window, screen)
            if not screen.interrupted:
                return
            if self.ask("leave", "", ("go_on", "stop")) == "stop":
                raise Stopped
