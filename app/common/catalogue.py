"""What is bundled, by name. Listing it needs neither the simulator nor numpy."""

from app.common.paths import ASSETS

SCENARIOS = ASSETS / "scenarios"
DEFAULT_SCENARIO = "mit-4"
POLICIES = ASSETS / "policies"
MODELS = ASSETS / "models"
DEFAULT_MODEL = "outlook"
MAX_STATES = 30
ASSISTANTS = {
    "expert": "sim.operators.expert:ExpertAssistant",
    "planner": "sim.operators.assistants.planner:PlannerAssistant",
    "state-aware": "sim.operators.assistants.state_aware:StateAwareAssistant",
}
# The trials that analyses leave out unless asked; the last only by `reschu users`.
INCLUDABLE = ["simulated", "practice", "tutorial", "pilot", "unfinished", "assisted"]


def bundled_scenarios() -> list[str]:
    names = (path.stem for path in SCENARIOS.glob("*.toml"))
    return sorted(names, key=lambda name: (not name.startswith("mit"), name))


def describe_scenarios() -> dict[str, str]:
    from app.common.files.reading import read_toml  # the command line's options import this module

    return {
        name: read_toml(SCENARIOS / f"{name}.toml")["description"] for name in bundled_scenarios()
    }
