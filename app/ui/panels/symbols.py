"""The map's symbols, in the original's shapes. Each function makes a sprite at a given scale."""

from collections.abc import Sequence

import pygame
from pygame import FRect, Surface

from app.ui.toolkit import theme
from app.ui.toolkit.painter import Painter
from app.ui.toolkit.sketch import XY, Colour, Sketch, arc, mirrored, shade
from sim.core.geometry import Point, between
from sim.core.kinds import VehicleKind, family
from sim.core.view import Target, Vehicle

_TARGET_FILLS = {  # by (grey, assigned)
    (False, False): (255, 128, 128, 170),
    (False, True): (240, 10, 10, 170),
    (True, False): (130, 130, 130, 170),
    (True, True): (50, 50, 50, 170),
}
_FINISHED_FILL = (50, 50, 50, 250)


def draw_glyph(
    painter: Painter, centre: XY, vehicle: Vehicle, now_ms: int, size: float, on_map: bool = False
) -> None:
    """Draw a vehicle. A waiting one blinks: twice a second on the map, and once in the panels."""
    lit = now_ms // (500 if on_map else 1000) % 2
    if vehicle.status == "disabled":
        fill: Colour = (*theme.VEHICLE_DISABLED, 110 if vehicle.stands_by else 255)
    elif vehicle.status == "waiting":
        fill = theme.VEHICLE_WAITING if lit else theme.VEHICLE
    else:
        fill = (*theme.VEHICLE, 170 if on_map and vehicle.status != "searching" else 255)
    if family(vehicle.kind) == "hale" and on_map:
        painter.sprite(centre, hale_disc)
    painter.sprite(centre, half_ellipse, family(vehicle.kind) == "uuv", fill, size)
    if vehicle.status == "disabled" and not vehicle.stands_by:
        painter.sprite(centre, cross, size * 0.55, theme.ALARM)


def draw_vehicle(
    painter: Painter,
    centre: XY,
    vehicle: Vehicle,
    now_ms: int,
    size: float = 25,
    on_map: bool = False,
) -> None:
    draw_glyph(painter, centre, vehicle, now_ms, size, on_map)
    # The number sits where the half-ellipse is widest.
    middle = centre[0], centre[1] + size * (-0.1 if family(vehicle.kind) == "uuv" else 0.1)
    text_size = size * (0.62 if vehicle.number < 10 else 0.54)
    if on_map:
        label(painter, middle, str(vehicle.number), text_size)
    else:
        area = FRect(0, 0, size * 2, size).move_to(center=middle)
        painter.text(str(vehicle.number), area, text_size, theme.INK, "centre", bold=True)


def draw_target(painter: Painter, centre: XY, target: Target) -> None:
    assigned = target.vehicle is not None
    fill = _FINISHED_FILL if target.finished else _TARGET_FILLS[target.grey, assigned]
    painter.sprite(centre, diamond, fill, target.grey)


def label(painter: Painter, centre: XY, text: str, size: float) -> None:
    """Draw text in white on a dark offset, so that it reads on any symbol."""
    area = FRect(0, 0, size * 3, size).move_to(center=centre)
    painter.text(text, area.move(1, 1), size, theme.BLACK, "centre", bold=True)
    painter.text(text, area, size, theme.WHITE, "centre", bold=True)


def half_ellipse(scale: float, lower: bool, fill: Colour, size: float) -> Surface:
    sketch = Sketch(size / 2 + 2, scale, 180 if lower else 0)
    outline = arc(0, size / 2, size / 2, size, 180, 360)
    sketch.shape(fill, outline)
    sketch.outline(theme.BLACK, 1.2, outline)
    return sketch.finish()


def hale_disc(scale: float) -> Surface:
    sketch = Sketch(32, scale)
    sketch.oval((120, 255, 120, 150), 0, 0, 30)  # the rim shows where green does not
    sketch.oval((50, 250, 50, 50), 0, 0, 28.8)
    return sketch.finish()


def diamond(scale: float, fill: Colour, dashed: bool) -> Surface:
    """Draw a target. A grey one has a dashed edge, so that telling it from red needs no colour."""
    sketch = Sketch(24, scale)
    corners = [Point(0, -21), Point(21, 0), Point(0, 21), Point(-21, 0)]
    if not dashed:  # without colour vision, red is close to the land's own shade
        sketch.shape((255, 255, 255, 190), [(x * 1.12, y * 1.12) for x, y in corners])
    sketch.shape(fill, corners)
    sketch.outline(theme.BLACK, 1.4, corners)
    for start, end in zip(corners, [*corners[1:], corners[0]], strict=True) if dashed else ():
        for share in (0.08, 0.42, 0.76):
            sketch.line(
                theme.WHITE, 2, between(start, end, share), between(start, end, share + 0.17)
            )
    return sketch.finish()


