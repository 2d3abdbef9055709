"""Opens a lab's own photographs."""

from pathlib import Path

import pygame

from app.errors import Refusal


def load_photo(path: Path) -> pygame.Surface:
    if not path.is_file():
        raise Refusal(f"{path}: there is no such picture")
    try:
        photo = pygame.image.load(path)
    except (OSError, pygame.error) as error:
        raise Refusal(f"{path}: cannot be read as a picture: {error}") from error
    opaque = pygame.Surface(photo.size, depth=32)
    opaque.blit(photo, (0, 0))
    return opaque
