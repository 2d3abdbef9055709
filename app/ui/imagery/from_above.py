"""Objects as an aircraft sees them. Each points right and spans about -1 to 1."""

from collections.abc import Callable
from typing import NamedTuple

from app.ui.toolkit.sketch import Colour, Sketch, arc, mirrored, shade

_GLASS, _TYRE, _STEEL, _LINE = (38, 52, 64), (26, 26, 28), (128, 130, 132), (232, 232, 226)
_WOOD, _POOL_WATER = (158, 126, 88), (112, 206, 208)


class Figure(NamedTuple):
    draw: Callable[[Sketch, Colour], None]
    size: float = 1.0  # relative to the scenario's object size
    height: float = 0.1  # the length of its shadow, relative to its own size


def trim(body: Colour) -> Colour:
    """A shade of the body's colour that shows against it."""
    return shade(body, 0.2 if sum(body) < 200 else -0.28)


def _marking(body: Colour) -> Colour:
    return _TYRE if sum(body) > 440 else _LINE


def _aeroplane(s: Sketch, body: Colour) -> None:
    wing = shade(body, -0.1)
    for y in (-0.36, 0.36):
        s.oval(_STEEL, 0.16, y, 0.16, 0.06)
    s.shape(wing, mirrored([(0.32, -0.08), (-0.22, -0.98), (-0.38, -0.98), (-0.14, -0.08)]))
    s.shape(wing, mirrored([(-0.66, -0.04), (-0.9, -0.38), (-1.0, -0.38), (-0.9, -0.03)]))
    s.shape(body, mirrored([(1, -0.02), (0.9, -0.09), (0.7, -0.12), (-0.5, -0.12), (-1, -0.03)]))
    s.line(shade(body, 0.3), 0.05, (0.7, -0.03), (-0.6, -0.03))
    s.shape(_GLASS, mirrored([(0.88, -0.04), (0.8, -0.08), (0.76, -0.07), (0.8, 0)]))
    s.line(trim(body), 0.04, (-0.62, 0), (-1, 0))


def _helicopter(s: Sketch, body: Colour) -> None:
    for y in (-0.31, 0.31):
        s.line(_TYRE, 0.04, (-0.1, y), (0.62, y))
    s.shape(body, mirrored([(0, -0.11), (-0.98, -0.04)]))
    s.box(body, -0.84, -0.22, -0.72, 0.22)
    s.line(_TYRE, 0.04, (-1, 0.09), (-0.74, 0.09))
    s.oval(body, 0.28, 0, 0.5, 0.27)
    s.shape(_GLASS, arc(0.52, 0, 0.23, 0.19, -90, 90))
    s.line((60, 60, 62), 0.06, (-0.42, -0.62), (0.82, 0.62))
    s.line((60, 60, 62), 0.06, (-0.42, 0.62), (0.82, -0.62))
    s.oval(_STEEL, 0.2, 0, 0.07)


def _wheels(s: Sketch, half_width: float, length: float, *xs: float) -> None:
    for x in xs:
        s.box(_TYRE, x - length / 2, -half_width, x + length / 2, half_width)


def _truck(s: Sketch, body: Colour) -> None:
    _wheels(s, 0.31, 0.17, -0.78, -0.56, 0.3, 0.76)
    s.box(_STEEL, 0.3, -0.1, 0.6, 0.1)
    s.box(body, -1, -0.26, 0.4, 0.26)
    s.outline(trim(body), 0.03, [(-1, -0.26), (0.4, -0.26), (0.4, 0.26), (-1, 0.26)])
    s.shape(body, mirrored([(1, -0.18), (0.95, -0.25), (0.54, -0.25)]))
    s.box(_GLASS, 0.78, -0.21, 0.9, 0.21)
    s.line(_TYRE, 0.04, (0.76, -0.36), (0.76, 0.36))


def _bus(s: Sketch, body: Colour) -> None:
    s.shape(body, mirrored([(1, -0.2), (0.95, -0.28), (-0.95, -0.28), (-1, -0.22)]))
    s.box(_GLASS, 0.82, -0.22, 0.94, 0.22)
    s.box(_GLASS, -0.96, -0.18, -0.9, 0.18)
    for step in range(7):
        for y in (-0.25, 0.16):
            s.box(_GLASS, -0.82 + step * 0.225, y, -0.66 + step * 0.225, y + 0.09)
    for x in (-0.55, 0.25):
        s.box(trim(body), x, -0.08, x + 0.24, 0.08)


