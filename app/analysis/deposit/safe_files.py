"""A study's stored files, without comments, paths, dates or IDs."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w

from app.common.files.reading import parse_toml
from app.store.versions import STUDY_FILE, StudyFiles

_TEXT = (".toml", ".md", ".txt", ".py")
_OF_DEVICES = ("gaze", "triggers", "stream", "port")  # these can hold a serial number or a room
_BUNDLED = "(bundled) "
_ROOT = r"""(?:[A-Za-z]:[\\/]|\\\\|~?/(?=[\w.])|\.\.[\\/])"""
# In quotes, a path can have spaces. Its last part stays, since the deposit has that file.
_QUOTED_PATH = re.compile(rf"""(?<=["'(<]){_ROOT}(?:[^"'()<>\n]*[\\/])?""")
_PATH = re.compile(rf"""(?<![^\s=]){_ROOT}(?:(?:[^\s\\/]+ ){{0,3}}?[^\s\\/]+[\\/]+)*""")
_DATE = re.compile(
    r"\b(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*Z?)?|\d\d?[./]\d\d?[./](?:19|20)\d\d)\b"
)
_LEAST_ID = 3  # letters; a shorter ID, or a number, cannot be told from other text


def without_paths(text: str) -> str:
    return _PATH.sub("", _QUOTED_PATH.sub("", text))


def safe_files(files: StudyFiles, ids: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the name and text of each page, form, setting and program. Pictures stay out."""
    telling = sorted((own for own in ids if len(own) >= _LEAST_ID and not own.isdecimal()), key=len)
    any_id = re.compile(rf"(?i)(?<!\w)({'|'.join(map(re.escape, telling[::-1])) or '(?!)'})(?!\w)")

    def cleaned(text: str) -> str:
        return any_id.sub("[ID]", _DATE.sub("[date]", without_paths(text)))

    def cleaned_setting(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: "[name]"
                if key in _OF_DEVICES and isinstance(own, str)
                else cleaned_setting(own)
                for key, own in value.items()
                if key != "db"
            }
        if isinstance(value, list):
            return list(map(cleaned_setting, value))
        if isinstance(value, str) and re.match(_ROOT, value) and "\n" not in value:
            value = re.split(r"[\\/]", value)[-1]
        return cleaned(value) if isinstance(value, str) else value

    for name in sorted(files.checksums):
        if name.lower().endswith(_TEXT) and (text := files.text(name)) is not None:
            if name.lower().endswith(".toml"):
                settings = parse_toml(text, Path(name))
                if name == STUDY_FILE:
                    settings.pop("name", None)  # it is often the folder's
                    if str(settings.get("seeds")).lower() == "per_participant":
                        settings.pop("seed", None)
                text = tomli_w.dumps(cleaned_setting(settings), multiline_strings=True)
            else:
                text = cleaned(text)
            yield any_id.sub("ID", _inside(name)), text


def _inside(name: str) -> str:
    """Give a file from outside the study's folder a place within it."""
    if name.startswith(_BUNDLED):
        return f"bundled/{name.removeprefix(_BUNDLED)}"
    return PurePosixPath(name).name if re.match(_ROOT, name) else name
