"""Runs the real frame loop on a clock of its own."""

import pygame

from app.ui.screens.pages import FOOT

NEXT, DECLINE = (FOOT.right - 100, FOOT.centery), (FOOT.right - 400, FOOT.centery)


class Over(BaseException):
    pass


class Bench:
    """A clock that moves only while the loop sleeps, and things to do at set times on it."""

    step_s = 0.02

    def __init__(self, window):
        self.window, self.now_s, self.agenda = window, 0, []

    def clock_ns(self):
        return round(self.now_s * 1e9)

    def sleep(self, seconds):
        self.now_s += self.step_s
        while self.agenda and self.agenda[0][0] <= self.now_s:
            self.agenda.pop(0)[1]()

    def click(self, place, *times_s):
        down = pygame.Event(pygame.MOUSEBUTTONDOWN, pos=place, button=1)
        self.agenda += [(at_s, lambda: pygame.event.post(down)) for at_s in times_s]

    def freeze(self, at_s, for_s):
        self.agenda.append((at_s, lambda: setattr(self, "now_s", self.now_s + for_s)))

    def end(self, at_s):
        def stop():
            raise Over

        self.agenda.append((at_s, stop))