def _car(s: Sketch, body: Colour) -> None:
    _wheels(s, 0.47, 0.3, -0.58, 0.58)
    s.shape(body, mirrored([(1, -0.2), (0.88, -0.39), (0.5, -0.43), (-0.82, -0.42), (-1, -0.28)]))
    s.shape((84, 106, 124), mirrored([(0.5, -0.16), (0.42, -0.36), (-0.66, -0.34), (-0.72, -0.16)]))
    s.box(shade(body, 0.1), -0.44, -0.29, 0.18, 0.29)
    for y in (-0.26, 0.26):
        s.oval(_LINE, 0.88, y, 0.06, 0.08)


def _tractor(s: Sketch, body: Colour) -> None:
    for side in (-1, 1):
        s.box(_TYRE, -0.95, 0.42 * side, -0.05, 0.76 * side)
        s.box(_TYRE, 0.42, 0.34 * side, 0.88, 0.54 * side)
        for x in (-0.84, -0.64, -0.44, -0.24):
            s.line((74, 72, 68), 0.06, (x, 0.45 * side), (x + 0.1, 0.73 * side))
    s.line(_STEEL, 0.09, (0.65, -0.36), (0.65, 0.36))
    s.box(body, -0.1, -0.24, 0.98, 0.24)
    s.box(_GLASS, -0.86, -0.42, 0.06, 0.42)
    s.box(body, -0.8, -0.37, -0.1, 0.37)
    s.line(trim(body), 0.05, (0.15, 0), (0.9, 0))


def _helipad(s: Sketch, body: Colour) -> None:
    s.oval(body, 0, 0, 0.95)
    s.outline(_marking(body), 0.06, arc(0, 0, 0.78, 0.78))
    for x in (-0.28, 0.28):
        s.line(_marking(body), 0.14, (x, -0.44), (x, 0.44))
    s.line(_marking(body), 0.14, (-0.28, 0), (0.28, 0))


def _storage_tank(s: Sketch, body: Colour) -> None:
    s.line(_STEEL, 0.1, (0.6, 0.2), (1.05, 0.2), (1.05, 0.7))
    s.oval(trim(body), 0, 0, 0.86)
    s.oval(body, 0, 0, 0.79)
    for point in arc(0, 0, 0.79, 0.79)[::6]:
        s.line(shade(trim(body), 0.1), 0.025, (0, 0), point)
    s.oval(_STEEL, 0, 0, 0.13)
    s.line(_STEEL, 0.1, *arc(0, 0, 0.92, 0.92, 150, 250))


def _tennis_court(s: Sketch, body: Colour) -> None:
    line = _marking(body)
    s.box(body, -1, -0.56, 1, 0.56)
    s.outline(line, 0.035, [(-0.85, -0.43), (0.85, -0.43), (0.85, 0.43), (-0.85, 0.43)])
    for side in (-1, 1):
        s.line(line, 0.03, (-0.85, 0.31 * side), (0.85, 0.31 * side))
        s.line(line, 0.03, (0.46 * side, -0.31), (0.46 * side, 0.31))
    s.line(line, 0.03, (-0.46, 0), (0.46, 0))
    s.line(_STEEL, 0.06, (0, -0.54), (0, 0.54))


def _pool(s: Sketch, body: Colour) -> None:
    s.box(body, -1, -0.66, 1, 0.66)
    s.box(_POOL_WATER, -0.74, -0.4, 0.74, 0.4)
    for y in (-0.2, 0, 0.2):
        s.line(shade(_POOL_WATER, 0.4), 0.03, (-0.66, y), (0.66, y))
    s.box(_WOOD, -0.92, -0.06, -0.5, 0.06)


def _container(s: Sketch, body: Colour) -> None:
    s.box(trim(body), -1, -0.36, 1, 0.36)
    for step in range(11):
        s.box(body, -0.96 + step * 0.177, -0.32, -0.83 + step * 0.177, 0.32)


