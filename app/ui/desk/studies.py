"""The pages for finding a study, making one, and setting this PC up for sessions."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pygame
from pygame import FRect

from app.common.strings import Strings
from app.common.this_pc import ThisPc
from app.ui.desk.home import study_label
from app.ui.desk.listing import Listing
from app.ui.desk.page import BODY, CONTROL_HEIGHT, Page, in_a_row
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.widgets import ENTER, Button

PROTOCOLS = "example", "adaptive", "boussemart", "pickett"


def _area(top: float, width: float = BODY.right - 340) -> FRect:
    return FRect(340, top, width, CONTROL_HEIGHT)


class StudiesPage(Page):
    def __init__(self, strings: Strings, recent: Sequence[Path]) -> None:
        super().__init__(strings)
        self.title, self._recent = self.words("studies"), recent
        self.study: Path | None = None
        rows = [[study_label(file), str(file)] for file in recent]
        columns = {self.words("study"): 1, self.words("where"): 3.0}
        self.listing = Listing(
            BODY.move_to(height=444), columns, rows, self._select, self.words("no_studies")
        )

    def controls(self) -> Iterator[Button]:
        new, browse, _, opening = in_a_row(FRect(BODY.left, 572, BODY.width, 52), 4)
        yield self.button("new", new, look="plain" if self._recent else "main")
        yield self.button("browse", browse)
        yield self.button("open", opening, enabled=bool(self.study), look="main", keys=ENTER)

    def draw_body(self) -> None:
        self.aside(
            f"{self.words('about_run')}. {self.words('study_hint')}.",
            FRect(BODY.left, 636, BODY.width, 40),
        )

    def _select(self, number: int) -> None:
        self.study = self._recent[number]


class NewStudyPage(Page):
    def __init__(self, strings: Strings, folder: Path) -> None:
        super().__init__(strings)
        self.title, self.folder, self.protocol = self.words("new"), folder, PROTOCOLS[0]
        self.fields = {
            "name": (TextField(60, focused=True), _area(270, 480), self.words("name_hint"))
        }

    def controls(self) -> Iterator[Button]:
        labels = {name: name for name in PROTOCOLS}
        yield from self.options(
            "protocol", _area(112), labels, self.protocol, partial(setattr, self, "protocol")
        )
        yield self.button("change", FRect(BODY.right - 130, 340, 130, CONTROL_HEIGHT))
        yield self.button(
            "create",
            FRect(340, 440, 280, 52),
            enabled=bool(self.typed("name")),
            look="main",
            keys=ENTER,
        )

    def draw_body(self) -> None:
        for key, top in (("protocol", 112), ("name", 270), ("in_folder", 340)):
            self.label(key, top)
        self.aside(self.words(f"about_{self.protocol}"), _area(168).move_to(height=80), 17)
        self.painter.text(str(self.folder), _area(340, 750), 16)
        self.aside(self.words("edit_it"), _area(510).move_to(height=60), 16)


class PcPage(Page):
    _ROWS = ("monitor", "fullscreen", "live_view", "station", "gaze", "triggers")

    def __init__(self, strings: Strings, pc: ThisPc) -> None:
        super().__init__(strings)
        self.title, self._pc = self.words("this_pc"), pc
        self._tops = {name: BODY.top + 68 * at for at, name in enumerate(self._ROWS)}
        self.fields = {
            name: (
                TextField(200, getattr(pc, name)),
                _area(self._tops[name], 560),
                self.words(f"{name}_hint"),
            )
            for name in self._ROWS[3:]
        }

    def controls(self) -> Iterator[Button]:
        sizes = enumerate(pygame.display.get_desktop_sizes(), 1)
        monitors = {number: f"{number}: {width} × {height}" for number, (width, height) in sizes}
        others = {number: label for number, label in monitors.items() if number != self._pc.monitor}
        for name, labels in (
            ("monitor", monitors),
            ("fullscreen", {True: self.words("yes"), False: self.words("no")}),
            ("live_view", {0: self.words("none"), **others}),
        ):
            area, take = _area(self._tops[name]), partial(setattr, self._pc, name)
            yield from self.options(name, area, labels, getattr(self._pc, name), take)
        yield self.button("check_pc", FRect(340, 540, 280, 52))

    def choose(self, name: str) -> None:
        for field in self.fields:
            setattr(self._pc, field, self.typed(field))
        super().choose(name)

    def draw_body(self) -> None:
        for name, top in self._tops.items():
            self.label(name, top, width=280)
        self.aside(self.words("about_check_pc"), FRect(640, 544, 590, 48))
