"""A small live mission with a coach beside it."""

from dataclasses import replace

from pygame import FRect

from app.trial.tutorial import Tutorial
from app.ui.panels.base import Panel
from app.ui.panels.coach import CoachPanel
from app.ui.panels.layout import Layout
from app.ui.screens.mission import MissionScreen
from sim.core.commands import EndMission
from sim.core.events import TimedEvent


class TutorialScreen(MissionScreen):
    def set_up(self) -> None:
        trial, self.inference_shown = self.trial, False
        self.ui.presentation = replace(self.ui.presentation, skip_ready=True)
        self.ui.layout = Layout(self.ui.layout.fleet_size, side_panel="coach")
        assert trial.config.syllabus
        self.tutorial = Tutorial(trial.config.scenario, trial.config.syllabus, lambda: trial.view)
        self.coach = CoachPanel(self.ui, self.tutorial)
        self._logged: tuple[int, str, bool] | None = None

    @property
    def panels(self) -> list[Panel]:
        return [*super().panels, self.coach]

    def toggle_inference(self) -> None:
        """Do nothing, since the coach has that panel's place."""

    def reason_to_hold(self) -> str | None:
        reading = self.tutorial.step.is_only_read and not self.trial.view.search
        return super().reason_to_hold() or ("reading" if reading else None)

    def notice(self, index: int, timed: TimedEvent) -> None:
        super().notice(index, timed)
        self.tutorial.notice(timed)

    def update(self, clock_ns: int) -> None:
        super().update(clock_ns)
        if self.phase != "mission":
            return
        if self.tutorial.is_finished:
            self.interruptions.leaving = True
            self.submit(EndMission("complete"))
            return
        for command, actor in self.tutorial.commands():
            self.submit(command, actor)
        guidance = self.tutorial.guidance()
        hinted = self.coach.is_stuck(self.trial.view, guidance)
        if (asked := (self.tutorial.index, guidance.say, hinted)) != self._logged:
            self._logged = asked
            self.log.note("tutorial", step=self.tutorial.step.name, say=guidance.say, hint=hinted)

    def areas_drawn_over(self) -> list[FRect]:
        return [FRect((0, 0), self.ui.layout.size).inflate(60, 60)]

    def draw_over_panels(self) -> None:
        if self.phase == "mission":
            gesture = self.map.gestures.current
            self.coach.point(self.trial.view, gesture, self.buttons(), self.clock_ns / 1e6)
