"""A mission that the synthetic operator plays while people watch."""

from pygame import FRect

from app.models.user_models import UserModel, advice_of, operator_for
from app.ui.demo.demo_driver import DemoDriver
from app.ui.demo.model_driver import ModelDriver
from app.ui.demo.virtual_mouse import VirtualMouse
from app.ui.panels import symbols
from app.ui.panels.layout import STATUS_STRIP
from app.ui.screens.mission import MissionScreen
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from sim.core.streams import stream
from sim.core.view import View
from sim.operators.interfaces import Decision
from sim.operators.users.follower import AdviceFollower, Trust

_TRUST = Trust(0.8, reading_ms=1500)  # slow enough for people to read along


class _Onlooker:
    """Leaves the work to the pointer's driver, so that only advice and probes are answered here."""

    def act(self, view: View) -> Decision:
        return Decision()


class DemoScreen(MissionScreen):
    def set_up(self) -> None:
        player, seed = self.trial.config.player or "expert", self.trial.config.seed
        self.ui.marks_outlook = self.inference_shown
        self._is_held = False  # by the presenter, with all still on screen
        self._driver: DemoDriver | ModelDriver
        if isinstance(player, UserModel):
            mouse = VirtualMouse(self, super().handle, stream(seed, "operator"))
            self._driver = ModelDriver(self, mouse, operator_for(player, seed, _TRUST))
        else:
            self._driver = DemoDriver(self, super().handle, advice_of(player))
            self.trial.attach_operator(AdviceFollower(_Onlooker(), _TRUST, seed))

    def toggle_inference(self) -> None:
        super().toggle_inference()
        self.ui.marks_outlook = self.inference_shown

    def handle(self, given: Input) -> None:
        """Pass real input to the dialogs only, so that an onlooker cannot mix into the trace."""
        if self.is_interrupted or given.kind == "close" or given.is_key("escape", "f2"):
            super().handle(given)
        elif given.is_key("space"):
            self._is_held = not self._is_held

    def reason_to_hold(self) -> str | None:
        return super().reason_to_hold() or ("pause" if self._is_held else None)

    def update(self, clock_ns: int) -> None:
        super().update(clock_ns)
        if not self._is_held:
            self._driver.tick(clock_ns)

    def areas_drawn_over(self) -> list[FRect]:
        pointer = FRect(0, 0, 70, 70).move_to(center=self._driver.mouse.place)
        return [pointer, STATUS_STRIP] if self._is_held else [pointer]

    def draw_over_panels(self) -> None:
        mouse, painter = self._driver.mouse, self.ui.painter
        if self._is_held:
            painter.fill(STATUS_STRIP, theme.ADVICE)
            painter.text(self.ui.strings("pause.held"), STATUS_STRIP, 20, align="centre", bold=True)
        painter.sprite(mouse.place, symbols.pointer, mouse.is_pressing)
