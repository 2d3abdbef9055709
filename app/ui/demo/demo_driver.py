"""Plays the expert's or planner's advice through the window, with a person's gestures."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product

from app.ui.demo.virtual_mouse import Movement, OutOfReach, VirtualMouse
from app.ui.panels.camera import VIEWPORT, crop, in_viewport
from app.ui.panels.layout import on_screen
from app.ui.panels.map_hits import grab
from app.ui.screens.mission import MissionScreen
from app.ui.toolkit.inputs import Input
from sim.core import commands as cmd
from sim.core.geometry import Point
from sim.core.scenario import is_on_map
from sim.core.streams import stream
from sim.core.view import Search, View
from sim.operators.expert import expert_advice

_RETRY_MS = 8000  # advice that could not be followed is left alone for this long
_VEHICLE_GRIPS = sorted(product((0, -9, 9), (0, -11, 11, -22, 22)), key=lambda o: abs(complex(*o)))


class DemoDriver:
    def __init__(
        self,
        screen: MissionScreen,
        send: Callable[[Input], None],
        advice: Callable[[View], Iterable[cmd.Advice]] = expert_advice,
    ) -> None:
        self._advice = advice
        self._screen, self._trial = screen, screen.trial
        self.mouse = VirtualMouse(screen, send, stream(screen.trial.config.seed, "operator"))
        self._script = self._play()

    def tick(self, clock_ns: int) -> None:
        if self._trial.running and not self._screen.is_interrupted:
            self.mouse.clock_ns = clock_ns
            next(self._script)

    def _play(self) -> Movement:
        failed_ms: dict[cmd.Advice, int] = {}
        while True:
            yield from self.mouse.wait(900, 2600)
            view = self._trial.view
            ideas = (
                a
                for a in self._advice(view)
                if failed_ms.get(a, -_RETRY_MS) + _RETRY_MS <= view.now_ms
            )
            advice = None if view.search else next(ideas, None)
            try:
                if view.search:
                    yield from self.search()
                for command in advice.commands if advice else ():
                    yield from self.carry_out(command)
            except OutOfReach:
                self._screen.map.gestures.cancel()
                if advice:
                    failed_ms[advice] = view.now_ms

    def carry_out(self, command: cmd.Command) -> Movement:
        mouse = self.mouse
        match command:
            case cmd.Engage(number):
                try:
                    yield from self._from_menu(number, "menu:engage")
                except OutOfReach:
                    yield from mouse.press(f"tab:{number}")
                    yield from mouse.press(f"engage:{number}")
            case cmd.SetGoal(number, place):
                yield from self._from_menu(number, "menu:change_goal", "menu:set_goal")
                yield from mouse.click(partial(on_screen, place))
            case cmd.AddWaypoint(number, place, leg):
                yield from self._from_menu(number, "menu:add_waypoint")
                yield from mouse.click(partial(on_screen, place))
                while (
                    leg is not None
                    and (draft := self._screen.map.gestures.current)
                    and draft.leg != leg
                ):
                    yield from mouse.press("menu:next" if draft.leg < leg else "menu:previous")
                yield from mouse.press("menu:submit")
            case cmd.DeleteWaypoint(_, waypoint):
                yield from mouse.click(partial(on_screen, waypoint), "right")
                yield from mouse.press("menu:delete_waypoint")

    def _from_menu(self, number: int, *items: str) -> Movement:
        def grip() -> Point:
            """A point of the vehicle that no lower-numbered one covers."""
            view = self._trial.view
            x, y = view.position(view.vehicles[number])
            for cell in (Point(round(x + dx), round(y + dy)) for dx, dy in _VEHICLE_GRIPS):
                hit = grab(view, cell, "right")
                if is_on_map(cell) and hit and hit[:2] == ("vehicle", number):
                    return on_screen(cell)
            raise OutOfReach

        yield from self.mouse.click(grip, "right")
        yield from self.mouse.press(*items)

    def search(self) -> Movement:
        """Look at a wrong object first, as people do, and then find the right one."""
        mouse, scene = self.mouse, self._search().camera.scene
        while not self._screen.camera.shows_picture(self._trial.view):
            yield
        yield from mouse.wait(900, 1800)
        if scene.objects:
            yield from self._pan_towards(mouse.random.choice(scene.objects).place)
        while not VIEWPORT.inflate(-24, -24).collidepoint(self._seen_at(scene.answer.place)):
            before = self._search().camera.centre(self._trial.now_ms)
            yield from self._pan_towards(scene.answer.place)
            if self._search().camera.centre(self._trial.now_ms) == before:
                break  # it lies at the picture's very edge
        yield from mouse.click(lambda: self._aim_at(scene.answer.place), "right")
        yield from mouse.press("submit")

    def _pan_towards(self, place: Point) -> Movement:
        yield from self.mouse.click(partial(self._aim_at, place))
        while self._trial.now_ms < self._search().camera.pan_until_ms:
            yield
        yield from self.mouse.wait(300, 900)

    def _search(self) -> Search:
        if (search := self._trial.view.search) is None:
            raise OutOfReach
        return search

    def _seen_at(self, place: Point) -> Point:
        return in_viewport(place, crop(self._search().camera, self._trial.now_ms, shaken=False))

    def _aim_at(self, place: Point) -> Point:
        (x, y), inner = self._seen_at(place), VIEWPORT.inflate(-12, -12)
        return Point(min(max(x, inner.left), inner.right), min(max(y, inner.top), inner.bottom))
