"""The text on screen: the bundled English, with a lab's own file laid over it."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from string import Formatter
from typing import TYPE_CHECKING

from app.common.errors import Refusal, did_you_mean
from app.common.files.reading import leaves, read_toml
from app.common.fonts import Fonts
from app.common.paths import ASSETS

if TYPE_CHECKING:
    from sim.core.events import Question
    from sim.core.scene import Scene

_MAX_LENGTH = 2000
_NO_LONGER_SHOWN = ("launcher.about_off",)  # a lab's translation may still have these


class Strings:
    def __init__(self, own: Mapping[str, str] | None = None, fonts: Sequence[bytes] = ()) -> None:
        self.own = dict(own or {})  # only what differs from the bundled text
        self._texts = _english() | self.own
        self.fonts = Fonts(fonts, self._texts["language"])

    def __call__(self, key: str, /, **fields: object) -> str:
        return self._texts[key].format_map(fields)

    def __contains__(self, key: str) -> bool:
        return key in self._texts

    def prompt(self, scene: "Scene") -> str:
        if scene.photo:
            return scene.photo.prompt
        return self(f"prompt.{scene.answer.kind}", colour=self(f"colour.{scene.answer.colour}"))

    def question(self, question: "Question") -> str:
        return question.text or self(f"probe.{question.topic}", vehicle=question.vehicle)

    def kind(self, kind: str) -> str:
        return self(f"kind.{kind}") if f"kind.{kind}" in self else kind.upper()

    def action(self, symbol: str) -> str:
        kind, _, mode = symbol.partition(".")
        if kind == "all":
            return self("action.all_tab")
        return self(f"action.{mode}", kind=self.kind(kind))


def clock_text(time_ms: int) -> str:
    minutes, seconds = divmod(-(-time_ms // 1000), 60)
    return f"{minutes:02}:{seconds:02}"


def load_strings(path: Path | None = None) -> Strings:
    if path is None:
        return Strings()
    own = {key: text for key, text in leaves(read_toml(path)) if key not in _NO_LONGER_SHOWN}
    problems = [f"{path}: {key}: {cause}" for key in own if (cause := _problem(key, own[key]))]
    if problems:
        raise Refusal("\n".join(problems))
    return Strings(own)


@cache
def _english() -> dict[str, str]:
    """Read the bundled text. It is part of the program, so a study keeps no copy of it."""
    return dict(leaves(tomllib.loads((ASSETS / "text" / "en.toml").read_text("utf-8"))))


def _problem(key: str, text: object) -> str | None:
    english = _english()
    if key not in english:
        section = key.partition(".")[0]
        siblings = [known for known in english if known.startswith(f"{section}.")]
        return f"unknown key; {did_you_mean(key, siblings or list(english))}"
    if not isinstance(text, str) or len(text) > _MAX_LENGTH:
        return f"should be text in quotes, of at most {_MAX_LENGTH} characters"
    try:
        used = _placeholders(text)
    except ValueError:
        return "has a lone { or }; write {{ or }} to show one"
    allowed = _placeholders(english[key])
    if unknown := used - allowed:
        known = ", ".join(sorted(allowed)) or "none"
        return f"has no placeholder {', '.join(sorted(unknown))}; it can use: {known}"
    return None


def _placeholders(text: str) -> set[str]:
    return {
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "") + "}"
        for _, name, spec, conversion in Formatter().parse(text)
        if name is not None
    }
