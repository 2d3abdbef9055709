"""The outlook model's features as named columns, for other people's models."""

import re
from itertools import product

import numpy as np

from hmm.grammar.features import HABIT_FEATURES
from hmm.model import AnyArray
from hmm.moments import OVERALL, VEHICLE, Facts, Stretch, vehicle_features
from hmm.trace import GESTURES

NAMES = (
    *VEHICLE.features,
    *OVERALL.features,
    *(
        f"{habit}: {g}, {whose}"
        for habit, whose, g in product(HABIT_FEATURES, ("other", "current"), GESTURES)
    ),
)
COLUMNS = tuple(re.sub(r"\W+", "_", name.lower()) for name in NAMES)


def feature_values(stretch: Stretch) -> AnyArray:
    """Give (moments, vehicles, COLUMNS). What is not about one vehicle is repeated for each."""
    facts, now_ms = Facts.of(stretch.facts.astype(np.float64)), stretch.time_ms.astype(np.float64)
    own = vehicle_features(facts.vehicles, now_ms, stretch.pointer, stretch.looked_ms)
    overall = OVERALL.features_at(facts.overall, now_ms[:, None])
    values = np.empty((*own.shape[:2], len(COLUMNS)), dtype=np.float32)
    values[..., : own.shape[2]] = own
    values[..., own.shape[2] :] = np.hstack((overall, facts.habits.reshape(len(own), -1)))[:, None]
    return values