def _crane(s: Sketch, body: Colour) -> None:
    for side in (-1, 1):
        s.box(_TYRE, -0.85, 0.2 * side, -0.15, 0.34 * side)
        s.line(body, 0.06, (-0.3, 0.13 * side), (1, 0.05 * side))
    zigzag = [(-0.3 + step * 0.13, (0.13 - step * 0.008) * (-1) ** step) for step in range(11)]
    s.line(body, 0.045, *zigzag)
    s.box(body, -0.85, -0.23, -0.25, 0.23)
    s.box(_STEEL, -1, -0.2, -0.85, 0.2)
    s.box(_GLASS, -0.42, 0.05, -0.27, 0.21)
    s.oval(_TYRE, 0.98, 0, 0.06)


def _hull(s: Sketch, colour: Colour, beam: float, inset: float = 0) -> None:
    side = beam - inset
    bow = [(1 - 2 * inset, 0), (0.75 - inset, -0.55 * side), (0.4, -0.92 * side), (0, -side)]
    s.shape(colour, mirrored([*bow, (-0.95 + inset, -0.9 * side)]))


def _motorboat(s: Sketch, body: Colour) -> None:
    s.box(_TYRE, -1.08, -0.09, -0.9, 0.09)
    _hull(s, trim(body), 0.4)
    _hull(s, body, 0.4, 0.035)
    s.box(_WOOD, -0.78, -0.23, 0.05, 0.23)
    s.shape((84, 106, 124), mirrored([(0.34, 0), (0.26, -0.24), (0.03, -0.3), (0.12, 0)]))
    for y in (-0.18, 0.04):
        s.box((206, 196, 176), -0.28, y, -0.1, y + 0.14)


def _cargo_ship(s: Sketch, body: Colour) -> None:
    _hull(s, trim(body), 0.27)
    _hull(s, body, 0.27, 0.025)
    for x in (-0.52, -0.17, 0.18):
        s.box((112, 106, 98), x, -0.12, x + 0.28, 0.12)
        s.line(_TYRE, 0.015, (x + 0.14, -0.12), (x + 0.14, 0.12))
    s.box((176, 176, 172), -0.84, -0.19, -0.62, 0.19)
    s.line(_GLASS, 0.035, (-0.63, -0.26), (-0.63, 0.26))
    s.oval(_TYRE, -0.76, 0, 0.045)


def _submarine(s: Sketch, body: Colour) -> None:
    s.shape(trim(body), mirrored([(-0.7, -0.05), (-0.86, -0.28), (-0.96, -0.28), (-0.92, -0.03)]))
    s.shape(body, mirrored([*arc(0.72, 0, 0.28, 0.18, 0, -90), (-0.4, -0.18), (-1, -0.02)]))
    s.line(shade(body, 0.25), 0.05, (0.85, -0.06), (-0.5, -0.06))
    s.box(trim(body), 0.28, -0.3, 0.38, 0.3)
    s.oval(trim(body), 0.27, 0, 0.2, 0.085)
    s.oval(_STEEL, 0.3, 0, 0.035)


def _rowing_boat(s: Sketch, body: Colour) -> None:
    _hull(s, body, 0.46)
    _hull(s, trim(body), 0.46, 0.16)
    for x in (-0.5, 0.1):
        s.box(_WOOD, x, -0.3, x + 0.16, 0.3)
    for side in (-1, 1):
        s.line(_WOOD, 0.07, (0, 0.12 * side), (-0.36, 0.86 * side))
        s.line(_WOOD, 0.16, (-0.33, 0.8 * side), (-0.46, 1.06 * side))


FIGURES = {
    "aeroplane": Figure(_aeroplane, 1.25, 0.14),
    "helicopter": Figure(_helicopter, 1.15, 0.14),
    "truck": Figure(_truck, 1.1, 0.14),
    "bus": Figure(_bus, 1.05, 0.14),
    "car": Figure(_car, 0.7),
    "tractor": Figure(_tractor, 0.72, 0.16),
    "helipad": Figure(_helipad, 0.9, 0),
    "storage_tank": Figure(_storage_tank, 0.9, 0.3),
    "tennis_court": Figure(_tennis_court, 1.1, 0),
    "pool": Figure(_pool, 0.95, 0),
    "container": Figure(_container, 0.85, 0.16),
    "crane": Figure(_crane, 1.3, 0.2),
    "motorboat": Figure(_motorboat, 0.95),
    "cargo_ship": Figure(_cargo_ship, 1.6, 0.07),
    "submarine": Figure(_submarine, 1.35, 0.05),
    "rowing_boat": Figure(_rowing_boat, 0.72, 0.07),
}
