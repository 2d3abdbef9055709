"""One thing that the person did, stamped when it arrived."""

from typing import Literal, NamedTuple

Kind = Literal[
    "mouse_down", "mouse_up", "wheel", "key_down", "key_up", "motion", "text", "close",
    "focus_lost", "focus_gained", "file", "composing", "key_held",
]  # fmt: skip


class Input(NamedTuple):
    kind: Kind
    clock_ns: int
    pixel: tuple[int, int] = (0, 0)  # where the pointer was
    button: str | None = None  # left, middle or right; for the wheel, up or down
    key: str | None = None  # its name; for text, what was typed; for a dropped file, its path
    alt: bool = False
    ctrl_shift: bool = False
    shift: bool = False
    ctrl: bool = False  # on a Mac, the command key too
    shortcut: str | None = None  # what the key stands for, where its name does not say
    may_type: bool = False  # AltGr, and Alt with the numeric pad, also type characters
    flipped: bool = False  # the system scrolls the opposite way to the wheel

    @property
    def is_press(self) -> bool:
        return self.kind in ("mouse_down", "key_down")

    @property
    def is_experimenters_key(self) -> bool:
        """Ctrl+Shift+P, which no participant presses by accident."""
        return self.ctrl_shift and self.is_key("p")

    def is_key(self, *names: str) -> bool:
        return (
            self.kind == "key_down"
            and (self.key if self.shortcut is None else self.shortcut) in names
        )
