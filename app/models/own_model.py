"""A user's own operator-state model, and its form in a model file."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from app.common.catalogue import MAX_STATES
from app.extensions.models import ModelClass
from app.extensions.naming import PICKLED
from sim.core.settings import Settings

_FOLDER = Path("/(model)").absolute()  # where stored code seems to be; nothing is read from it


@dataclass(frozen=True, eq=False)
class OwnModel:
    named: ModelClass | None  # None in a stored trial, which holds no code
    gives: tuple[str, ...]  # of `PARTS`; none while it has yet to learn
    can_learn: bool = False

    @property
    def needs_to_learn(self) -> bool:
        return bool(self.can_learn and self.named and not self.named.learnt)

    def as_fields(self, with_code: bool) -> dict[str, Any]:
        if not (with_code and self.named):
            return {"gives": self.gives}
        named, file = self.named, self.named.file
        sources = {
            path.relative_to(file.parent).as_posix(): b64encode(source).decode()
            for path, source in (named.sources or {}).items()
            if file and path.is_relative_to(file.parent)
        }
        name = f"{PICKLED}:{named.label}" if file and file.name == PICKLED else named.label
        learnt = named.learnt and b64encode(named.learnt).decode()
        return {"gives": self.gives, "code": name, "sources": sources, "learnt": learnt}


class OwnFile(Settings):
    format: Literal[1] = 1
    kind: Literal["own"]
    name: str
    state_names: tuple[str, ...] = Field(max_length=MAX_STATES)
    gives: tuple[Literal["states", "action", "next", "wait_s", "fix"], ...]
    code: str | None = None
    sources: dict[str, str] = Field(default={})  # in base 64, as is what it has learnt
    learnt: str | None = None
    provenance: dict[str, Any] = Field(default={})

    def parameters(self) -> OwnModel:
        if not self.code:
            return OwnModel(None, self.gives)
        named = ModelClass.parse(self.code)
        own = {
            "name": str(_FOLDER / named.name) if self.sources else named.name,
            "sources": {_FOLDER / name: b64decode(text) for name, text in self.sources.items()},
            "learnt": self.learnt and b64decode(self.learnt),
        }
        return OwnModel(named.model_copy(update=own), self.gives)
