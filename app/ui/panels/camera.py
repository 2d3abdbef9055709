"""The payload camera, in which the visual task is done."""

from collections.abc import Iterator

import pygame
from pygame import FRect, Rect, Surface

from app.ui.panels.base import Panel, UiContext
from app.ui.panels.sights import Disc, Sight
from app.ui.toolkit import theme
from app.ui.toolkit.widgets import Button, button_at
from sim.core import commands as cmd
from sim.core.camera import ASPECT, ZOOM_LEVELS, Camera
from sim.core.geometry import Point
from sim.core.view import Search, View

VIEWPORT = FRect(12, 18, 387, 348)
_ZOOM_IN = FRect(401, 18, 42, 173)
_ZOOM_OUT = _ZOOM_IN.move(0, 175)
_MARK_SIZE = 25


def crop(camera: Camera, now_ms: int, shaken: bool = True) -> Rect:
    """The part of the picture that is in view, in its own pixels."""
    centre = camera.shaken_centre(now_ms) if shaken else camera.centre(now_ms)
    height = camera.visible_height(now_ms)
    area = Rect(0, 0, round(height * ASPECT), round(height))
    area.center = round(centre.x), round(centre.y)
    return area.clamp(0, 0, camera.scene.width, camera.scene.height)


def in_viewport(place: Point, shown: Rect) -> Point:
    scale = VIEWPORT.height / shown.height
    x, y = (place.x - shown.left) * scale, (place.y - shown.top) * scale
    return Point(VIEWPORT.left + x, VIEWPORT.top + y)


