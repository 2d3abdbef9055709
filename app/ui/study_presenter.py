"""A study's session in the window."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

import numpy as np

from app.common.strings import Strings
from app.devices import lsl
from app.devices.rig import Rig
from app.store.database import Database
from app.study.items import Item
from app.study.plan import Plan, PlannedStep
from app.study.presenter import Query, Stopped, StorePage
from app.trial.config import TrialConfig
from app.trial.gaze_check import GazeCheck, judge
from app.trial.instruments import Instruments
from app.trial.records import StepRecord
from app.ui.panels.base import Presentation
from app.ui.run_trial import play_trial
from app.ui.screens.gaze_screens import GazeCheckScreen, TimedScreen, viewing_of
from app.ui.screens.pages import PageScreen, TextScreen
from app.ui.study_screens import StudyScreens
from app.ui.toolkit import loop
from app.ui.toolkit.window import Window
from sim.core.streams import stream


class WindowPresenter:
    operator: str | None = None

    def __init__(self, window: Window, database: Database) -> None:
        self._window, self._database, self.strings = window, database, Strings()
        self._rig, self._stack = Rig(Instruments()), ExitStack()
        self._put_up_with: dict[str, str] = {}  # the devices' troubles

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def ask(self, query: Query, details: str, options: Sequence[str]) -> str:
        strings = self.strings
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
        self.strings = self._screens.strings
        source = lsl.source_id(self._database.uid) if plan.lsl else None
        self._rig = self._stack.enter_context(Rig(plan.instruments, source))
        streams = "\n".join((lsl.EVENTS, lsl.STATES, lsl.OUTLOOK, lsl.SIGNALS))
        if plan.lsl and self.ask("lsl", streams, ("go_on", "stop")) == "stop":
            raise Stopped

    def mark(self, what: str, number: int, step: PlannedStep) -> None:
        self._rig.mark(what, number, step_type=step.type)

    def take_records(self) -> list[StepRecord]:
        return self._rig.take_records()

    def check_gaze(self, step: PlannedStep) -> GazeCheck | None:
        if not self._rig.instruments.gaze:
            return None
        self._await_devices()
        self._show(self._screens.page(step))
        screen = GazeCheckScreen(self.strings, stream(step.order_seed, "study", "gaze"))
        self._show(screen)
        viewing = viewing_of(self._window, self._rig.instruments)
        found = judge(screen.samples, screen.points_px, viewing, step.accuracy_deg, step.loss)
        facts = found._asdict() | viewing._asdict() | {"points_px": screen.points_px}
        self._rig.record("gaze_check", facts, screen.samples)
        return found

    def _await_devices(self) -> None:
        """Tell the experimenter of a lost device, before a step that would record from it."""
        while (troubles := self._rig.troubles()) and troubles != self._put_up_with:
            details = "\n".join(f"{device}: {cause}" for device, cause in troubles.items())
            if self.ask("device", details, ("look_again", "go_on")) == "go_on":
                break
        self._put_up_with = troubles

    def _rest(self, screen: TimedScreen) -> None:
        self._await_devices()
        self._show(screen)
        if self._rig.instruments.gaze:
            sizes = (samples := screen.samples)["pupil"]
            pupil = float(np.nanmean(sizes)) if np.isfinite(sizes).any() else None
            self._rig.record("rest", {"pupil": pupil}, samples)

    def page(self, step: PlannedStep) -> bool:
        screen = self._screens.page(step)
        if isinstance(screen, TimedScreen):
            self._rest(screen)
            return True
        if step.type in ("call", "visit", "screened_out"):  # whatever ends these, nothing is lost
            loop.run(self._window, screen)
            return True
        self._show(screen)
        if is_declined := isinstance(screen, TextScreen) and screen.chosen == "decline":
            loop.run(self._window, self._screens.page(PlannedStep(type="declined")))
        return not is_declined

    def questionnaire(self, step: PlannedStep, items: list[Item], store: StorePage) -> None:
        self._show(self._screens.form(step, items, store))

    def mission(self, step: PlannedStep, config: TrialConfig) -> None:
        self._await_devices()
        plan, config = self._plan, replace(config, instruments=self._rig.instruments)
        presentation = Presentation(
            self.strings,
            step.show_inference,
            caption=" / ".join(step.conditions.values()) if plan.show_condition else "",
            show_running_score=plan.show_running_score,
            show_final_score=plan.show_final_score,
        )
        if play_trial(self._window, config, presentation, self._database, self._rig).window_closed:
            raise Stopped

    def _show(self, screen: PageScreen) -> None:
        if isinstance(screen, TimedScreen):
            screen.connect(self._rig, self._window)
        while True:
            screen.done = screen.interrupted = False
            loop.run(self._window, screen)
            if not screen.interrupted:
                return
            if self.ask("leave", "", ("go_on", "stop")) == "stop":
                raise Stopped