def hazard(scale: float, radius: float, core_radius: float) -> Surface:
    sketch = Sketch(radius + 1, scale)
    # Discs of alpha 80, 100 and 150 stack up to these.
    for size, alpha in ((radius, 80), (core_radius, 149), (core_radius / 2, 211)):
        sketch.oval((*theme.HAZARD, alpha), 0, 0, size)
    return sketch.finish()


def selection(scale: float) -> Surface:
    sketch = Sketch(32, scale)
    sketch.outline(theme.WHITE, 1.3, arc(0, 0, 25, 25))
    for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        sketch.line(theme.WHITE, 4, (19 * x, 19 * y), (31 * x, 31 * y))
    return sketch.finish()


def dot(scale: float, colour: Colour, radius: float = 5) -> Surface:
    sketch = Sketch(radius + 1, scale)
    sketch.oval(colour, 0, 0, radius)
    return sketch.finish()


def ring(scale: float, colour: Colour, radius: float) -> Surface:
    sketch = Sketch(radius + 3, scale)
    sketch.oval(theme.BLACK, 0, 0, radius + 2.2)
    sketch.oval(colour, 0, 0, radius + 1.4)
    sketch.oval(theme.BLACK, 0, 0, radius - 1.4)
    sketch.oval((0, 0, 0, 0), 0, 0, radius - 2.2)
    return sketch.finish()


def band(scale: float, colour: Colour, radius: float) -> Surface:
    """A broad ring with white edges, which shows from the back of a room."""
    sketch = Sketch(radius + 5, scale)
    for fill, reach in ((theme.WHITE, 4), (colour, 2.8), (theme.WHITE, -2.8), ((0, 0, 0, 0), -4)):
        sketch.oval(fill, 0, 0, radius + reach)
    return sketch.finish()


def cross(scale: float, reach: float, colour: Colour) -> Surface:
    sketch = Sketch(reach + 2, scale)
    for side in (-1, 1):
        sketch.line(colour, 2.5, (-reach, -reach * side), (reach, reach * side))
    return sketch.finish()


def pointer(scale: float, pressed: bool) -> Surface:
    """An arrow whose tip is at the sprite's middle."""
    sketch = Sketch(32, scale)
    if pressed:
        sketch.oval((*theme.ADVICE, 190), 0, 0, 15)
    arrow: Sequence[XY] = [(0, 0), (0, 25), (6, 19.5), (10, 29), (14.5, 27), (10.5, 18), (18, 18)]
    sketch.shape(theme.WHITE, arrow)
    sketch.outline(theme.BLACK, 1.6, arrow)
    return sketch.finish()


def portrait(scale: float, kind: VehicleKind) -> Surface:
    """The picture in a vehicle's tab, 130 units square."""
    sketch, hull = Sketch(1, 65 * scale, 0 if family(kind) == "uuv" else -35), (226, 230, 234)
    if family(kind) == "uuv":
        sketch.shape(
            shade(hull, -0.3), mirrored([(-0.5, -0.05), (-0.68, -0.3), (-0.8, -0.3), (-0.74, 0)])
        )
        sketch.box(shade(hull, -0.3), 0.1, -0.34, 0.2, 0)
        body = [*arc(0.6, 0, 0.22, 0.16, 0, -90), (-0.4, -0.16), (-0.8, -0.03)]
        sketch.shape((240, 200, 60), mirrored(body))
        for x in (-0.3, 0.05, 0.5):
            sketch.line(theme.INK, 0.025, (x, -0.16), (x, 0.16))
    else:
        span, sweep = (0.98, -0.14) if family(kind) == "hale" else (0.7, -0.02)
        wing = [(0.1, -0.04), (sweep + 0.03, -span), (sweep - 0.04, -span), (-0.1, -0.04)]
        sketch.shape(shade(hull, -0.12), mirrored(wing))
        sketch.shape(
            shade(hull, -0.12), mirrored([(-0.42, 0), (-0.56, -0.26), (-0.64, -0.26), (-0.58, 0)])
        )
        sketch.shape(hull, mirrored([*arc(0.42, 0, 0.22, 0.095, 0, -120), (-0.66, -0.04)]))
        if family(kind) == "hale":
            sketch.oval(shade(hull, -0.3), -0.33, 0, 0.18, 0.07)
        else:
            sketch.line(theme.INK, 0.03, (-0.69, -0.16), (-0.69, 0.16))
    figure = sketch.finish()
    picture = Surface(figure.size)
    backdrop = (28, 84, 112) if family(kind) == "uuv" else (86, 132, 188)
    for row in range(picture.height):
        colour = shade(backdrop, 0.2 - 0.4 * row / picture.height)
        pygame.draw.line(picture, colour, (0, row), (picture.width, row))
    picture.blit(figure, (0, 0))
    return picture
