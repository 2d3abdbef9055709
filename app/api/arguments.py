"""What the functions of the Python interface share: reading their arguments, and warnings."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from warnings import warn

from app.common.errors import Refusal, did_you_mean
from app.common.paths import default_database
from app.extensions.assistants import AssistantConfig
from app.extensions.host import import_path
from app.extensions.models import ModelClass
from app.extensions.naming import NamedClass
from app.models.loading import open_model
from app.models.operator_model import OperatorModel
from app.store.reader import Reader, open_reader
from app.training.corpus import Corpus, read_corpus

Db = str | Path | None  # None is the database in the user's data folder
Files = str | Path | Sequence[str | Path]
Model = OperatorModel | str | Path | object  # a name, file, class or object; None is the default


def warn_of(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        warn(sentence, stacklevel=4)


def filters(which: dict[str, Any]) -> dict[str, Any]:
    known = ["datasets", "pool", "include", "participants", "trials", "conditions"]
    for name in which.keys() - known:
        raise Refusal(f"{name}: is not an argument of this function; {did_you_mean(name, known)}")
    return which


def corpus_of(db: Db, which: dict[str, Any], with_pointer: bool) -> Corpus:
    corpus = read_corpus(path_of(db), **filters(which), with_pointer=with_pointer)
    warn_of(corpus.chosen.omissions)
    return corpus


def name_of(given: object, kind: type[NamedClass] = AssistantConfig) -> str:
    return str(given) if isinstance(given, str | Path) else import_path(given, kind)


def names_of(given: object, kind: type[NamedClass]) -> list[str]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [name_of(one, kind) for one in several]


def path_of(db: Db) -> Path:
    return Path(db or default_database())


def model_of(model: Model, will_learn: bool = False) -> OperatorModel:
    if isinstance(model, OperatorModel):
        return model
    name = None if model is None else name_of(model, ModelClass)
    return open_model(name, will_learn=will_learn)


@contextmanager
def reading(db: Db, scoring: Files = ()) -> Iterator[Reader]:
    with open_reader(
        path_of(db), [scoring] if isinstance(scoring, str | Path) else scoring
    ) as reader:
        yield reader
    warn_of(reader.omissions)
