import pytest

from app import api
from app.common.errors import Refusal
from app.models.user_models import UserModel
from sim.core import commands as cmd
from sim.operators.expert import Expert
from sim.operators.interfaces import Decision
from sim.operators.users.profiles import RichProfile
from tests.helpers import reschu, reschu_json
from tests.manual import files_of


@pytest.fixture
def walker(tmp_path):
    (file := tmp_path / "walker.py").write_text(files_of("your-own.md")["walker.py"])
    return f"{file}:Walker"


def test_the_expert_as_ones_own_plays_just_the_same():
    own, bundled = (api.simulate("mit-4", who, 2, duration_s=200) for who in (Expert(), "expert"))
    assert own.equals(bundled) and own["score"].min() > 0


def test_it_is_logged_comes_out_the_same_again_and_verifies(walker, tmp_path):
    db = tmp_path / "a.db"
    first = api.simulate("duke-4", walker, 2, db=db, assistant="expert", policy="hazard-cues")
    again = api.simulate("duke-4", walker, seed=2, assistant="expert", policy="hazard-cues")
    assert first.drop("trial_id")[1].equals(again) and first["followed"].min() > 0
    assert set(api.read_table(db, "trials")["operator"]) == {"walker.py:Walker"}
    assert reschu_json("verify", "--db", db)["ok"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (3, "should return commands"),
        ([cmd.EndMission("complete")], "not a command that a person can give"),
        (cmd.SetGoal(1, "north"), "a place is"),
        (Decision([cmd.Select(1, "tab")]), "acts for ever in one instant"),
        (Decision(busy_ms=-1), "numbers from 0"),
    ],
)
def test_a_wrong_decision_is_refused(given, cause):
    class Wrong:
        def act(self, view):
            return given

    with pytest.raises(Refusal, match=f"operator Wrong: .*{cause}"):
        api.simulate(operator=Wrong)


def test_classes_and_objects_without_a_file_go_wherever_named_ones_do():
    class Nothing:
        def act(self, view):
            return None

        def advise(self, view, state):
            for number, vehicle in view.vehicles.items():
                if vehicle.status == "waiting":
                    yield cmd.Advice("go", number, None, (cmd.Engage(number),))

        def decide(self, view, signals, state):
            return {"cue": self.cued}

    (policy := Nothing()).cued = 2
    assert api.simulate("pickett", Nothing, policy=policy, duration_s=9)["cues"][0] == 1
    table = api.sweep([Nothing], [Nothing], p=1, trials=1, duration_s=120)
    assert table["score"][0] == 0 < table["score"][1] and table["assistant"][0] == "Nothing"


@pytest.mark.slow
def test_it_can_be_put_to_the_turing_test(walker, tmp_path):
    db = tmp_path / "a.db"
    for number in range(5):
        user = UserModel(participant=f"p{number}", profile=RichProfile())
        api.simulate("duke-4", user, 2, 10 * number, db=db, duration_s=150)
    options = "--db", db, "--include", "simulated", "--trials", 2
    assert (
        reschu_json("users", "turing", "--operator", walker, *options)["told_from_people"]["own"][
            "ours"
        ]
        > 0.8
    )
    theirs = [f"--operator={walker} participant=p{number}" for number in range(5)]
    assert "your own operator" in reschu("users", "turing", *theirs, *options).stdout
