"""The Python interface. Tables are Polars data frames, and bad input raises `Refusal`."""

from app.api.data import fixations, import_logs, read_table, read_tables
from app.api.models import (
    compare,
    estimates,
    evaluate,
    feature_columns,
    features,
    folds,
    hindsight,
    load_model,
    outlook,
    train,
)
from app.api.paper import anova, contrasts, deposit, power
from app.api.users import fit_users, identify, simulate, sweep, turing, validate_users
from app.common.errors import Refusal
from app.models.operator_model import save_model
from app.models.user_models import save_user_model

__all__ = [
    "Refusal", "anova", "compare", "contrasts", "deposit", "estimates", "evaluate",
    "feature_columns", "features", "fit_users", "fixations", "folds", "hindsight", "identify",
    "import_logs", "load_model", "outlook", "power", "read_table", "read_tables", "save_model",
    "save_user_model", "simulate", "sweep", "train", "turing", "validate_users",
]  # fmt: skip
