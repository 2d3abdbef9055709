"""The tabs: ALL, with a row per vehicle, and one for each vehicle."""

from collections.abc import Iterator
from math import ceil

from pygame import FRect

from app.ui.panels import symbols
from app.ui.panels.base import Panel, is_unlocked
from app.ui.panels.layout import ONE_COLUMN_FLEET
from app.ui.panels.sights import Sight
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.keys import VEHICLE_KEYS
from app.ui.toolkit.widgets import Button
from sim.core import commands as cmd
from sim.core import events as ev
from sim.core.kinds import family
from sim.core.view import Vehicle, View

_TAB_HEIGHT, _TAB_WIDTH, _ALL_WIDTH, _ROW_HEIGHT = 25, 77, 46, 53
_HURT_MS = 3000  # damage shows red for this long after it rises


class SidebarPanel(Panel):
    name = "sidebar"

    def start_over(self) -> None:
        self._hurt_until_ms: dict[int, int] = {}

    def notice(self, timed: ev.TimedEvent) -> None:
        if isinstance(timed.event, ev.ExposureChanged):
            self._hurt_until_ms[timed.event.vehicle] = timed.time_ms + _HURT_MS

    def tab_for(self, view: View, given: Input) -> Button | None:
        """Find the tab that a key opens: Alt with A or a vehicle's number."""
        if given.kind != "key_down" or not given.alt:
            return None
        tabs = zip(("a", *VEHICLE_KEYS), self._tabs(view), strict=False)
        return next((tab for key, tab in tabs if given.is_key(key)), None)

    def buttons(self, view: View) -> list[Button]:
        if view.selected:
            area = FRect(self.rect.left + 156, self.rect.bottom - 46, 276, 36)
            places = {view.selected: area}
        else:
            places = {number: cells[2] for number, cells in self._rows(view).items()}
        size = 14 if view.selected or len(places) <= ONE_COLUMN_FLEET else 12
        buttons, label = self._tabs(view), self.strings("sidebar.engage")
        for number, area in places.items():
            engage = self.sends(cmd.Engage(number))
            enabled = is_unlocked(view) and view.vehicles[number].status == "waiting"
            buttons.append(Button(f"engage:{number}", area, label, engage, enabled, "main", size))
        return buttons

    def sights(self, view: View) -> Iterator[Sight]:
        rows = {n: first.union(last) for n, (first, _, last) in self._rows(view).items()}
        for number, area in ({view.selected: self._page()} if view.selected else rows).items():
            yield Sight(f"row:{number}", area, (number,), 20 if view.selected else 3)
        for number, tab in zip(view.vehicles, self._tabs(view)[1:], strict=True):
            yield Sight(f"tab:{number}", tab.rect, (number,), 0.5)

    def _tabs(self, view: View) -> list[Button]:
        rect, strings, enabled = self.rect, self.strings, is_unlocked(view)
        width = min(_TAB_WIDTH, (rect.width - _ALL_WIDTH) / len(view.vehicles))
        area = FRect(rect.left, rect.top + 2, _ALL_WIDTH, _TAB_HEIGHT)
        show_all = self.sends(cmd.Deselect("tab"))
        tabs = [Button("tab:all", area, strings("sidebar.all"), show_all, enabled, "bare")]
        for number, vehicle in view.vehicles.items():
            area = FRect(area.right, area.top, width, _TAB_HEIGHT)
            kind = strings("sidebar.uuv" if family(vehicle.kind) == "uuv" else "sidebar.aircraft")
            label = strings("sidebar.tab", vehicle=number, kind=kind) if width > 60 else str(number)
            select = self.sends(cmd.Select(number, "tab"))
            tabs.append(Button(f"tab:{number}", area, label, select, enabled, "bare"))
        return tabs

    def _page(self) -> FRect:
        rect = self.rect
        return FRect(
            rect.left, rect.top + 1 + _TAB_HEIGHT, rect.width, rect.height - _TAB_HEIGHT - 2
        )

    def _rows(self, view: View) -> dict[int, tuple[FRect, FRect, FRect]]:
        """For each vehicle, where its glyph, its readings and its button go."""
        page, count = self._page().inflate(-8, -6), len(view.vehicles)
        columns = 1 if count <= ONE_COLUMN_FLEET else 2
        per_column = ceil(count / columns)
        width, height = page.width / columns, min(_ROW_HEIGHT, page.height / per_column)
        glyph_width, button_width = (36, 100) if columns == 1 else (30, 68)
        rows = {}
        for index, number in enumerate(view.vehicles):
            left = page.left + index // per_column * width
            glyph = FRect(left, page.top + index % per_column * height + 1, glyph_width, height - 2)
            readings = glyph.move(glyph_width, 0).move_to(
                width=width - glyph_width - button_width - 4
            )
            rows[number] = (
                glyph,
                readings,
                readings.move(readings.width + 2, 0).move_to(width=button_width),
            )
        return rows

    def content(self, view: View) -> object:
        return list(view.vehicles.values()), view.selected, view.search is None

    def draw(self, view: View) -> None:
        self.painter.frame(self._page(), theme.BUTTON_EDGE)
        for number, tab in enumerate(self._tabs(view)):
            self._draw_tab(view, tab, view.vehicles.get(number))
        if view.selected:
            self._draw_vehicle(view, view.vehicles[view.selected])
        else:
            for number, (glyph, readings, _) in self._rows(view).items():
                self._draw_row(view, view.vehicles[number], glyph, readings)
        self.draw_buttons(view)

    def _draw_tab(self, view: View, tab: Button, vehicle: Vehicle | None) -> None:
        is_open = view.selected == (vehicle.number if vehicle else None)
        fill = theme.BUTTON_HOVER if is_open else theme.BACKGROUND
        if vehicle and vehicle.status == "waiting" and view.now_ms // 1000 % 2:
            fill = theme.VEHICLE_WAITING
        self.painter.box(tab.rect, fill, theme.BUTTON_EDGE)
        if is_open:
            self.painter.fill(tab.rect.move_to(height=3), theme.ACCENT)
        ink = theme.INK if tab.enabled or fill == theme.VEHICLE_WAITING else theme.FADED_INK
        self.painter.text(tab.label, tab.rect.inflate(-4, 0), 14, ink, "centre", bold=True)

    def _damage(self, view: View, vehicle: Vehicle) -> tuple[int, bool]:
        """The damage as shown, and whether it has just risen."""
        hurt = vehicle.damage_per_s > 0 or view.now_ms < self._hurt_until_ms.get(vehicle.number, 0)
        return round(vehicle.damage_at(view.now_ms)), hurt

    def _draw_row(self, view: View, vehicle: Vehicle, glyph: FRect, readings: FRect) -> None:
        painter, strings = self.painter, self.strings
        symbols.draw_vehicle(painter, glyph.center, vehicle, view.now_ms)
        damage, hurt = self._damage(view, vehicle)
        painter.fill(readings, theme.BACKGROUND if vehicle.stands_by else theme.ROW, 2)
        line = readings.inflate(-10, -2)
        line.height /= 2
        if hurt:  # reversed out of red, which shows without colour vision too
            painter.fill(readings.move_to(height=readings.height / 2), theme.ALARM, 2)
        size, ink = min(14, line.height * 0.82), theme.WHITE if hurt else theme.INK
        painter.text(strings("sidebar.damage", damage=damage), line, size, ink, bold=True)
        is_hale = family(vehicle.kind) == "hale"
        task = strings("sidebar.designation_task" if is_hale else "sidebar.search_task")
        doing = strings("sidebar.task", task=task)
        if vehicle.status == "disabled":
            doing = self._absence(vehicle)
        painter.text(doing, line.move(0, line.height), size)

    def _absence(self, vehicle: Vehicle) -> str:
        return self.strings("sidebar.standing_by" if vehicle.stands_by else "sidebar.out_of_action")

    def _draw_vehicle(self, view: View, vehicle: Vehicle) -> None:
        painter, strings, page = self.painter, self.strings, self._page()
        painter.sprite((page.left + 76, page.top + 76), symbols.portrait, vehicle.kind)
        caption = FRect(page.left + 8, page.top + 146, 136, 24)
        name = f"{strings.kind(vehicle.kind)} {vehicle.number}"
        painter.text(name, caption, 16, align="centre", bold=True)

        heading = FRect(page.left + 156, page.top + 6, 276, 22)
        painter.text(strings("sidebar.damage_level"), heading, bold=True)
        bar, (damage, hurt) = heading.move(0, 23), self._damage(view, vehicle)
        full = view.scenario.fleet.disabling_damage or 100
        share = min(1, vehicle.damage_at(view.now_ms) / full)
        painter.fill(bar, theme.PAPER)
        if share:
            painter.fill(bar.move_to(width=bar.width * share), theme.VEHICLE_WAITING)
        painter.frame(bar, theme.ALARM if hurt else theme.BUTTON_EDGE, 3 if hurt else 1)
        painter.text(f"{round(share * 100) if full != 100 else damage}%", bar, align="centre")

        painter.text(strings("sidebar.current_mission"), heading.move(0, 50), bold=True)
        sheet = heading.move(0, 73)
        sheet.height = page.bottom - 52 - sheet.top
        painter.box(sheet, theme.PAPER, theme.BUTTON_EDGE)
        if view.search and view.search.vehicle == vehicle.number:
            prompt = strings.prompt(view.search.camera.scene)
            painter.paragraph(prompt, sheet.inflate(-14, -8), 18, bold=True)
        elif vehicle.status == "disabled":
            painter.paragraph(self._absence(vehicle), sheet.inflate(-14, -8), 16)
