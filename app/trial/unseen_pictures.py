"""Keeps a participant from being shown a picture that they have seen in an earlier trial."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from app.trial.config import TrialConfig
from sim.core.scene import Scene, lay_out
from sim.core.scene_kinds import GROUPS


def avoiding(seen: Sequence[Scene], config: TrialConfig) -> TrialConfig:
    """Choose unseen pictures. The choice goes into the scenario, so the trial can be run again."""
    search = config.scenario.search
    last_seen = {scene.photo.sha256: when for when, scene in enumerate(seen) if scene.photo}
    photos = sorted(search.photos, key=lambda photo: last_seen.get(photo.sha256, -1))
    seeds = {scene.seed for scene in seen}
    for number in count(search.round):
        fresh = search.model_copy(update={"round": number, "photos": tuple(photos)})
        if not any(lay_out(fresh, config.seed, setting, 0).seed in seeds for setting in GROUPS):
            break
    return replace(config, scenario=config.scenario.model_copy(update={"search": fresh}))
