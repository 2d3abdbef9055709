"""Opens a lab's own photographs."""

from pathlib import Path

import pygame

from sim.core.scenario import Photo


def load_photo(photo: Photo) -> pygame.Surface:
    """Open a photograph. A missing or altered one is refused."""
    from app.common.files.pictures import (
        as_viewed,
        picture_bytes,  # most trials need no Pillow
    )

    path = Path(photo.file)
    picture = as_viewed(picture_bytes(path, photo.sha256), path, photo.upright)
    surface = pygame.Surface(picture.size, depth=32)
    surface.blit(pygame.image.frombuffer(picture.tobytes(), picture.size, "RGB"), (0, 0))
    return surface
