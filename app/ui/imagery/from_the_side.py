"""Objects as a UUV sees them from the water. Each spans about -1 to 1, with its foot at 1."""

from app.ui.imagery.from_above import Figure, trim
from app.ui.toolkit.sketch import Colour, Sketch, arc, shade

_GLASS, _POLE, _STONE, _WOOD = (52, 68, 82), (84, 80, 76), (150, 144, 134), (122, 94, 64)


def _sailing_boat(s: Sketch, body: Colour) -> None:
    s.line(_POLE, 0.05, (0.05, -1), (0.05, 0.7))
    s.shape(body, [(0, -0.95), (0, 0.52), (-0.72, 0.52), (-0.42, -0.2)])
    s.shape(shade(body, -0.1), [(0.1, -0.8), (0.78, 0.56), (0.1, 0.5)])
    s.shape(body, [(-0.85, 0.66), (0.92, 0.62), (0.6, 0.95), (-0.7, 0.95)])
    s.line(trim(body), 0.05, (-0.82, 0.72), (0.84, 0.69))


def _ferry(s: Sketch, body: Colour) -> None:
    s.shape(trim(body), [(-0.34, -0.18), (-0.12, -0.18), (-0.08, 0.1), (-0.34, 0.1)])
    s.line(_POLE, 0.03, (0.22, -0.25), (0.22, 0.1))
    s.shape(body, [(-0.6, 0.06), (0.36, 0.06), (0.46, 0.3), (-0.6, 0.3)])
    s.shape(body, [(-0.84, 0.29), (0.6, 0.29), (0.72, 0.56), (-0.84, 0.56)])
    s.shape(shade(body, -0.12), [(-1, 0.55), (1, 0.5), (0.8, 0.86), (-0.94, 0.86)])
    window = (150, 176, 190) if sum(body) < 400 else _GLASS
    for step in range(9):
        s.box(window, -0.76 + step * 0.15, 0.37, -0.67 + step * 0.15, 0.47)
    for step in range(6):
        s.box(window, -0.52 + step * 0.15, 0.13, -0.43 + step * 0.15, 0.22)


def _buoy(s: Sketch, body: Colour) -> None:
    for side in (-1, 1):
        s.line(body, 0.12, (0.38 * side, 0.55), (0.12 * side, -0.55))
    s.line(body, 0.09, (-0.33, 0.35), (0.23, -0.05), (-0.15, -0.42))
    s.shape(body, [(-0.3, -0.52), (0.3, -0.52), (0, -1)])
    s.shape(body, [(-0.62, 0.5), (0.62, 0.5), (0.52, 0.95), (-0.52, 0.95)])
    s.line(trim(body), 0.08, (-0.58, 0.72), (0.58, 0.72))


def _lighthouse(s: Sketch, body: Colour) -> None:
    s.box(_STONE, -0.42, 0.85, 0.42, 1)
    s.shape(body, [(-0.18, -0.5), (0.18, -0.5), (0.32, 0.86), (-0.32, 0.86)])
    s.shape(shade(body, -0.15), [(0.07, -0.5), (0.18, -0.5), (0.32, 0.86), (0.13, 0.86)])
    s.box((196, 214, 214), -0.14, -0.78, 0.14, -0.54)
    s.line(_POLE, 0.03, (0, -0.78), (0, -0.54))
    s.box(_POLE, -0.29, -0.57, 0.29, -0.49)
    s.shape(body, [(-0.22, -0.77), (0.22, -0.77), (0, -1)])
    for y in (-0.25, 0.15, 0.62):
        s.box(_GLASS, -0.06, y, 0.04, y + 0.16)


def _windmill(s: Sketch, body: Colour) -> None:
    s.shape(body, [(-0.22, -0.3), (0, -0.52), (0.22, -0.3), (0.42, 1), (-0.42, 1)])
    s.box(_WOOD, -0.09, 0.68, 0.09, 1)
    for x, y in ((0.68, 0.62), (-0.62, 0.68), (-0.68, -0.62), (0.62, -0.68)):
        blade = [(0.25 * x, 0.25 * y), (x, y), (x - 0.26 * y, y + 0.26 * x)]
        blade.append((0.25 * x - 0.22 * y, 0.25 * y + 0.22 * x))
        s.shape(shade(body, -0.12), [(u, v - 0.25) for u, v in blade])
        s.line(_WOOD, 0.05, (0, -0.25), (x, y - 0.25))


