"""The first screen, with the three uses."""

from collections.abc import Iterator
from pathlib import Path

import pygame
from pygame import FRect

from app.common.paths import ASSETS
from app.common.strings import Strings
from app.ui.desk.page import Page
from app.ui.toolkit import theme
from app.ui.toolkit.widgets import ENTER, Button

_PICTURE = FRect(700, 48, 532, 620)
_USES = {
    name: FRect(48, 262 + 138 * at, 612, 122) for at, name in enumerate(("studies", "try", "data"))
}


class HomePage(Page):
    has_back = False

    def __init__(self, strings: Strings, last_study: Path | None) -> None:
        super().__init__(strings)
        self._last_study = last_study

    def resize(self, window_px: tuple[int, int]) -> None:
        super().resize(window_px)
        size = self.painter.rect_px(_PICTURE).size
        self._picture = pygame.transform.smoothscale(
            pygame.image.load(ASSETS / "launcher.jpg"), size
        )

    def controls(self) -> Iterator[Button]:
        if self._last_study:
            label = self.words("go_on_with", study=study_label(self._last_study))
            yield self.button(
                "last", FRect(400, 276, 246, 44), label, look="main", keys=ENTER, size=16
            )
        for name, area in _USES.items():
            yield self.button(name, area, look="bare")

    def draw_body(self) -> None:
        painter = self.painter
        painter.text("RESCHU", FRect(46, 40, 600, 80), 64, theme.ACCENT, bold=True)
        painter.text(self.words("subtitle"), FRect(48, 120, 612, 36), 25)
        self.aside(self.words("promise"), FRect(48, 168, 600, 80), 18)
        for name, area in _USES.items():
            fill = theme.BUTTON if area.collidepoint(self.pointer) else theme.PAPER
            painter.box(area, fill, theme.BORDER, 8)
            painter.fill(area.move_to(width=10), theme.ACCENT, 5)
            title = FRect(area.left + 32, area.top + 16, 310, 40)
            painter.text(self.words(name), title, 27, theme.ACCENT, bold=True)
            self.aside(self.words(f"about_{name}"), title.move(0, 48).move_to(size=(556, 52)), 17)
        painter.surface.blit(self._picture, painter.rect_px(_PICTURE))
        caption = _PICTURE.move_to(top=_PICTURE.bottom - 38, height=38)
        painter.veil(caption, (20, 26, 34, 205))
        painter.text(self.words("picture"), caption.inflate(-24, 0), 15, theme.WHITE)


def study_label(file: Path) -> str:
    return file.parent.name if file.stem == "study" else file.stem
