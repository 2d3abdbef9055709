"""A user model's file, and the synthetic operators that commands can name."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from app.common.errors import Refusal, did_you_mean
from app.common.files.reading import lower_keys, parse_json, read_text
from app.common.files.validation import validate
from app.common.files.writing import check_free, lay_out_json, writing
from app.extensions.host import UserProcess
from app.extensions.naming import names_a_class
from app.extensions.operators import OperatorClass, OwnOperator
from app.models.operator_model import load_model
from app.models.outlook_user import OutlookUser
from hmm.inference.outlook import OutlookModel
from sim.core.commands import Advice
from sim.core.settings import Label, Settings
from sim.core.view import View
from sim.operators.expert import Expert, expert_advice
from sim.operators.interfaces import Operator
from sim.operators.users.follower import AdviceFollower, Trust
from sim.operators.users.paper_user import PaperUser
from sim.operators.users.profiles import OutlookProfile, OwnProfile, PaperProfile, Profile
from sim.operators.users.rich_user import RichUser

MAX_MODELS = 5000
BUILT_IN = ("expert", "planner")


class UserModel(Settings):
    format: Literal[1] = 1
    participant: Label
    profile: Profile
    provenance: dict[str, Any] = Field(default={})

    @property
    def name(self) -> str:
        if isinstance(self.profile, OwnProfile):
            return OperatorClass.parse(self.profile.operator).label
        return f"{self.profile.kind} model of {self.participant}"


Player = UserModel | Literal["expert", "planner"]


def load_player(name_or_file: str | Path) -> Player:
    name, path = str(name_or_file).strip().lower(), Path(name_or_file)
    if name in ("expert", "planner"):
        return "expert" if name == "expert" else "planner"
    if not (path.suffix or path.exists() or names_a_class(name)):
        hint = did_you_mean(name, list(BUILT_IN))
        raise Refusal(f"{path}: is neither a user model's file nor a built-in operator; {hint}")
    return load_user_model(path)


def _of_a_class(name: str) -> UserModel:
    named = OperatorClass.parse(name).seen_from(Path())
    code = UserProcess.for_trial(named, None).sources.values()
    checksum, whose = sha256(b"".join(code)).hexdigest(), named.participant
    profile = OwnProfile(operator=str(named), checksum=checksum, is_of_someone=bool(whose))
    return UserModel(participant=whose or named.label[:200], profile=profile)


def load_user_model(path: Path) -> UserModel:
    if names_a_class(str(path)):
        return _of_a_class(str(path))
    data = parse_json(read_text(path), path)
    if isinstance(data, dict) and "symbols" in data:
        raise Refusal(f"{path}: is an operator-state model, for --model; not a user model")
    try:
        return validate(UserModel, lower_keys(data, path), path)
    except RecursionError as error:
        raise Refusal(f"{path}: is nested too deeply") from error
    except Refusal as refusal:  # pydantic puts the kind into each place, but the file does not
        raise Refusal(
            re.sub(r": profile\.(rich|paper|outlook)\b", ": profile", str(refusal))
        ) from refusal


def load_user_models(sources: Iterable[UserModel | str | Path]) -> list[UserModel]:
    """Models, files, and the JSON files in folders."""
    found: list[UserModel | Path] = []
    for source in [sources] if isinstance(sources, UserModel | str | Path) else sources:
        if isinstance(source, UserModel):
            found.append(source)
        elif not Path(source).is_dir():
            found.append(Path(source))
        elif files := sorted(Path(source).glob("*.json")):
            found += files
        else:
            raise Refusal(f"{source}: holds no user models; `reschu users fit` writes them")
    if len(found) > MAX_MODELS:
        raise Refusal(f"there are more than {MAX_MODELS:,} user models")
    models: dict[str, UserModel] = {}
    for source in found:
        model = source if isinstance(source, UserModel) else load_user_model(source)
        if models.setdefault(model.name, model) != model:
            place = f"{source}: " if isinstance(source, Path) else ""
            raise Refusal(f"{place}is a second {model.name}; give it a participant of its own")
    return list(models.values())


def save_user_model(model: UserModel, path: str | Path, force: bool = False) -> None:
    check_free(Path(path), force)
    with writing(Path(path)) as partial:
        partial.write_text(lay_out_json(model.model_dump(mode="json")), encoding="utf-8")


def file_names(people: list[str], kind: str, folder: Path) -> list[Path]:
    """Name each person's file. Where an ID is no safe name everywhere, a checksum is added."""
    folded = [person.casefold() for person in people]
    stems = []
    for person in people:
        safe = re.sub(r"[^A-Za-z0-9_-]+", "_", person)[:40]
        is_clear = safe == person and folded.count(person.casefold()) == 1
        stems.append(safe if is_clear else f"{safe}-{sha256(person.encode()).hexdigest()[:6]}")
    return [folder / f"{kind}-{stem}.json" for stem in stems]


def name_of(player: Player) -> str:
    return player if isinstance(player, str) else player.name


def advice_of(name: str) -> Callable[[View], Iterable[Advice]]:
    if name == "expert":
        return expert_advice
    from sim.operators.assistants.planner import PlannerAssistant  # SciPy takes a while to load

    return PlannerAssistant().advise


@cache
def bundled_outlook() -> OutlookModel:
    parameters = load_model("outlook").parameters
    assert isinstance(parameters, OutlookModel)
    return parameters


def operator_for(player: Player, seed: int, trust: Trust | None = None) -> Operator:
    """Make an operator for one trial. Without `trust` it ignores any assistant."""
    operator: Operator
    if isinstance(player, str):
        operator = Expert(advice=advice_of(player))
    elif isinstance(player.profile, OwnProfile):
        operator = OwnOperator(player.profile.operator, seed)
    elif isinstance(player.profile, PaperProfile):
        operator = PaperUser(player.profile)
    elif isinstance(player.profile, OutlookProfile):
        operator = OutlookUser(player.profile, bundled_outlook(), seed, player.participant)
    else:
        operator = RichUser(player.profile, seed, player.participant)
    return AdviceFollower(operator, trust, seed) if trust else operator
