"""The shoreline scene, seen from the water. Lengths are picture pixels."""

import numpy as np
import pygame

from app.ui.imagery import props
from app.ui.imagery.canvas import Canvas, Field
from app.ui.imagery.from_the_side import FIGURES
from app.ui.toolkit.sketch import Sketch, shade
from sim.core.scene import Scene, SceneObject
from sim.core.scene_kinds import zones

_SKY, _HAZE, _CLOUD = (140, 174, 206), (192, 206, 214), (212, 216, 220)
_SAND, _FOAM, _SEA, _NEAR_SEA = (190, 174, 138), (222, 228, 224), (100, 140, 146), (70, 110, 122)
_ROCK, _TRUNK = (122, 116, 108), (78, 62, 48)
# From the back: the row of each ridge, how far it rises and falls, and its colour.
_RIDGES = (
    (160, 34, (134, 152, 164)), (196, 20, (106, 132, 104)), (246, 10, (116, 138, 84)),
    (306, 12, (132, 144, 90)),
)  # fmt: skip
_BEACH_ROW, _WATER_ROW = 372, 424


def paint_shoreline(scene: Scene) -> pygame.Surface:
    canvas = Canvas(scene.width, scene.height, scene.seed)
    _landscape(canvas)
    _clutter(canvas, scene)
    for item in scene.objects:
        _object(canvas, item)
    canvas.light(0.035 * canvas.noise(1.5))
    return canvas.surface


def _landscape(canvas: Canvas) -> None:
    rows = np.arange(canvas.height, dtype=np.float32)[:, None] + np.zeros(canvas.width, np.float32)

    def below(row: float, swing: float) -> Field:
        """Positive under a wavy line across the picture."""
        columns, waves = np.arange(canvas.width), np.zeros(canvas.width, np.float32)
        for length in (260, 130, 61, 23, 9):
            phase = canvas.random.uniform(0, 7)
            waves += np.sin(columns / length * canvas.random.uniform(0.7, 1.3) + phase) * length
        return rows - row - waves * np.float32(swing / 330)

    canvas.surface.fill(_SKY)
    canvas.wash(_HAZE, rows / 220)
    canvas.wash(_CLOUD, (canvas.noise(44, 44, 14, 5, stretch=3.5) - 0.1) * 1.5)
    relief = canvas.noise(36, 12, 3, stretch=2.5)
    for row, swing, colour in _RIDGES:
        depth = below(row, swing)
        canvas.wash(canvas.varied(colour), depth)
        canvas.light(np.clip(depth, 0, 1) * (0.09 * relief - np.clip(depth, 0, 60) / 420))
    canvas.wash(_SAND, below(_BEACH_ROW, 9) / 5 + relief)
    depth = below(_WATER_ROW, 4)
    canvas.wash(shade(_SAND, -0.18), (depth + 12) / 12)
    canvas.wash(_SEA, depth)
    canvas.wash(_NEAR_SEA, depth / 200)
    ripples = canvas.noise(5, 2, stretch=8)
    canvas.wash(_FOAM, np.exp(-np.abs(depth - 2) / 4) * (0.6 + ripples))
    canvas.light(np.clip(depth, 0, 1) * 0.13 * ripples)


def _clutter(canvas: Canvas, scene: Scene) -> None:
    """Trees, bushes and rocks, drawn from the back forwards and never touching an object."""
    random, crowns = canvas.random, props.crowns(canvas, 7, 17)
    copses = [(random.uniform(0, scene.width), random.uniform(220, 345)) for _ in range(60)]
    spots = [(random.gauss(x, 34), random.gauss(y, 9)) for x, y in copses for _ in range(7)]
    spots += [(random.uniform(0, scene.width), random.uniform(385, 432)) for _ in range(70)]
    for x, y in sorted(spots, key=lambda spot: spot[1]):
        if y < 212 or any(_touches(item, x, y) for item in scene.objects):
            continue
        if y < _BEACH_ROW:
            canvas.line(_TRUNK, 3, [(x, y), (x, y + random.uniform(8, 20))])
            canvas.stamp(random.choice(crowns), (x, y))
        else:
            rock, colour = Sketch(1.2, random.uniform(4, 12)), canvas.varied(_ROCK, 14)
            peak = random.uniform(-0.4, 0.3), random.uniform(-0.7, -0.3)
            rock.shape(colour, [(-1, 0.4), (-0.7, -0.2), peak, (0.7, -0.1), (1, 0.4)])
            rock.shape(shade(colour, -0.25), [peak, (0.7, -0.1), (1, 0.4), (0.1, 0.4)])
            canvas.stamp(rock.finish(), (x, y))


def _touches(item: SceneObject, x: float, y: float) -> bool:
    reach = props.radius_px(item, FIGURES[item.kind]) + 16
    return abs(item.place.x - x) < reach and abs(item.place.y - y) < reach


def _object(canvas: Canvas, item: SceneObject) -> None:
    figure = FIGURES[item.kind]
    sprite, radius = props.sprite(item, figure, side_view=True), props.radius_px(item, figure)
    if (zone := zones("shoreline")[item.kind]) != "sky":
        # A flattened, upturned silhouette is a shadow on land and a reflection on water.
        squash = 0.4 if zone == "water" else 0.14
        upturned = pygame.transform.flip(props.shadow(sprite, 70), False, True)
        flat = pygame.transform.smoothscale_by(upturned, (1, squash))
        canvas.stamp(flat, (item.place.x + 2, item.place.y + radius * 0.92 * (1 + squash)))
    canvas.stamp(sprite, item.place)
