"""Opens a picture as a viewer shows it: upright, in sRGB, and on white where it is transparent."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from io import BytesIO
from pathlib import Path

from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from app.common.errors import Refusal
from app.common.files.reading import read_bytes

MAX_PICTURE_BYTES = 64 * 2**20
_ON_ITS_SIDE = (5, 6, 7, 8)  # Exif orientations
# Pillow would hand PostScript to another program.
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "PPM", "PCX", "TGA", "QOI")


def picture_bytes(path: Path, checksum: str | None = None) -> bytes:
    if not path.is_file():
        raise Refusal(f"{path}: there is no such picture")
    data = read_bytes(path, MAX_PICTURE_BYTES, keep_copy=False)
    if checksum and sha256(data).hexdigest() != checksum:
        raise Refusal(f"{path}: this picture has been altered")
    return data


def checked_size(data: bytes, path: Path, longest_px: int) -> tuple[int, int]:
    """Its width and height when upright. One within the limit is read to its end."""
    with _opened(data, path) as picture:
        width, height = picture.size
        if max(width, height) > longest_px:
            return width, height
        picture.draft(None, (1, 1))  # a JPEG is then decoded at an eighth of its size
        is_on_its_side = picture.getexif().get(ExifTags.Base.Orientation) in _ON_ITS_SIDE
        picture.load()
        # Pillow turns a TIFF upright by itself.
        return (height, width) if is_on_its_side and picture.format != "TIFF" else (width, height)


def as_viewed(data: bytes, path: Path, upright: bool = True) -> Image.Image:
    """Decode a picture to RGB."""
    with _opened(data, path) as opened:
        picture = ImageOps.exif_transpose(opened) if upright else opened
        if picture.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip
            picture = picture.convert("I").point(lambda level: level / 257).convert("L")
        alpha = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else None
        shown = _in_srgb(picture, opened.info.get("icc_profile"))
        return (
            Image.composite(shown, Image.new("RGB", shown.size, "white"), alpha) if alpha else shown
        )


def _in_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    if picture.mode not in ("RGB", "CMYK", "L"):
        picture = picture.convert("RGBA").convert("RGB")
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers pass over a broken profile too
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(picture, BytesIO(profile), srgb, outputMode="RGB")
            picture = converted or picture
    return picture.convert("RGB")


@contextmanager
def _opened(data: bytes, path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as picture:
            yield picture
    except UnidentifiedImageError as error:
        raise Refusal(f"{path}: cannot be read as a picture; save it as JPEG or PNG") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise Refusal(f"{path}: cannot be read as a picture: {error}") from error
