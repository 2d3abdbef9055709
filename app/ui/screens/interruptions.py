"""Whatever stands between the operator and the mission: dialogs, freezes, sums and pauses."""

from collections.abc import Callable
from typing import Literal, Protocol

from app.trial.runner import Trial
from app.ui.panels.base import UiContext
from app.ui.screens import mission_dialogs as dialogs
from app.ui.screens.overlays import Freeze, Overlay, Pause, Sums
from app.ui.screens.window_log import WindowLog
from app.ui.toolkit.widgets import Dialog
from sim.core.commands import Ending, EndMission

Phase = Literal["ready", "mission", "end"]


class Saver(Protocol):
    @property
    def trouble(self) -> str | None:
        """Why records are not reaching the disk."""

    def save_elsewhere(self) -> None: ...


class Interruptions:
    def __init__(
        self,
        ui: UiContext,
        trial: Trial,
        log: WindowLog,
        saver: Saver | None,
        start: Callable[[], None],
    ) -> None:
        self._ui = ui
        self._trial = trial
        self._log = log
        self._saver = saver
        self._start = start
        self._freeze: Freeze | None = None
        self._sums: Sums | None = None
        self._pause: Pause | None = None
        self._asking_to_quit = False
        self.troubles: dict[str, str] = {}  # of the instruments
        self.leaving = False
        self.leaving_program = False  # or the session, and not just this trial

    @property
    def phase(self) -> Phase:
        world = self._trial.simulator.world
        return "mission" if world.running else "ready" if world.ended_ms is None else "end"

    @property
    def overlay(self) -> Overlay | None:
        view = self._trial.view
        self._sums = (self._sums or Sums(self._ui)) if view.interruption else None
        if (question := view.freeze) != (self._freeze and self._freeze.question):
            self._freeze = Freeze(self._ui, question) if question else None
        return self._pause or self._freeze or self._sums

    @property
    def save_trouble(self) -> str | None:
        return self._saver.trouble if self._saver and self.phase == "mission" else None

    def dialog(self) -> Dialog | None:
        ui = self._ui
        if self._pause:
            return None
        if self.phase == "ready":
            return dialogs.ready(ui, self._start)
        if self.phase == "end":
            return dialogs.end(ui, self._trial.outcome, self.leave)
        if self._asking_to_quit:
            status: Ending = "complete" if self._ends_at_will else "aborted"
            return dialogs.quit_question(
                ui, lambda: self.leave(status), self._stay, bool(self._saver)
            )
        if self._saver and (trouble := self.save_trouble):
            return dialogs.trouble(ui, trouble, self._saver.save_elsewhere)
        return None

    def ask_to_quit(self, window_closed: bool = False) -> None:
        """Ask whether to leave. In a study, participants may leave only open-ended practice."""
        if self._trial.config.in_study and window_closed:
            self.pause()
        elif not self._trial.config.in_study or (self.phase == "mission" and self._ends_at_will):
            self.leaving_program = window_closed
            self._asking_to_quit, self.leaving = True, self.phase != "mission"

    def pause(self) -> None:
        in_study = bool(self._trial.config.in_study)
        self._pause = self._pause or Pause(
            self._ui, self._end_pause, in_study, lambda: self.troubles, bool(self._saver)
        )

    def leave(self, status: Ending = "aborted") -> None:
        if self._trial.running:
            self._trial.submit(EndMission(status))
        self.leaving = True

    @property
    def _ends_at_will(self) -> bool:
        config = self._trial.config
        return config.rehearsal == "practice" and config.is_open_ended and not config.until_score

    def _stay(self) -> None:
        self._asking_to_quit = self.leaving_program = False

    def _end_pause(self, choice: str, note: str) -> None:
        self._pause = None
        self._log.note("experimenter", choice=choice, text=note)
        if choice != "resume":
            self.leaving_program = choice == "stop_session"
            self.leave()
