"""User models that choose by the outlook, take time to read, and heed cues."""

from statistics import fmean

import pytest

from app import api
from app.simulation.batches import figures, simulate
from app.users.fitting import fit
from app.users.traces import trace_of
from app.users.validation import THEMSELVES, validate
from sim.core import events as ev
from sim.operators.users.follower import Trust
from tests.app.trial.test_policies import policy
from tests.app.users.test_models import user
from tests.helpers import config_of, of_type, reschu_json


def traces(model, seeds, scenario="duke-5"):
    configs = (config_of(scenario, seed) for seed in seeds)
    return [
        trace_of(model.participant, c.scenario, simulate(c, model).events, True) for c in configs
    ]


@pytest.mark.slow
def test_an_outlook_models_urges_show_in_its_play_and_are_recovered():
    keen, slack = (
        traces(user(kind="outlook", urges={"engage": urge, "look": 0.3}), range(5))
        for urge in (2, 0.25)
    )
    assert fmean(t.service["wait_s"] for t in slack) > 1.5 * fmean(
        t.service["wait_s"] for t in keen
    )
    found = [fit(own, "outlook").profile.urges.engage for own in (keen, slack)]
    assert found == pytest.approx([2, 0.25], rel=0.35)


def test_reading_takes_a_models_own_reaction_time_unless_it_is_set():
    def delays_ms(model, reading_ms):
        events = simulate(config_of("pickett", 1, "expert"), model, Trust(1, reading_ms)).events
        shown = {t.event.number: t.time_ms for t in of_type(events, ev.SuggestionShown)}
        return [t.time_ms - shown[t.event.number] for t in of_type(events, ev.SuggestionTaken)]

    slow = user(pauses={"reaction": [2, 2, 2]})
    assert (min(delays_ms(slow, None)), min(delays_ms(slow, 700)), min(delays_ms(slow, 0))) == (
        2000,
        700,
        0,
    )


def test_cues_help_as_far_as_they_are_heeded():
    careless, cues = (
        user(diligence={"detours": 0}),
        policy({"signal": "threatened", "on_at": 1, "cue": True}),
    )

    def in_hazards_s(heeding):
        configs = (config_of("mit-1", seed, policy=cues) for seed in range(10))
        return sum(
            figures(simulate(c, careless, Trust(1, None, heeding)))["time_in_hazards_s"]
            for c in configs
        )

    assert in_hazards_s(1) < 0.7 * in_hazards_s(0)


def test_a_sweep_compares_policies_with_static_automation(tmp_path):
    api.save_user_model(user(), tmp_path / "u.json")
    levels = [
        word for level in ("off", "exception") for word in ("--assistant", f"expert level={level}")
    ]
    result = reschu_json(
        "users", "sweep", tmp_path / "u.json", *levels, "--policy", "overload",
        "--policy", "risk-cues", "--p", 1, "--trials", 2, "--duration", 200,
        "--out", tmp_path / "s",
    )  # fmt: skip
    by_aid = {own["assistant"]: own["by_p"] for own in result["assistants"]}
    shares = {name: at[1]["automated_share"] for name, at in by_aid.items()}
    assert shares["risk-cues"] == 0 < shares["expert level=off + overload"] < 1
    assert len(shares) == 3 and shares["expert level=exception"] == 1
    assert len({at[0]["score"][0] for at in by_aid.values()}) == 1  # all start from no help
    assert "Gain against the time automated" in (tmp_path / "s" / "sweep.html").read_text("utf-8")


@pytest.mark.slow
def test_validation_tells_models_of_different_people_apart():
    people = [
        user(participant=f"p{s}", pauses={"reaction": [s, s, s], "after_operation": [s, s, s]})
        for s in (0.5, 3, 8, 20)
    ]
    result = validate([trace for model in people for trace in traces(model, range(4), "pickett")])
    waits = {
        row["source"]: row["correlation"] for row in result["rows"] if row["measure"] == "wait_s"
    }
    assert result["held_out"] == 8 and len(waits) == 4
    assert min(waits[THEMSELVES], waits["rich models"], waits["outlook models"]) > 0.8
