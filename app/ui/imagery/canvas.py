"""A picture that numpy and pygame can both paint on, and the noise that gives it texture."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random

import numpy as np
import pygame
from numpy.typing import NDArray

from app.ui.toolkit.sketch import XY, Colour

Field = NDArray[np.floating]  # one value per pixel, shape (height, width)

_BAND_ROWS = 128  # working in bands keeps temporary arrays small


class Canvas:
    def __init__(self, width: int, height: int, seed: int) -> None:
        self.width, self.height = width, height
        self.random = Random(seed)
        self._noise_source = np.random.default_rng(seed)
        self.pixels = np.full((height, width, 4), 255, np.uint8)
        self.surface = pygame.image.frombuffer(self.pixels.data, (width, height), "RGBX")

    def noise(self, *feature_sizes_px: float, stretch: float = 1) -> Field:
        """Smooth noise in about -1 to 1, with features of these sizes, wider by `stretch`."""
        total = np.zeros((self.height, self.width), np.float32)
        for size in feature_sizes_px:
            coarse = (int(self.height / size) + 2, int(self.width / size / stretch) + 2, 4)
            values = self._noise_source.integers(0, 256, coarse, np.uint8)
            small = pygame.image.frombuffer(values.data, coarse[1::-1], "RGBX")
            large = pygame.transform.smoothscale(small, (self.width, self.height))
            total += pygame.surfarray.pixels_red(large).T
        total -= 127.5 * len(feature_sizes_px)
        total /= 110 * len(feature_sizes_px) ** 0.5
        return total

    def wash(self, colour: Colour, opacity: Field) -> None:
        """Lay a colour over the picture, with an opacity for each pixel."""
        for rows in self._bands():
            share = np.clip(opacity[rows], 0, 1)
            if share.any():
                for channel in range(3):
                    plane = self.pixels[rows, :, channel]
                    plane[:] = plane + (np.float32(colour[channel]) - plane) * share

    def light(self, change: Field) -> None:
        """Brighten or darken each pixel by a share of its value."""
        for rows in self._bands():
            gain = 1 + change[rows]
            for channel in range(3):
                plane = self.pixels[rows, :, channel]
                plane[:] = np.clip(plane * gain, 0, 255)

    def shape(self, colour: Colour, points: Sequence[XY]) -> None:
        pygame.draw.polygon(self.surface, colour, points)
        pygame.draw.aalines(self.surface, colour, True, points)

    def line(self, colour: Colour, width_px: float, points: Sequence[XY]) -> None:
        for start, end in pairwise(points):
            pygame.draw.aaline(self.surface, colour, start, end, max(1, round(width_px)))

    def stamp(self, sprite: pygame.Surface, centre: XY) -> None:
        self.surface.blit(sprite, sprite.get_rect(center=(round(centre[0]), round(centre[1]))))

    def varied(self, colour: Colour, spread: int = 8) -> Colour:
        brighter = self.random.randint(-spread, spread)
        parts = (part + brighter + self.random.randint(-spread, spread) // 3 for part in colour)
        return tuple(min(255, max(0, part)) for part in parts)

    def _bands(self) -> list[slice]:
        return [slice(top, top + _BAND_ROWS) for top in range(0, self.height, _BAND_ROWS)]
