"""Steps for some levels, comprehension checks, screening, dependent items, visits and groups."""

import sqlite3
from contextlib import closing, suppress
from random import Random

import pytest

from app import api
from app.common.errors import Refusal
from app.store.database import Database
from app.store.merge import merge
from app.store.sessions import SessionWriter
from app.study.items import Item, Response
from app.study.orders import order_for
from app.study.presenter import Rehearsal
from tests.app.study.studies import rehearse, write_study
from tests.helpers import read_csv, reschu

FILES = {
    "screen.toml": """
items = [
    { id = "age", type = "number", text = "?", screens_out = { max = 17 } },
    { id = "flies", type = "choice", text = "?", options = ["Yes", "No"] },
    { id = "hours", type = "number", text = "?", show_if = { flies = "yes" } },
    { id = "mood", type = "likert", text = "?", points = 5 },
]""",
    "quiz.toml": """
[[items]]
id = "key"
type = "choice"
text = "Which *key*?"
options = ["X", "Tab"]
right = "tab"
why = "Tab it is."
[[items]]
id = "both"
type = "multiple"
text = "Which?"
options = ["a", "b", "c"]
right = ["c", "a"]""",
    "on.md": "**On**",
}
STUDY = """
name = "flow"
[[factors]]
name = "skill"
varies = "between"
levels = [{ name = "novice" }, { name = "expert" }]
[[factors]]
name = "help"
varies = "within"
levels = [{ name = "off" }, { name = "on", assistant = "expert", briefing = "on.md" }]
[[steps]]
type = "questionnaire"
questionnaire = "screen.toml"
[[steps]]
type = "instructions"
name = "rules"
text = "Rules"
[[steps]]
type = "rest"
duration_s = 5
only = { skill = "novice" }
[[steps]]
type = "questionnaire"
questionnaire = "quiz.toml"
back_to = "Rules"
attempts = 2
ROUND
[[steps]]
type = "visit"
least_gap_h = 20
greatest_gap_h = 48
ROUND
""".replace(
    "ROUND",
    """[[steps]]
type = "briefing"
per_condition = true
[[steps]]
type = "trial"
per_condition = true
scenario = "pickett"
duration_s = 5
[[steps]]
type = "questionnaire"
per_condition = true
only = { help = ["ON"] }
questionnaire = "trust"
""",
)


