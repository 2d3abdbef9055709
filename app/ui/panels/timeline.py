"""When each vehicle will reach its waypoints and its goal, and how much of the mission is left."""

from collections.abc import Iterator

from pygame import FRect

from app.common.strings import clock_text
from app.ui.panels import symbols
from app.ui.panels.base import Panel
from app.ui.panels.rating import draw_rating, rating_buttons
from app.ui.panels.sights import Sight
from app.ui.toolkit import theme
from app.ui.toolkit.widgets import Button
from sim.core.view import Vehicle, View

_SPAN_S, _RULE_S = 120, 30
_LANE_HEIGHT = 27


class TimelinePanel(Panel):
    name = "timeline"

    def content(self, view: View) -> object:
        return list(view.vehicles.values()), view.rating

    def buttons(self, view: View) -> list[Button]:
        return rating_buttons(view.rating, self.rect, self.sends) if view.rating else []

    def draw(self, view: View) -> None:
        painter, rect = self.painter, self.rect
        if view.rating:
            draw_rating(self.ui, view.rating, rect)
            self.draw_buttons(view)
            return
        self.draw_border()
        lanes = self._all_lanes
        for vehicle, lane in self._lanes(view):
            self._draw_lane(view, vehicle, lane)
        for seconds in range(0, _SPAN_S + 1, _RULE_S):
            text = self.strings("timeline.ahead" if seconds else "timeline.now", seconds=seconds)
            label = FRect(self._x(lanes, seconds * 1000) - 32, lanes.top - 16, 64, 15)
            last = seconds == _SPAN_S
            label = label.move_to(right=lanes.right) if last else label
            painter.text(text, label, 13, align="right" if last else "centre", bold=True)
        self._draw_mission_bar(view, FRect(lanes.left, rect.bottom - 30, lanes.width, 23))

    def sights(self, view: View) -> Iterator[Sight]:
        if view.rating:
            yield Sight("rating", self.rect, weight=20)
        for vehicle, lane in () if view.rating else self._lanes(view):
            with_symbol = lane.union(lane.move(-32, 0))
            yield Sight(f"lane:{vehicle.number}", with_symbol, (vehicle.number,), 2)

    @property
    def _all_lanes(self) -> FRect:
        rect = self.rect
        return FRect(rect.left + 38, rect.top + 32, rect.width - 46, rect.height - 64)

    def _lanes(self, view: View) -> Iterator[tuple[Vehicle, FRect]]:
        lanes = self._all_lanes
        height = min(_LANE_HEIGHT, lanes.height / len(view.vehicles))
        for index, vehicle in enumerate(view.vehicles.values()):
            yield vehicle, FRect(lanes.left, lanes.top + index * height, lanes.width, height - 1.5)

    def _x(self, lane: FRect, ahead_ms: int) -> float:
        return lane.left + 7 + (lane.width - 14) * ahead_ms / (_SPAN_S * 1000)

    def _draw_lane(self, view: View, vehicle: Vehicle, lane: FRect) -> None:
        painter, middle = self.painter, (lane.left - 19, lane.centery)
        if lane.height >= 20:
            symbols.draw_vehicle(painter, middle, vehicle, view.now_ms, 20)
        else:  # a number would not be legible inside so small a glyph
            symbols.draw_glyph(painter, (lane.left - 10, lane.centery), vehicle, view.now_ms, 12)
            number = FRect(lane.left - 36, lane.top, 18, lane.height)
            painter.text(str(vehicle.number), number, 13, align="right", bold=True)
        painter.fill(lane, theme.ROW if vehicle.status == "disabled" else theme.LANE)
        for seconds in range(0, _SPAN_S + 1, _RULE_S):
            rule = FRect(self._x(lane, seconds * 1000), lane.top, 1, lane.height)
            painter.fill(rule, theme.BUTTON_EDGE)
        for stop in view.stops_ahead(vehicle):
            ahead_ms = stop.at_ms - view.now_ms
            if stop.kind == "corner" or ahead_ms > _SPAN_S * 1000:
                continue
            bar = FRect(self._x(lane, ahead_ms) - 1.5, lane.top, 3, lane.height)
            if stop.kind != "goal":  # shorter than a goal's bar, so that colour is not needed
                painter.fill(bar.inflate(0, -lane.height * 0.35), theme.WAYPOINT_BAR)
            elif vehicle.target:
                painter.fill(bar.inflate(11, 0), theme.GOAL_BAR)
                painter.text(vehicle.target, bar.inflate(15, 0), 13, theme.WHITE, "centre", True)
            else:
                painter.fill(bar, theme.GOAL_BAR)

    def _draw_mission_bar(self, view: View, bar: FRect) -> None:
        duration_ms = view.scenario.duration_ms
        self.painter.fill(bar, theme.PAPER)
        if self.ui.trial.config.is_open_ended:
            text = self.strings("timeline.elapsed", time=clock_text(view.now_ms))
        else:
            self.painter.fill(bar.move_to(width=bar.width * view.now_ms / duration_ms), theme.ROW)
            text = self.strings("timeline.remains", time=clock_text(duration_ms - view.now_ms))
        self.painter.frame(bar, theme.BUTTON_EDGE)
        self.painter.text(text, bar, 14, align="centre")