def _water_tower(s: Sketch, body: Colour) -> None:
    for x in (-1, 0, 1):
        s.line(_POLE, 0.07, (0.34 * x, -0.1), (0.5 * x, 1))
    s.line(_POLE, 0.04, (-0.36, 0.05), (0.43, 0.5), (-0.49, 0.95))
    s.line(_POLE, 0.04, (0.36, 0.05), (-0.43, 0.5), (0.49, 0.95))
    s.shape(body, [(0.5, -0.72), *arc(0, -0.16, 0.5, 0.2, 0, 180), (-0.5, -0.72)])
    s.shape(trim(body), [(-0.57, -0.7), (0.57, -0.7), (0, -1)])
    s.line(trim(body), 0.04, (-0.5, -0.25), (0.5, -0.25))


def _house(s: Sketch, body: Colour) -> None:
    s.box(_STONE, 0.36, -0.62, 0.54, -0.1)
    s.box(body, -0.8, 0.02, 0.8, 1)
    s.shape(trim(body), [(-0.98, 0.08), (-0.55, -0.48), (0.55, -0.48), (0.98, 0.08)])
    s.box(_WOOD, -0.13, 0.42, 0.15, 1)
    for x in (-0.62, 0.32):
        s.box((150, 176, 190), x, 0.3, x + 0.3, 0.64)
        s.line(_POLE, 0.03, (x + 0.15, 0.3), (x + 0.15, 0.64))


def _tent(s: Sketch, body: Colour) -> None:
    s.line(_POLE, 0.03, (-1.1, 1), (-0.42, -0.12), (0.5, -0.12), (1.15, 1))
    s.shape(shade(body, -0.14), [(-0.42, -0.1), (0.5, -0.1), (1, 1), (0.1, 1)])
    s.shape(body, [(-0.42, -0.1), (0.14, 1), (-0.98, 1)])
    s.shape(_POLE, [(-0.42, 0.25), (-0.24, 1), (-0.6, 1)])


def _parasol(s: Sketch, body: Colour) -> None:
    s.line(_WOOD, 0.07, (0, -0.8), (0, 1))
    s.shape(body, arc(0, -0.12, 0.92, 0.6, 180, 360))
    for x in (-0.69, -0.23, 0.23, 0.69):
        s.oval(body, x, -0.12, 0.23, 0.09)
    for x in (-0.46, 0, 0.46):
        s.line(trim(body), 0.03, (0, -0.72), (0.7 * x, -0.48), (x, -0.1))


def _flag(s: Sketch, body: Colour) -> None:
    s.line((176, 176, 172), 0.07, (-0.5, -1), (-0.5, 1))
    top = [(-0.47, -0.92), (-0.15, -1), (0.15, -0.88), (0.42, -0.82), (0.7, -0.92)]
    s.shape(body, [*top, *((x, y + 0.72) for x, y in reversed(top))])
    s.shape(shade(body, -0.14), [top[1], top[2], (0.15, -0.16), (-0.15, -0.28)])


def _balloon(s: Sketch, body: Colour) -> None:
    for x in (-0.11, 0.11):
        s.line(_POLE, 0.025, (x, 0.5), (x, 0.8))
    s.box(_WOOD, -0.14, 0.76, 0.14, 0.98)
    for width, colour in ((1, body), (0.66, shade(body, -0.14)), (0.28, body)):
        skirt = [(0.15 * width, 0.56), (-0.15 * width, 0.56)]
        s.shape(colour, [*arc(0, -0.36, 0.64 * width, 0.63, 145, 395), *skirt])


FIGURES = {
    "sailing_boat": Figure(_sailing_boat),
    "ferry": Figure(_ferry, 1.2),
    "buoy": Figure(_buoy, 0.65),
    "lighthouse": Figure(_lighthouse, 1.2),
    "windmill": Figure(_windmill, 1.1),
    "water_tower": Figure(_water_tower),
    "house": Figure(_house, 0.85),
    "tent": Figure(_tent, 0.7),
    "parasol": Figure(_parasol, 0.65),
    "flag": Figure(_flag, 0.8),
    "balloon": Figure(_balloon, 0.9),
}
