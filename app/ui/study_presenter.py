"""A study's session in the window."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from app.common.strings import Strings
from app.store.database import Database
from app.study.items import Item
from app.study.plan import Plan, PlannedStep
from app.study.presenter import Query, Stopped, StorePage
from app.trial.config import TrialConfig
from app.ui.panels.base import Presentation
from app.ui.run_trial import play_trial
from app.ui.screens.pages import PageScreen, TextScreen
from app.ui.study_screens import StudyScreens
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
        choices = {
            own: strings(key) if (key := f"experimenter.{own}") in strings else own.strip('"')
            for own in options
        }
        text = f"{strings(f'experimenter.{query}')}\n\n{details}"
        screen = TextScreen(strings, strings("experimenter.title"), text, choices)
        loop.run(self._window, screen)
        if screen.chosen is None:
            raise Stopped
        return screen.chosen

    def prepare(self, plan: Plan, materials: Mapping[str, bytes]) -> None:
        self._plan, self._screens = plan, StudyScreens(plan, materials)
        self._strings = self._screens.strings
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
        screen = self._screens.page(step, self._mark)
        if step.type in ("call", "visit", "screened_out"):  # whatever ends these, nothing is lost
            loop.run(self._window, screen)
            return True
        self._show(screen)
        if is_declined := isinstance(screen, TextScreen) and screen.chosen == "decline":
            loop.run(self._window, self._screens.page(PlannedStep(type="declined")))
        return not is_declined

    def questionnaire(self, step: PlannedStep, items: list[Item], store: StorePage) -> None:
        self._show(self._screens.form(step, items, store))

    def _mark(self, what: str) -> None:
        if self._streams:
            self._streams.mark(what)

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
