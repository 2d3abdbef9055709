"""Writes a bundled study out, with its pages, forms and policy, for a lab to edit."""

import json
import re
from pathlib import Path

from app.common.catalogue import POLICIES
from app.common.errors import Refusal
from app.common.files.writing import together, writing
from app.common.paths import ASSETS
from app.store.versions import STUDY_FILE

_POLICY_FILE = "policy.toml"


def write_template(name: str, folder: Path) -> list[Path]:
    """Return the files written, the study first."""
    study = (ASSETS / "studies" / f"{name}.toml").read_text(encoding="utf-8")
    own_name = json.dumps(folder.resolve().name[:200] or "study", ensure_ascii=False)
    texts = {STUDY_FILE: study.replace(f'name = "{name}"', f"format = 2\nname = {own_name}", 1)}
    if policy := re.search(r'^policy = "(.+?)"', study, re.MULTILINE):
        texts[STUDY_FILE] = texts[STUDY_FILE].replace(policy[0], f'policy = "{_POLICY_FILE}"')
        texts[_POLICY_FILE] = (POLICIES / f"{policy[1]}.toml").read_text(encoding="utf-8")
    for file in sorted((ASSETS / "studies" / name).glob("*")):
        texts[file.name] = file.read_text(encoding="utf-8")
        texts[STUDY_FILE] = texts[STUDY_FILE].replace(f'"{name}/{file.name}"', f'"{file.name}"')
    paths = [folder / file for file in texts]
    if taken := [path for path in paths if path.exists()]:
        raise Refusal(f"{taken[0]}: exists already; choose another folder")
    with together():
        for path in paths:
            with writing(path) as partial:
                partial.write_text(texts[path.name], encoding="utf-8")
    return paths
