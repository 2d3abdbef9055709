"""Operator models with their names and provenance, and the versioned JSON that holds them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from app.common.catalogue import DEFAULT_MODEL, MODELS
from app.common.errors import Refusal
from app.common.files.reading import find_file, parse_json, read_text
from app.common.files.validation import validate
from app.common.files.writing import check_free, lay_out_json, writing
from app.models.model_files import AlertSettings, ContextFile, HmmFile, HsmmFile, ModelFile
from app.models.outlook_file import OutlookFile
from hmm.inference.context import ContextModel
from hmm.inference.hsmm import Hsmm
from hmm.inference.outlook import OutlookModel
from hmm.inference.tracking import Model
from hmm.model import Hmm

FILE_KINDS: dict[str, type[ModelFile]] = {
    "hmm": HmmFile,
    "hsmm": HsmmFile,
    "context": ContextFile,
    "outlook": OutlookFile,
}
_KIND_OF = {Hmm: "hmm", Hsmm: "hsmm", ContextModel: "context", OutlookModel: "outlook"}


@dataclass(frozen=True)
class OperatorModel:
    name: str
    parameters: Model
    state_names: tuple[str, ...]
    provenance: dict[str, Any]
    alerts: AlertSettings | None = None

    @property
    def has_outlook(self) -> bool:
        return isinstance(self.parameters, OutlookModel)

    @property
    def reads_pointer(self) -> bool:
        return isinstance(self.parameters, OutlookModel) and self.parameters.reads_pointer

    @property
    def slow_state_names(self) -> tuple[str, ...]:
        return self.parameters.slow_names if isinstance(self.parameters, OutlookModel) else ()

    @cached_property
    def trained_on(self) -> set[str]:
        """The fingerprints of the trials that it was fitted to."""
        return set(str(self.provenance.get("trained_on", "")).split())

    @cached_property
    def json(self) -> str:
        """The model's file, with a row of numbers per line so that people can read and edit it."""
        kind = _KIND_OF[type(self.parameters)]
        fields = {"format": 1, "kind": kind, "name": self.name, "state_names": self.state_names}
        fields |= {"alerts": self.alerts.model_dump()} if self.alerts else {}
        fields |= FILE_KINDS[kind].fields_of(self.parameters)
        return lay_out_json(fields | {"provenance": self.provenance})


def load_model(name_or_file: str | Path | None = None, folder: Path = Path()) -> OperatorModel:
    """A bundled model by its name, or a file; without either, the default."""
    path = find_file(str(name_or_file or DEFAULT_MODEL), folder, MODELS, "model", ".json")
    return parse_model(read_text(path), path)


@lru_cache(maxsize=8)  # most trials of a database share their model
def parse_model(text: str, source: Path) -> OperatorModel:
    data = parse_json(text, source)
    if isinstance(data, dict) and "profile" in data:
        raise Refusal(f"{source}: is a user model, for --operator; not an operator-state model")
    kind = str(data.get("kind", "hmm") if isinstance(data, dict) else "hmm").strip().lower()
    if kind not in FILE_KINDS:
        raise Refusal(f"{source}: kind: should be one of {', '.join(FILE_KINDS)}, not {kind:.40}")
    file = validate(FILE_KINDS[kind], data, source)
    return OperatorModel(
        file.name or source.stem, file.parameters(), file.names(), file.provenance, file.alerts
    )


def save_model(model: OperatorModel, path: str | Path, force: bool = False) -> None:
    check_free(Path(path), force)
    with writing(Path(path)) as partial:
        partial.write_text(model.json, encoding="utf-8")
