"""Small vector drawings, made smooth by drawing them large and shrinking them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import ceil, cos, hypot, radians, sin

import pygame

Colour = tuple[int, ...]
XY = Sequence[float]

_OVERSAMPLING = 3


def shade(colour: Colour, amount: float) -> Colour:
    """Lighter for an amount up to 1, darker for one down to -1."""
    goal = 255 if amount > 0 else 0
    return (*(round(part + (goal - part) * abs(amount)) for part in colour[:3]), *colour[3:])


def arc(
    x: float, y: float, radius_x: float, radius_y: float, start_deg: int = 0, end_deg: int = 360
) -> list[XY]:
    """Points along an ellipse, clockwise on screen from the right."""
    steps = max(2, abs(end_deg - start_deg) // 6)
    angles = (radians(start_deg + (end_deg - start_deg) * n / steps) for n in range(steps + 1))
    return [(x + radius_x * cos(angle), y + radius_y * sin(angle)) for angle in angles]


def mirrored(upper_half: Sequence[XY]) -> list[XY]:
    """A whole outline from the half that lies above the x axis."""
    return [*upper_half, *((x, -y) for x, y in reversed(upper_half))]


class Sketch:
    """A drawing whose coordinates run from its middle to `reach`. Later shapes replace earlier."""

    def __init__(
        self, reach: float, px_per_unit: float, turn_deg: float = 0, flip: bool = False
    ) -> None:
        self._side_px = 2 * ceil(reach * px_per_unit)
        self._surface = pygame.Surface([self._side_px * _OVERSAMPLING] * 2, pygame.SRCALPHA)
        scale = px_per_unit * _OVERSAMPLING
        self._along, self._across = scale * cos(radians(turn_deg)), scale * sin(radians(turn_deg))
        self._x_sign = -1 if flip else 1

    def shape(self, colour: Colour, points: Iterable[XY]) -> None:
        middle = self._side_px * _OVERSAMPLING / 2
        turned = [
            (
                middle + self._x_sign * (x * self._along - y * self._across),
                middle + x * self._across + y * self._along,
            )
            for x, y in points
        ]
        pygame.draw.polygon(self._surface, colour, turned)

    def box(self, colour: Colour, left: float, top: float, right: float, bottom: float) -> None:
        self.shape(colour, [(left, top), (right, top), (right, bottom), (left, bottom)])

    def oval(self, colour: Colour, x: float, y: float, radius: float, radius_y: float = 0) -> None:
        self.shape(colour, arc(x, y, radius, radius_y or radius))

    def line(self, colour: Colour, width: float, *points: XY) -> None:
        for (x0, y0), (x1, y1) in pairwise(points):
            half = width / 2 / (hypot(x1 - x0, y1 - y0) or 1)
            dx, dy = (y0 - y1) * half, (x1 - x0) * half
            corners = [(x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy)]
            self.shape(colour, [*corners, (x0 - dx, y0 - dy)])

    def outline(self, colour: Colour, width: float, points: Sequence[XY]) -> None:
        self.line(colour, width, *points, points[0])

    def finish(self) -> pygame.Surface:
        return pygame.transform.smoothscale(self._surface, (self._side_px, self._side_px))
