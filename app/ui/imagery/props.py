"""What both kinds of scene draw: the listed objects, their shadows, and foliage."""

import pygame

from app.ui.imagery.canvas import Canvas
from app.ui.imagery.from_above import Figure
from app.ui.toolkit.sketch import Colour, Sketch, shade
from sim.core.scene import SceneObject

PAINTS: dict[str, Colour] = {
    "red": (212, 48, 34),
    "yellow": (244, 214, 40),
    "blue": (36, 96, 214),
    "white": (242, 242, 240),
    "black": (24, 24, 28),
}
_LEAVES = ((58, 84, 46), (72, 96, 50), (48, 72, 46), (88, 104, 56))


def radius_px(item: SceneObject, figure: Figure) -> float:
    return item.size_px * figure.size / 2


def sprite(item: SceneObject, figure: Figure, side_view: bool = False) -> pygame.Surface:
    turn_deg, flip = (0, item.heading_deg == 180) if side_view else (item.heading_deg, False)
    sketch = Sketch(1.35, radius_px(item, figure), turn_deg, flip)
    figure.draw(sketch, PAINTS[item.colour])
    return sketch.finish()


def shadow(of: pygame.Surface, opacity: int = 105) -> pygame.Surface:
    dark = of.copy()
    dark.fill((0, 0, 0, opacity), special_flags=pygame.BLEND_RGBA_MULT)
    return dark


def crowns(canvas: Canvas, smallest_px: int, largest_px: int) -> list[pygame.Surface]:
    """A dozen tree crowns, lit from the top left. They serve from above and from the side."""
    made, random = [], canvas.random
    for _ in range(12):
        sketch = Sketch(1.3, random.uniform(smallest_px, largest_px))
        leaves = canvas.varied(random.choice(_LEAVES))
        for light, spread, size in ((-0.3, 0.5, 0.52), (0, 0.45, 0.34), (0.1, 0.36, 0.17)):
            for _ in range(8):
                x, y = (random.uniform(-spread, spread) - light * 0.5 - 0.1 for _ in range(2))
                sketch.oval(shade(leaves, light + random.uniform(-0.06, 0.03)), x, y, size)
        made.append(sketch.finish())
    return made
