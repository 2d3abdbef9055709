"""A photograph is shown as any viewer shows it."""

import pygame
import pytest
from PIL import Image, ImageDraw

from app.scenarios.loading import load_scenario
from app.ui.imagery.photos import load_photo

RED, WHITE = (220, 0, 0), (255, 255, 255)
# How a camera stores an upright picture under each Exif orientation.
STORED = {
    1: None,
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def with_disc(ground):
    picture = Image.new("RGBA", (900, 1200), ground)
    ImageDraw.Draw(picture).ellipse((150, 950, 250, 1050), RED)
    return picture


def shown(folder, name):
    rows = "".join(f"\n{name},{kind},Find the disc,200,1000,40" for kind in ("male", "uuv"))
    (folder / "photos.csv").write_text(f"file,vehicle,prompt,x,y,tolerance{rows}")
    (folder / "s.toml").write_text('based_on = "mit-1"\nsearch.photos = "photos.csv"')
    photo = load_scenario(folder / "s.toml").search.photos[0]
    (screen := pygame.Surface((photo.width, photo.height))).blit(load_photo(photo), (0, 0))
    assert screen.size == (900, 1200)
    return tuple(screen.get_at((200, 1000)))[:3], tuple(screen.get_at((700, 200)))[:3]


@pytest.mark.parametrize("orientation", STORED)
def test_a_phones_photograph_is_upright(tmp_path, orientation):
    picture, exif = with_disc("white").convert("RGB"), Image.Exif()
    exif[0x0112] = orientation
    stored = picture if orientation == 1 else picture.transpose(STORED[orientation])
    stored.save(tmp_path / "a.jpg", exif=exif)
    disc, ground = shown(tmp_path, "a.jpg")
    assert disc == pytest.approx(RED, abs=4) and ground == WHITE


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_what_is_transparent_is_white(tmp_path, mode):
    with_disc((0, 0, 0, 0)).convert(mode).save(tmp_path / "a.png")
    assert shown(tmp_path, "a.png") == (RED, WHITE)


def test_sixteen_bit_grey_is_not_clipped_to_white(tmp_path):
    Image.new("I;16", (900, 1200), 100 * 257).save(tmp_path / "a.png")
    assert shown(tmp_path, "a.png") == ((100, 100, 100),) * 2
