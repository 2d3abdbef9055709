"""Pages that tell or ask one thing: a text in full, a job's progress, and the session's end."""

from collections.abc import Callable, Iterator, Mapping

from pygame import FRect, Surface

from app.common.jobs import Job
from app.common.strings import Strings
from app.ui.desk.listing import Listing
from app.ui.desk.page import BODY, SIZE, Page
from app.ui.toolkit import theme
from app.ui.toolkit.inputs import Input
from app.ui.toolkit.text_field import TextField
from app.ui.toolkit.widgets import ENTER, Button

_TEXT = BODY.move_to(height=520)


class NoticePage(Page):
    """Any length of text, which scrolls, and the choices that follow from it."""

    has_back = False

    def __init__(self, strings: Strings, title: str, text: str, choices: Mapping[str, str]) -> None:
        """The last choice is the harmless one, which Esc gives; alone, Enter gives it too."""
        super().__init__(strings)
        self.title, self.text, self._choices = title, text, choices

    def resize(self, window_px: tuple[int, int]) -> None:
        super().resize(window_px)
        lines = self.painter.wrap(self.text, _TEXT.width - 60, 16)
        self.listing = Listing(_TEXT, {"": 1}, [[line] for line in lines], row_height=25)

    def controls(self) -> Iterator[Button]:
        count = len(self._choices)
        for at, (name, label) in enumerate(self._choices.items()):
            keys = ("escape", *(ENTER if count == 1 else ())) if at == count - 1 else ()
            yield self.button(
                name, FRect(BODY.right + 16 - 296 * (count - at), 656, 280, 52), label, keys=keys
            )


class WhoPage(Page):
    """Asks for a participant's ID."""

    def __init__(self, strings: Strings, participant: str) -> None:
        super().__init__(strings)
        self.title = self.words("withdraw").rstrip("…")
        field = TextField(64, participant, focused=True)
        self.fields = {"participant": (field, FRect(300, 200, 420, 42), self.words("code_hint"))}

    def controls(self) -> Iterator[Button]:
        yield self.button(
            "find", FRect(300, 270, 280, 52), enabled=bool(self.typed("participant")), keys=ENTER
        )

    def draw_body(self) -> None:
        self.aside(self.words("about_withdraw"), BODY.move_to(height=70), 17)
        self.label("participant", 200)


class JobPage(Page):
    has_back = False

    def __init__(self, strings: Strings, title: str, job: Job) -> None:
        super().__init__(strings)
        self.title, self._job, self._now_s = title, job, 0.0

    def controls(self) -> Iterator[Button]:
        yield self.button("stop", FRect(540, 440, 200, 52), keys=("escape",))._replace(
            act=self._job.stop
        )

    def handle(self, given: Input) -> None:
        if given.kind == "close":
            self._job.stop()
        elif given.kind != "file":
            super().handle(given)

    def update(self, clock_ns: int) -> None:
        self._now_s, self.done = clock_ns / 1e9, not self._job.is_running

    def draw_body(self) -> None:
        (label, share), bar = self._job.progress, FRect(240, 360, 800, 28)
        text = label or self.strings("ready.preparing")
        self.painter.text(
            text if share is None else f"{text}: {share:.0%}", bar.move(0, -50), 21, align="centre"
        )
        self.painter.box(bar, theme.PAPER, theme.BORDER, 6)
        sliding = FRect(bar.left + 680 * abs(self._now_s / 2 % 2 - 1), bar.top, 120, bar.height)
        self.painter.fill(
            sliding if share is None else bar.move_to(width=max(12, 800 * share)), theme.ACCENT, 6
        )


class NeutralPage(Page):
    """Stays in front of the participant until the experimenter's key."""

    def handle(self, given: Input) -> None:
        self.done = self.done or given.is_experimenters_key

    def draw(self, surface: Surface, listen: Callable[[], None]) -> None:
        self.painter.surface = surface
        surface.fill(theme.PAPER)
        self.painter.text(self.words("please_wait"), FRect(0, 310, SIZE[0], 70), 34, align="centre")
