"""Works a screen through real pygame events on SDL's dummy display, with a clock of its own."""

import pygame

from app.common.strings import Strings
from app.trial.runner import Trial
from app.ui.panels.base import Presentation
from app.ui.panels.layout import on_screen
from app.ui.screens.mission import MissionScreen
from app.ui.toolkit.window import Window
from hmm.grammar.actions import actions
from sim.core.geometry import Point

BUTTONS = {"left": 1, "middle": 2, "right": 3}


class Tape(list):
    """A recorder that keeps records in memory."""

    add = list.append

    def of(self, kind):
        return [record for record in self if isinstance(record, kind)]

    def notes(self, kind):
        return [record for record in self if getattr(record, "kind", None) == kind]


class Driver:
    def __init__(self, window, screen):
        self.window, self.screen, self.clock_ns = window, screen, 0
        screen.resize(window.surface.size)

    @property
    def painter(self):
        return getattr(self.screen, "ui", self.screen).painter

    def post(self, kind, **attributes):
        pygame.event.post(pygame.Event(kind, attributes))
        self.window.listen()
        while self.window.inputs:
            self.screen.handle(self.window.inputs.popleft()._replace(clock_ns=self.clock_ns))

    def frame(self, after_ms=16, draw=True):
        self.clock_ns += int(after_ms * 10**6)
        self.screen.update(self.clock_ns)
        if draw:
            self.screen.draw(self.window.surface, lambda: None)
            self.screen.shown(0, self.clock_ns)

    def resize(self, size):
        self.window._window.size = size
        self.window.listen()
        self.window.inputs.clear()
        self.screen.resize(self.window.surface.size)

    def pixel(self, point):
        return tuple(map(int, self.painter.to_px(point)))

    def drag(self, start, end, button="left"):
        self.post(pygame.MOUSEBUTTONDOWN, pos=self.pixel(start), button=BUTTONS[button])
        self.post(pygame.MOUSEMOTION, pos=self.pixel(end))
        self.frame(1)
        self.post(pygame.MOUSEBUTTONUP, pos=self.pixel(end), button=BUTTONS[button])

    def click(self, point, button="left"):
        self.drag(point, point, button)

    def offered(self, prefix=""):
        return [b.name for b in self.screen.buttons() if b.enabled and b.name.startswith(prefix)]

    def press(self, name):
        (button,) = [button for button in self.screen.buttons() if button.name == name]
        self.click(button.rect.center)

    def key(self, key, mod=0):
        self.post(pygame.KEYDOWN, key=key, mod=mod)
        self.post(pygame.KEYUP, key=key, mod=mod)

    def type(self, text):
        self.post(pygame.TEXTINPUT, text=text)


class Mission(Driver):
    def __init__(self, config, size=(1620, 980), kind=MissionScreen, saver=None, **shown):
        self.tape = Tape()
        self.trial = Trial(config, self.tape)
        presentation = Presentation(**{"strings": Strings(), "skip_ready": True} | shown)
        super().__init__(Window(size), kind(self.trial, presentation, 0, saver))
        self.await_pictures()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.screen.close()
        self.window.__exit__()

    @property
    def view(self):
        return self.trial.view

    @property
    def symbols(self):
        return [action.symbol for action in actions(self.trial.events)]

    def words_on_board(self):
        return [text for _, text in self.screen.board.messages]

    def await_pictures(self):
        self.screen.ui.images.wait()
        self.frame(0)

    def at(self, x, y):
        return on_screen(Point(x, y))

    def vehicle(self, number):
        return on_screen(self.view.position(self.view.vehicles[number]))

    def from_menu(self, number, item):
        self.click(self.vehicle(number), "right")
        self.press(f"menu:{item}")

    def send(self, given):
        """Post the event that a synthetic hand's input stands for."""
        kinds = {"mouse_down": pygame.MOUSEBUTTONDOWN, "mouse_up": pygame.MOUSEBUTTONUP}
        self.post(
            kinds.get(given.kind, pygame.MOUSEMOTION),
            pos=given.pixel,
            button=BUTTONS.get(given.button),
        )