class CameraPanel(Panel):
    name = "camera"

    def __init__(self, ui: UiContext) -> None:
        super().__init__(ui)
        # The last frame's view. A click is judged by what was on screen, not by what comes next.
        self._shown: tuple[int, Rect] | None = None
        self._image = Surface((0, 0))

    def shows_picture(self, view: View) -> bool:
        return bool(view.search and self._shown and self._shown[0] == view.search.started_ms)

    def buttons(self, view: View) -> list[Button]:
        search, active = view.search, view.running and view.search is not None
        buttons = [
            Button("zoom_in", _ZOOM_IN, "+", self.sends(cmd.Zoom(1)), active, size=22),
            Button("zoom_out", _ZOOM_OUT, "–", self.sends(cmd.Zoom(-1)), active, size=22),
        ]
        if active and search and search.mark:
            # These keep still while the picture shakes.
            x, y = in_viewport(search.mark, crop(search.camera, view.now_ms, shaken=False))
            pair = FRect(x + 24 if x + 124 < VIEWPORT.right else x - 120, y - 29, 96, 58)
            submit = pair.clamp(VIEWPORT.inflate(-8, -8)).move_to(height=27)
            cancel, strings = submit.move(0, 31), self.strings
            buttons += [
                Button("submit", submit, strings("camera.submit"), self.sends(cmd.SubmitMark())),
                Button("cancel", cancel, strings("camera.cancel"), self.sends(cmd.Mark(None))),
            ]
        return buttons

    def hit(self, view: View, point: Point, mouse_button: str = "left") -> str | None:
        place = self._place_at(view, point)
        return super().hit(view, point) or (place and f"picture:{place.x:g},{place.y:g}")

    def sights(self, view: View) -> Iterator[Sight]:
        if view.search and self._shown and self.shows_picture(view):
            wanted, shown = view.search.camera.scene.answer, self._shown[1]
            radius = (wanted.size_px or view.search.camera.scene.tolerance_px) / 2
            disc = Disc(in_viewport(wanted.place, shown), radius * VIEWPORT.height / shown.height)
            if VIEWPORT.collidepoint(disc.centre):
                yield Sight("object", disc, weight=0.3)

    def press(self, view: View, point: Point, mouse_button: str) -> None:
        place, submit = self._place_at(view, point), self.ui.trial.submit
        if mouse_button == "left" and button_at(self.buttons(view), point):
            super().press(view, point, mouse_button)
        elif place and view.search and mouse_button == "left":
            if view.search.mark:
                submit(cmd.Mark(None))
            submit(cmd.Pan(place))
        elif place and mouse_button == "right":
            submit(cmd.Mark(place))

    def scroll(self, view: View, steps: int) -> None:
        if view.search:
            self.ui.trial.submit(cmd.Zoom(steps))

    def _place_at(self, view: View, point: Point) -> Point | None:
        if not (self._shown and self.shows_picture(view) and VIEWPORT.collidepoint(point)):
            return None
        shown = self._shown[1]
        scale = shown.height / VIEWPORT.height
        x, y = (point.x - VIEWPORT.left) * scale, (point.y - VIEWPORT.top) * scale
        return Point(round(shown.left + x), round(shown.top + y))

    def content(self, view: View) -> object:
        if not (search := view.search):
            return None
        is_loading = not self.shows_picture(view)
        return (
            search,
            crop(search.camera, view.now_ms),
            is_loading and (self.ui.images.trouble or view.now_ms + 1),
        )

    def clear(self) -> None:
        """Clear only around the picture, which paints over all of its own area."""
        self.painter.frame(self.rect, theme.BACKGROUND, VIEWPORT.top + 1)
        self.painter.fill(self.rect.clip(self.rect.move_to(left=VIEWPORT.right)), theme.BACKGROUND)

    def draw(self, view: View) -> None:
        self.draw_border()
        search = view.search if view.running else None
        picture = search and self.ui.images.picture(search.camera.scene)
        if search and picture:
            with self.painter.within(VIEWPORT):
                self._draw_picture(search, picture, view.now_ms)
                self._draw_scales(search.camera, view.now_ms)
        else:
            self.painter.fill(VIEWPORT, theme.BLACK)
            if search and (trouble := self.ui.images.trouble):  # as in a replay on another PC
                self.painter.paragraph(trouble, VIEWPORT.inflate(-30, -30), 16, theme.WHITE)
            elif search and view.now_ms // 400 % 2 == 0:
                self.painter.text(
                    self.strings("camera.loading"), VIEWPORT, 18, theme.WHITE, "centre"
                )
        self.draw_buttons(view)

    def _draw_picture(self, search: Search, picture: Surface, now_ms: int) -> None:
        painter, shown = self.painter, crop(search.camera, now_ms)
        area = painter.rect_px(VIEWPORT)
        if (search.started_ms, shown) != self._shown or self._image.size != area.size:
            self._image = pygame.transform.smoothscale(picture.subsurface(shown), area.size)
            self._shown = search.started_ms, shown
        painter.surface.blit(self._image, area)
        if search.mark:
            square = FRect(0, 0, _MARK_SIZE, _MARK_SIZE)
            square.center = in_viewport(search.mark, shown)
            painter.frame(square.inflate(3, 3), theme.WHITE, 5)
            painter.frame(square, theme.MARK, 2.5)

    def _draw_scales(self, camera: Camera, now_ms: int) -> None:
        low, high = camera.limits(now_ms)
        centre = camera.centre(now_ms)
        across = (centre.x - low.x) / max(1, high.x - low.x)
        down = (centre.y - low.y) / max(1, high.y - low.y)
        zoom = camera.zoom(now_ms) / (ZOOM_LEVELS - 1)
        x, y = VIEWPORT.center
        self._draw_scale(Point(x - 110, VIEWPORT.top + 12), Point(220, 0), 8, across)
        self._draw_scale(Point(VIEWPORT.right - 12, y - 100), Point(0, 200), 8, down)
        self._draw_scale(
            Point(VIEWPORT.left + 12, y - 60), Point(0, 120), ZOOM_LEVELS - 1, 1 - zoom
        )
        self.painter.fill(FRect(x - 13, y - 0.6, 26, 1.2), theme.WHITE)
        self.painter.fill(FRect(x - 0.6, y - 13, 1.2, 26), theme.WHITE)

    def _draw_scale(self, start: Point, length: Point, steps: int, reading: float) -> None:
        def tick(share: float, thick: float, long: float) -> FRect:
            size = (thick, long) if length.x else (long, thick)
            centre = start.x + length.x * share, start.y + length.y * share
            return FRect((0, 0), size).move_to(center=centre)

        self.painter.fill(tick(0.5, length.x + length.y, 1), theme.WHITE)
        for step in range(steps + 1):
            self.painter.fill(tick(step / steps, 1, 7), theme.WHITE)
        self.painter.box(tick(reading, 6, 14), (235, 30, 30), theme.WHITE)
