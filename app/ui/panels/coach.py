"""The tutorial's column: what to do now, a hint if that takes long, and a ring on the place."""

from math import sin

from pygame import FRect

from app.trial.tutorial import Guidance, Tutorial
from app.ui.panels import symbols
from app.ui.panels.base import Panel, UiContext
from app.ui.panels.camera import VIEWPORT, crop, in_viewport
from app.ui.panels.layout import on_screen
from app.ui.panels.legend import draw_legend_entry, legend_for
from app.ui.panels.map_gestures import Gesture
from app.ui.toolkit import theme
from app.ui.toolkit.painter import LINE_SPACING
from app.ui.toolkit.widgets import ENTER, Button
from sim.core.geometry import Point
from sim.core.view import View

HINT_AFTER_MS = 15_000
_PANEL_TOUR = ("camera", "board", "sidebar", "timeline", "map")
_CAMERA_BUTTONS = {"zoom": "zoom_in", "submit": "submit"}


class CoachPanel(Panel):
    name = "coach"

    def __init__(self, ui: UiContext, tutorial: Tutorial) -> None:
        super().__init__(ui)
        self._tutorial = tutorial
        self._since: tuple[tuple[int, str], int] = ((-1, ""), 0)

    def is_stuck(self, view: View, guidance: Guidance) -> bool:
        asked = self._tutorial.index, guidance.say
        if asked != self._since[0]:
            self._since = asked, view.now_ms
        waited_ms = view.now_ms - self._since[1]
        return waited_ms >= HINT_AFTER_MS and f"hint.{guidance.say}" in self.strings

    def buttons(self, view: View) -> list[Button]:
        if not self._tutorial.step.is_only_read or view.search or not view.running:
            return []
        area = FRect(self.rect.left + 20, self.rect.bottom - 74, self.rect.width - 40, 48)
        label, advance = self.strings("tutorial.next"), self._tutorial.next_step
        return [Button("next", area, label, advance, look="main", size=17, keys=ENTER)]

    def content(self, view: View) -> object:
        return self._tutorial.index, self._tutorial.guidance()

    def draw(self, view: View) -> None:
        painter, strings, tutorial = self.painter, self.strings, self._tutorial
        guidance = tutorial.guidance()
        self.draw_border()
        page = FRect(
            self.rect.left + 8, self.rect.top + 22, self.rect.width - 16, self.rect.height - 32
        )
        painter.fill(page, theme.PAPER, 4)
        line = FRect(page.left + 12, page.top + 10, page.width - 24, 22)
        number, count = min(tutorial.index + 1, len(tutorial.steps)), len(tutorial.steps)
        painter.text(strings("tutorial.step", number=number, count=count), line, 14, theme.SOFT_INK)
        bar = line.move(0, 26).move_to(height=6)
        painter.fill(bar, theme.BUTTON, 3)
        painter.fill(bar.move_to(width=bar.width * number / count), theme.ACCENT, 3)

        fields = {"vehicle": guidance.vehicle, "target": guidance.target, "key": guidance.key}
        body = line.move(0, 50)
        height = 90 if guidance.say == "symbols" else 620
        body = self._write(strings(f"tutorial.{guidance.say}", **fields), body, 18, height)
        if guidance.say == "symbols":
            self._draw_legend(view, body)
        elif self.is_stuck(view, guidance):
            painter.fill(body.move(-8, 0).move_to(width=3, height=22), theme.ADVICE)
            self._write(strings(f"hint.{guidance.say}", **fields), body, 16, 200, theme.ACCENT)
        self.draw_buttons(view)

    def _write(
        self, text: str, at: FRect, size: float, most: float, ink: tuple[int, ...] = theme.INK
    ) -> FRect:
        """Return where the next thing can go."""
        height = min(most, len(self.painter.wrap(text, at.width, size)) * size * LINE_SPACING)
        self.painter.paragraph(text, at.move_to(height=height), size, ink)
        return at.move(0, height + 18)

    def _draw_legend(self, view: View, at: FRect) -> None:
        for row, name in enumerate(legend_for(view.scenario)):
            area = FRect(at.left, at.top + row * 104, at.width, 98)
            draw_legend_entry(self.painter, self.strings, name, area, 15)

    def point(
        self, view: View, gesture: Gesture | None, buttons: list[Button], clock_ms: float
    ) -> None:
        """Mark the very thing to use next. Drawn over all the panels."""
        guidance, painter = self._tutorial.guidance(), self.painter
        swell = round(2 + 2 * sin(clock_ms / 160))
        if guidance.say.startswith("panels"):
            for number, name in enumerate(_PANEL_TOUR, 1):
                area = self.ui.layout.panels[name]
                painter.frame(area.inflate(-2, -2), theme.ADVICE, 3, 4)
                painter.sprite(area.center, symbols.dot, theme.ADVICE, 22)
                painter.text(str(number), area, 26, theme.BLACK, "centre", bold=True)
        for focus in self.foci(view, guidance, gesture, buttons):
            if isinstance(focus, FRect):
                painter.frame(focus.inflate(4 + swell, 4 + swell), theme.ADVICE, 4, 5)
            else:
                painter.sprite(focus, symbols.ring, theme.ADVICE, 26 + swell)

    def foci(
        self, view: View, guidance: Guidance, gesture: Gesture | None, buttons: list[Button]
    ) -> list[FRect | Point]:
        named = {f"menu:{item}" for item in guidance.menu} | {_CAMERA_BUTTONS.get(guidance.say)}
        if offered := [button.rect for button in buttons if button.name in named]:
            return [*offered]
        if view.search:
            answer = view.search.camera.scene.answer.place
            x, y = in_viewport(answer, crop(view.search.camera, view.now_ms))
            if not (guidance.say.startswith("mark") and self.is_stuck(view, guidance)):
                return [VIEWPORT]
            inner = VIEWPORT.inflate(-30, -30)
            return [
                Point(min(max(x, inner.left), inner.right), min(max(y, inner.top), inner.bottom))
            ]
        if gesture and gesture.edit and gesture.vehicle == guidance.vehicle:
            return [on_screen(guidance.cell)] if guidance.cell else []
        if guidance.grip:
            return [on_screen(cell) for cell in (guidance.grip, guidance.cell) if cell]
        if guidance.vehicle:
            return [on_screen(view.position(view.vehicles[guidance.vehicle]))]
        return []
