"""Shows the launcher's pages in its window, and runs their jobs."""

import json
import webbrowser
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from app.common.errors import Refusal
from app.common.jobs import Job
from app.common.strings import Strings
from app.ui.desk.notices import JobPage, NoticePage
from app.ui.desk.page import BACK, CLOSE, Page
from app.ui.toolkit import loop
from app.ui.toolkit.window import Window

_SHORT_MESSAGE = 240  # letters; a longer one gets a page of its own


class Closed(Exception):
    """The window was closed."""


class Desk:
    def __init__(self, window: Window, strings: Strings) -> None:
        self.window, self.strings = window, strings

    def words(self, key: str, **values: object) -> str:
        return self.strings(f"launcher.{key}", **values)

    def show(self, page: Page) -> str:
        """Run a page, and give what was chosen there."""
        page.done, page.chosen = False, ""
        loop.run(self.window, page)
        if page.chosen == CLOSE:
            raise Closed
        page.say("")
        return page.chosen

    @contextmanager
    def acting_for(self, page: Page) -> Iterator[None]:
        """Show that something is under way. If it is refused, the page says why."""
        page.say(self.strings("ready.preparing"))
        page.draw(self.window.surface, self.window.listen)
        self.window.show(crosshair=False)
        page.say("")
        try:
            yield
        except (Refusal, OSError) as refusal:
            if len(text := str(refusal)) > _SHORT_MESSAGE or "\n" in text:
                self.tell(self.words("not_done"), text)
            else:
                page.say(text, is_error=True)

    def tell(self, title: str, text: str, choices: Mapping[str, str] | None = None) -> str:
        return self.show(
            NoticePage(self.strings, title, text, choices or {"back": self.words("ok")})
        )

    def confirm(self, title: str, text: str, yes_label: str) -> bool:
        return self.tell(title, text, {"yes": yes_label, BACK: self.words("cancel")}) == "yes"

    def browse(
        self, title: str, start: Path, suffix: str | None = None, may_be_new: bool = False
    ) -> Path | None:
        from app.ui.desk.browser import BrowserPage

        page = BrowserPage(self.strings, title, start, suffix, may_be_new)
        choice = self.show(page)
        return page.path if choice == "take" else Path(page.dropped) if page.dropped else None

    def run(self, title: str, *arguments: object) -> str:
        """Run a command, and give what it said. If it fails or is stopped, that is a refusal."""
        return self.finish(title, Job(*arguments))

    def ask(self, title: str, *arguments: object) -> dict[str, Any]:
        """Run a command, and give its result as with --json."""
        return dict(json.loads(self._outcome(title, Job(*arguments, "--json"))[0]))

    def finish(self, title: str, job: Job) -> str:
        return "\n\n".join(filter(None, self._outcome(title, job)))

    def _outcome(self, title: str, job: Job) -> tuple[str, str]:
        with closing(job):
            self.show(JobPage(self.strings, title, job))
            said = job.output, job.remarks
            if not job.succeeded:
                raise Refusal("\n\n".join(filter(None, said)) or self.words("stopped"))
        return said

    def offer(self, title: str, text: str, path: Path) -> None:
        """Say what was written, and offer to open it."""
        if self.tell(title, text, {"open": self.words("open"), "back": self.words("ok")}) == "open":
            open_outside(path)


def open_outside(path: Path) -> None:
    webbrowser.open(path.resolve().as_uri())
