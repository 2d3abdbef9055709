"""The rating scale. It takes the time line's place, where no click is meant for anything else."""

from collections.abc import Callable

from pygame import FRect

from app.ui.panels.base import UiContext
from app.ui.toolkit import theme
from app.ui.toolkit.widgets import Button
from sim.core.commands import Command, Rate
from sim.core.events import Rating


def rating_buttons(
    rating: Rating, panel: FRect, sends: Callable[[Command], Callable[[], bool]]
) -> list[Button]:
    row = FRect(panel.left + 16, panel.centery - 14, panel.width - 26, 58)
    width = row.width / rating.points
    return [
        Button(
            f"rating:{point}",
            row.move(width * (point - 1), 0).move_to(width=width - 6),
            str(point),
            sends(Rate(point)),
            size=24,
            keys=(str(point),),
        )
        for point in range(1, rating.points + 1)
    ]


def draw_rating(ui: UiContext, rating: Rating, panel: FRect) -> None:
    painter, strings, card = ui.painter, ui.strings, panel.inflate(0, -6)
    painter.fill(card, theme.PAPER)
    painter.frame(card, theme.ACCENT, 5)
    question = FRect(card.left + 16, card.centery - 82, card.width - 32, 62)
    painter.paragraph(
        rating.text or strings("rating.workload"), question, 21, align="centre", bold=True
    )
    low, high = rating.labels or (strings("rating.low"), strings("rating.high"))
    ends = FRect(card.left + 16, card.centery + 48, card.width / 2 - 20, 24)
    painter.text(low, ends, 16, theme.SOFT_INK)
    painter.text(high, ends.move_to(right=card.right - 16), 16, theme.SOFT_INK, "right")
