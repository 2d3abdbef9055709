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
from app.extensions.host import MAX_PICKLE_BYTES
from app.models.model_files import AlertSettings, ContextFile, HmmFile, HsmmFile, ModelFile
from app.models.outlook_file import OutlookFile
from app.models.own_model import OwnFile, OwnModel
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
_KIND_OF = {
    Hmm: "hmm",
    Hsmm: "hsmm",
    ContextModel: "context",
    OutlookModel: "outlook",
    OwnModel: "own",
}
_OWN_OPENING = b'"kind": "own"'


@dataclass(frozen=True)
class OperatorModel:
    name: str
    parameters: Model | OwnModel
    state_names: tuple[str, ...]
    provenance: dict[str, Any]
    alerts: AlertSettings | None = None

    @property
    def has_outlook(self) -> bool:
        if isinstance(self.parameters, OwnModel):
            return bool({"next", "wait_s", "fix"} & {*self.parameters.gives})
        return isinstance(self.parameters, OutlookModel)

    def gives(self, part: str) -> bool:
        """Say whether its estimates have states, action, next, wait_s or fix."""
        if isinstance(self.parameters, OwnModel):
            return part in self.parameters.gives
        return self.has_outlook or part in ("states", "action")

    @property
    def can_run(self) -> bool:
        return not isinstance(self.parameters, OwnModel) or self.parameters.named is not None

    @property
    def reads_pointer(self) -> bool:
        if isinstance(self.parameters, OutlookModel):
            return self.parameters.reads_pointer
        return isinstance(self.parameters, OwnModel)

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
        return self._as_json(with_code=True)

    @cached_property
    def json_for_a_trial(self) -> str:
        """The same without a user's code, so that opening someone's trials never runs any."""
        return self._as_json(False) if isinstance(self.parameters, OwnModel) else self.json

    def _as_json(self, with_code: bool) -> str:
        kind = _KIND_OF[type(self.parameters)]
        fields = {"format": 1, "kind": kind, "name": self.name, "state_names": self.state_names}
        fields |= {"alerts": self.alerts.model_dump()} if self.alerts else {}
        if isinstance(self.parameters, OwnModel):
            fields |= self.parameters.as_fields(with_code)
        else:
            fields |= FILE_KINDS[kind].fields_of(self.parameters)
        return lay_out_json(fields | {"provenance": self.provenance})


def load_model(name_or_file: str | Path | None = None, folder: Path = Path()) -> OperatorModel:
    """A bundled model by its name, or a file; without either, the default."""
    path = find_file(str(name_or_file or DEFAULT_MODEL), folder, MODELS, "model", ".json")
    with path.open("rb") as file:  # what a user's class has learnt can be large
        is_own = _OWN_OPENING in file.read(100)
    return parse_model(read_text(path, 2 * MAX_PICKLE_BYTES) if is_own else read_text(path), path)


@lru_cache(maxsize=8)  # most trials of a database share their model
def parse_model(text: str, source: Path) -> OperatorModel:
    data = parse_json(text, source)
    if isinstance(data, dict) and "profile" in data:
        raise Refusal(f"{source}: is a user model, for --operator; not an operator-state model")
    kind = str(data.get("kind", "hmm") if isinstance(data, dict) else "hmm").strip().lower()
    if kind == "own":
        own = validate(OwnFile, data, source)
        try:
            return OperatorModel(own.name, own.parameters(), own.state_names, own.provenance)
        except ValueError as error:
            raise Refusal(f"{source}: its code, or what it has learnt, is damaged") from error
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
