"""Lets the experimenter pick a file or a folder, on any drive."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from platformdirs import user_desktop_path, user_documents_path
from pygame import FRect

from app.common.errors import Refusal
from app.common.files.reading import path_from
from app.common.strings import Strings
from app.ui.desk.listing import Listing
from app.ui.desk.page import BODY, CONTROL_HEIGHT, Page
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.widgets import ENTER, Button

_LIST = FRect(268, 166, 964, 444)
_MOST_PLACES, _MOST_ENTRIES = 9, 5000
_REMOVABLE = "/media/", "/run/media/", "/mnt/", "/Volumes/"


def documents() -> Path:
    return folder if (folder := user_documents_path()).is_dir() else Path.home()


def _places() -> list[Path]:
    mounted = (own.mountpoint for own in psutil.disk_partitions(all=True))
    drives = (Path(at) for at in mounted if sys.platform == "win32" or at.startswith(_REMOVABLE))
    own = (folder for folder in (documents(), user_desktop_path(), Path.home()) if folder.is_dir())
    return list(dict.fromkeys([*own, *drives]))[:_MOST_PLACES]


class BrowserPage(Page):
    def __init__(
        self,
        strings: Strings,
        title: str,
        start: Path,
        suffix: str | None,
        may_be_new: bool = False,
    ) -> None:
        """Without a suffix, it picks a folder."""
        super().__init__(strings)
        self.title, self._suffix, self._may_be_new, self._places = (
            title,
            suffix,
            may_be_new,
            _places(),
        )
        self.fields = {"path": (TextField(1000), FRect(268, BODY.top, 844, CONTROL_HEIGHT), "")}
        self._checked, self._can_take = "", False
        self._go_to(
            next(
                own
                for own in (start.absolute(), *start.absolute().parents, documents())
                if own.is_dir()
            )
        )

    @property
    def path(self) -> Path | None:
        """What is typed or selected, if it can be taken."""
        with suppress(Refusal, OSError):
            path = path_from(self._folder, self.typed("path").strip('"'))
            if not self._suffix:
                return (
                    path if path.is_dir() or (path.parent.is_dir() and not path.exists()) else None
                )
            is_new = (
                self._may_be_new and path.suffix.lower() == self._suffix and path.parent.is_dir()
            )
            return path if path.is_file() or is_new else None
        return None

    def controls(self) -> Iterator[Button]:
        for at, place in enumerate(self._places):
            area = FRect(BODY.left, BODY.top + 54 * at, 200, CONTROL_HEIGHT)
            yield Button(
                f"place:{at}", area, place.name or str(place), partial(self._go_to, place), size=16
            )
        up = self.button("up", FRect(1124, BODY.top, 108, CONTROL_HEIGHT))
        yield up._replace(act=partial(self._go_to, self._folder.parent))
        label = self.words("this_file" if self._suffix else "this_folder")
        yield self.button(
            "take", FRect(952, 622, 280, 52), label, self._can_take, look="main", keys=ENTER
        )

    def handle(self, given: Input) -> None:
        folder = self._folder
        super().handle(given)
        if self._folder != folder:  # so that a double click goes only one folder deep
            self.follow(given)

    def update(self, clock_ns: int) -> None:
        if self._checked != self.typed("path"):  # once, since a network drive can be slow
            self._checked, self._can_take = self.typed("path"), self.path is not None

    def entered(self) -> None:
        with suppress(Refusal, OSError):
            if (typed := path_from(self._folder, self.typed("path").strip('"'))).is_dir():
                self._go_to(typed)

    def draw_body(self) -> None:
        hint = (
            "new_folder_hint" if not self._suffix else "new_file_hint" if self._may_be_new else ""
        )
        self.aside(self.words(hint) if hint else "", FRect(268, 624, 670, 48))

    def _go_to(self, folder: Path) -> None:
        try:
            with os.scandir(folder) as found:
                entries = sorted((not own.is_dir(), own.name.casefold(), own.name) for own in found)
        except OSError as error:
            entries = []
            self.say(f"{folder}: {error.strerror}", is_error=True)
        else:
            self.say("")
        self._entries = [
            (name, is_file)
            for is_file, folded, name in entries
            if name[0] not in ".$" and (not is_file or folded.endswith(self._suffix or "/"))
        ][:_MOST_ENTRIES]
        rows = [[name if is_file else f"▸ {name}"] for name, is_file in self._entries]
        self.listing = Listing(_LIST, {"": 1}, rows, self._select, self.words("nothing_here"))
        self._folder, self.fields["path"][0].text = folder, str(folder)
        self._checked, self._can_take = "", False

    def _select(self, number: int) -> None:
        name, is_file = self._entries[number]
        if is_file:
            self.fields["path"][0].text = str(self._folder / name)
        else:
            self._go_to(self._folder / name)