@pytest.fixture
def study(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return write_study(tmp_path, STUDY)


class Person(Rehearsal):
    """Gives the listed answers in turn, and then passing ones. It stores one item to a page."""

    def __init__(self, database, choices=(), **answers):
        super().__init__(database, "someone")
        self.answers, self.choices, self.met, self.asked = answers, dict(choices), [], []

    def ask(self, query, details, options):
        self.asked.append((query, details))
        return self.choices.get(query, options[0])

    def page(self, step):
        self.met.append(step.text if step.type == "feedback" else step.type)
        return True

    def questionnaire(self, step, items, store):
        item = items[0]
        self.met.append(item.id)
        if own := self.answers.get(item.id):
            store({item.id: own.pop(0)}, 1)
        else:
            super().questionnaire(step, [item], store)

    def mission(self, step, config):
        self.met.append(step.conditions["help"])
        super().mission(step, config)


def sit(study, database, who, person=None, **request):
    person = person or Person(database)
    return rehearse(study, database, who, person, kind="real", **request)[0].status, person


def move_back(database, hours):
    with closing(sqlite3.connect(database.path)) as raw, raw:
        earlier = f"strftime('%Y-%m-%dT%H:%M:%f+00:00', ended_utc, '-{hours} hours')"
        raw.execute(f"UPDATE steps SET ended_utc = {earlier}")


YES, NO, WRONG = Response(1, "Yes"), Response(2, "No"), Response(1, "X")
TRUST = {"rely", "sound", "checked", "again", "worse"}


def test_each_person_meets_only_their_own_steps_and_items(study, database):
    _, novice = sit(study, database, "a", Person(database, flies=[YES]))
    _, expert = sit(study, database, "b", Person(database, flies=[NO]))
    assert novice.met[:5] == ["age", "flies", "hours", "mood", "instructions"]
    assert novice.met[5:11] == ["rest", "key", "both", "off", "briefing", "on"]
    assert expert.met[:5] == ["age", "flies", "mood", "instructions", "key"]
    assert set(novice.met[11:-1]) == set(expert.met[9:-1]) == TRUST
    assert novice.met[11:-1] != expert.met[9:-1]  # each has a shuffle of their own
    rated = api.read_table(database.path, "scores")
    assert rated.select("factor_help", "visit").rows() == [("on", 1)] * 2


def test_a_wrong_answer_is_explained_goes_back_and_at_last_calls_the_experimenter(study, database):
    _, once = sit(study, database, "a", Person(database, key=[WRONG]))
    start = once.met.index("both") + 1
    assert "Tab it is" in once.met[start] and "Which?" not in once.met[start]
    assert once.met[start + 1 : start + 6] == ["instructions", "rest", "key", "both", "off"]
    tries = api.read_table(database.path, "answers").filter(item="key")
    assert tries.select("attempt", "text", "correct").rows() == [(1, "X", 0), (2, "Tab", 1)]

    for who, choice, status in (("b", "go_on", "waiting"), ("c", "end_session", "screened_out")):
        stubborn = Person(database, {"failed_check": choice}, both=[Response(text="a")] * 2)
        assert sit(study, database, who, stubborn)[0] == status
        assert stubborn.met.count("both") == 2 and "call" in stubborn.met


def test_a_screening_answer_ends_the_session_and_gives_its_order_back(study, database):
    status, young = sit(study, database, "a", Person(database, age=[Response(17)]))
    assert (status, young.met) == ("screened_out", ["age", "screened_out"])
    assert sit(study, database, "b")[1].asked == []
    sessions = api.read_table(database.path, "sessions")
    assert sessions.select("status", "order", "dropped_out").rows() == [
        ("screened_out", 1, 0),
        ("waiting", 1, 0),
    ]
    with pytest.raises(Refusal, match="was screened out of"):
        sit(study, database, "a")


@pytest.mark.slow
@pytest.mark.parametrize(
    "answers", [{"key": [WRONG] * 2}, {"age": [Response(3)]}], ids=["fails", "young"]
)
def test_a_kill_at_any_write_loses_and_repeats_nothing(study, tmp_path, monkeypatch, answers):
    def stored(kill_at):
        writes = iter(range(10**6))

        def killing(write):
            def at_its_turn(*arguments):
                if next(writes) == kill_at:
                    raise KeyboardInterrupt
                write(*arguments)

            return at_its_turn

        with (
            monkeypatch.context() as patch,
            Database(tmp_path / f"{kill_at}.db", create=True) as database,
        ):
            for name in ("mark", "store_page", "screen_out"):
                patch.setattr(SessionWriter, name, killing(getattr(SessionWriter, name)))
            person, status = Person(database, flies=[YES] * 2), None
            person.questionnaire = lambda step, items, store: store(
                {i.id: (answers.get(i.id) or [i.passing(Random(1))])[0] for i in items[:1]}, 1
            )
            while status not in ("finished", "screened_out"):
                with suppress(KeyboardInterrupt):
                    status, _ = sit(study, database, "a", person)
        tables = api.read_tables(database.path, "steps", "answers", "trials", "sessions")
        kept = {"steps": ("step", "status"), "answers": ("step", "item", "number", "text")}
        kept |= {"trials": ("step", "seed", "status", "visit"), "sessions": ("status",)}
        return {name: tables[name].select(columns).rows() for name, columns in kept.items()}, next(
            writes
        )

    whole, writes = stored(None)
    assert all(stored(kill_at)[0] == whole for kill_at in range(min(writes, 48)))


def test_a_visit_keeps_group_and_order_at_another_station_and_minds_the_gap(
    study, database, tmp_path
):
    assert sit(study, database, "x")[0] == "waiting"
    _, first = sit(study, database, "a")
    assert first.asked == []  # someone who waits for a visit is no dropout
    status, early = sit(study, database, "a", Person(database, {"gap": "stop"}))
    assert status == "stopped" and "the least gap is 20" in early.asked[0][1] and not early.met
    move_back(database, 24)
    with Database(tmp_path / "b.db", create=True) as other:
        merge(other, [database])
        status, second = sit(study, other, "a")
        assert status == "finished" and [query for query, _ in second.asked] == ["next_visit"]
        merge(database, [other])
    tables = api.read_tables(database.path, "trials", "steps")
    theirs = tables["trials"].filter(participant="a").select("visit", "factor_skill", "factor_help")
    assert theirs.rows() == [(v, "expert", level) for v in (1, 2) for level in ("off", "on")]
    assert tables["steps"].drop_nulls("gap_h")["gap_h"].to_list() == pytest.approx([24], abs=0.1)
    move_back(database, 30)
    assert [query for query, _ in sit(study, database, "c")[1].asked] == ["dropout"]  # x is overdue


def test_an_id_that_two_stations_gave_out_is_queried_after_the_merge(study, database, tmp_path):
    sit(study, database, "007")
    with Database(tmp_path / "b.db", create=True) as other:
        sit(study, other, "007", groups=("expert",))
        merge(database, [other], suffix="b")
    _, person = sit(study, database, "007", Person(database, {"which_person": '"007b"'}))
    assert '"007", who' in person.asked[0][1] and '"007b", who' in person.asked[0][1]
    tables = api.read_tables(database.path, "trials")
    assert set(tables["trials"].filter(visit=2).select("participant", "factor_skill").rows()) == {
        ("007b", "expert")
    }


def test_named_groups_are_each_balanced_and_cannot_be_changed(study, database, tmp_path):
    for who, group in zip("abcd", ("expert", "Expert", "skill=novice", "expert"), strict=True):
        sit(study, database, who, groups=(group,))
    assert api.read_table(database.path, "sessions")["order"].to_list() == [2, 4, 1, 2]
    with pytest.raises(Refusal, match="began in another group"):
        sit(study, database, "a", groups=("novice",))
    with pytest.raises(Refusal, match="one of: skill=novice, skill=expert"):
        sit(study, database, "e", groups=("expret",))
    asking = write_study(tmp_path, STUDY.replace('"between"', '"between"\ngiven = true'))
    _, person = sit(asking, database, "f", Person(database, {"group": '"expert"'}))
    assert "rest" not in person.met


@pytest.mark.slow
def test_a_rehearsal_does_one_visit_and_the_report_takes_visit_as_a_factor(study, tmp_path):
    db = "--db", tmp_path / "a.db"
    said = [reschu("run", study.path, "--participant", "a", "--simulate", *db).stdout for _ in "12"]
    assert "the same ID begins the next" in said[0] and "is finished" in said[1]
    reschu(
        "report",
        *db,
        "--include",
        "simulated",
        "--out",
        tmp_path / "r.html",
        "--figures",
        tmp_path / "f",
    )
    trust = [row for row in read_csv(tmp_path / "f" / "summary.csv") if row["measure"] == "Trust"]
    assert [(row["factor_help"], row["factor_visit"]) for row in trust] == [
        ("on", "visit 1"),
        ("on", "visit 2"),
    ]


def test_a_step_for_one_group_changes_no_world(study, tmp_path):
    def seeds(own):
        return [
            s.seed for s in own.plan(order_for(own.protocol, 1), "a").steps if s.type == "trial"
        ]

    assert seeds(study) == seeds(
        write_study(tmp_path, STUDY.replace('only = { skill = "novice" }', ""))
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('skill = "novice"', 'skill = "novis"', 'did you mean "novice"'),
        ('skill = "novice"', 'help = "on"', "needs per_condition = true"),
        ('back_to = "Rules"', 'back_to = "rule"', 'did you mean "rules"'),
        (
            'name = "rules"',
            'name = "rules"\nonly = { skill = "expert" }',
            "no earlier step in every",
        ),
        (
            'type = "rest"\nduration_s = 5',
            'type = "trial"\nscenario = "pickett"',
            "would repeat item 3",
        ),
        ('"quiz.toml"', '"workload"', "has no effect, since no item"),
        (', briefing = "on.md"', "", "no level has a briefing"),
        (
            "greatest_gap_h = 48",
            'greatest_gap_h = 48\n[[steps]]\ntype = "visit"',
            "between two visits",
        ),
    ],
)
def test_a_flow_that_could_not_work_is_refused(study, tmp_path, old, new, message):
    with pytest.raises(Refusal, match=message):
        write_study(tmp_path, STUDY.replace(old, new))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"right": "maybe"}, "is no answer to it"),
        ({"right": "a", "screens_out": "a"}, "no answer could pass it"),
        ({"why": "Because."}, "needs right"),
    ],
)
def test_an_item_that_could_not_be_judged_is_refused(keys, message):
    with pytest.raises(ValueError, match=message):
        Item(id="a", type="choice", text="?", options=["a", "b"], **keys)
