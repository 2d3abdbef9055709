"""A mission that the synthetic operator plays while people watch."""

from pygame import FRect

from app.ui import symbols
from app.ui.hand import Hand
from app.ui.inputs import Input
from app.ui.puppet import Puppet
from app.ui.screens.mission import MissionScreen
from app.ui.stand_in import StandIn
from app.user_models import UserModel, advice_of, operator_for
from sim.core.streams import stream


class DemoScreen(MissionScreen):
    def set_up(self) -> None:
        player, seed = self.trial.setup.player or "expert", self.trial.setup.seed
        self._puppet: Puppet | StandIn
        if isinstance(player, UserModel):
            hand = Hand(self, super().handle, stream(seed, "operator"))
            self._puppet = StandIn(self, hand, operator_for(player, seed))
        else:
            self._puppet = Puppet(self, super().handle, advice_of(player))

    def handle(self, given: Input) -> None:
        """The real mouse works only the dialogs, so an onlooker cannot mix into the trace."""
        if self.is_interrupted or given.kind == "close" or given.is_key("escape", "f2"):
            super().handle(given)

    def update(self, clock_ns: int) -> None:
        super().update(clock_ns)
        self._puppet.tick(clock_ns)

    def areas_drawn_over(self) -> list[FRect]:
        return [FRect(0, 0, 70, 70).move_to(center=self._puppet.hand.place)]

    def draw_over_panels(self) -> None:
        hand = self._puppet.hand
        self.desk.painter.sprite(hand.place, symbols.pointer, hand.is_pressing)
