"""One thing that the person did, stamped when it arrived."""

from typing import Literal, NamedTuple

Kind = Literal[
    "mouse_down", "mouse_up", "wheel", "key_down", "key_up", "motion", "text", "close",
    "focus_lost", "focus_gained", "file",
]  # fmt: skip


class Input(NamedTuple):
    kind: Kind
    clock_ns: int
    pixel: tuple[int, int] = (0, 0)  # where the pointer was
    button: str | None = None  # left, middle or right; for the wheel, up or down
    key: str | None = None  # its name; for text, what was typed; for a dropped file, its path
    alt: bool = False
    ctrl_shift: bool = False

    @property
    def is_experimenters_key(self) -> bool:
        """Ctrl+Shift+P, which no participant presses by accident."""
        return self.ctrl_shift and self.is_key("p")

    def is_key(self, *names: str) -> bool:
        return self.kind == "key_down" and self.key in names
