"""Merging and withdrawal follow people, not their IDs."""

import sqlite3
import subprocess
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count
from random import Random

import pytest

from app.api import read_table, read_tables
from app.common.errors import Refusal
from app.store import withdrawal
from app.store.database import Database
from app.store.merge import merge
from app.study.items import Response
from app.study.presenter import Rehearsal, Stopped
from tests.app.study.studies import rehearse, write_study
from tests.helpers import command_line, reschu, reschu_json, seeds

STUDY = """
name = "s"
stations = 2
steps = [
    { type = "questionnaire", questionnaire = "q.toml" },
    { type = "trial", scenario = "pickett", duration_s = 1 },
    { type = "information", text = "Halfway." },
    { type = "trial", scenario = "pickett", duration_s = 1 },
]
"""


class Someone(Rehearsal):
    """Their secret is both their answer and their operator's name. It says whose a row is."""

    def __init__(self, database, secret, stops=False):
        super().__init__(database, secret)
        self.operator, self._stops = secret, stops

    def ask(self, query, details, options):
        return options[0]

    def page(self, step):
        if self._stops:
            raise Stopped
        return True

    def questionnaire(self, step, items, store):
        store({"secret": Response(text=self.operator)}, 1)


@pytest.fixture
def lab(tmp_path):
    (tmp_path / "q.toml").write_text('items = [{ id = "secret", type = "text", text = "?" }]')
    study = write_study(tmp_path, STUDY)
    with ExitStack() as stack:
        paths = (tmp_path / name / "data.db" for name in "ab")
        stations = [stack.enter_context(Database(path, create=True)) for path in paths]

        def run(at, label, secret, kind="real", stops=False):
            presenter = Someone(at, secret, stops)
            rehearse(study, at, label, presenter, kind, station=stations.index(at) + 1)

        yield *stations, run


def owners(database):
    return read_table(database.path, "trials").select("participant", "operator").rows()


def withdraw(database, label, *options):
    return reschu_json("withdraw", label, "--yes", "--db", database.path, *options)


def test_a_namesake_of_someone_who_withdrew_is_merged(lab):
    a, b, run = lab
    run(a, "001", "ann")
    run(b, "001", "bob")
    withdraw(a, "001")
    merge(a, [b], "-B")
    assert [secret for _, secret in owners(a)] == ["bob", "bob"]


@pytest.mark.windows
def test_a_withdrawal_at_the_other_station_points_at_that_person_alone(lab):
    a, b, run = lab
    run(a, "001", "ann")
    run(b, "001", "bob")
    merge(a, [b], "-B")
    withdraw(b, "001")
    (note,) = merge(a, [b]).notes
    assert '"001-B"' in note and '"001"' not in note
    reschu("import", b.path, "--db", a.path, "--yes")
    assert owners(a) == [("001", "ann")] * 2 and b"bob" not in a.path.read_bytes()


def test_what_someone_did_later_at_their_own_station_stays_out_too(lab):
    a, b, run = lab
    run(a, "001", "ann")
    run(b, "001", "bob", stops=True)
    merge(a, [b], "-B")
    run(b, "001", "bob")
    withdraw(a, "001-B")
    merge(a, [b])
    assert owners(a) == [("001", "ann")] * 2


def test_a_pilot_and_a_participant_with_one_id_are_listed_and_asked_about(lab):
    a, _, run = lab
    run(a, "001", "ann")
    run(a, "001", "pat", "pilot")
    said = reschu("withdraw", "001", "--yes", "--db", a.path, fails=True).stderr
    assert '1. "001" of "s"' in said and '2. pilot "001" of "s"' in said and len(owners(a)) == 4
    command = command_line("withdraw", "001", "--db", a.path)
    subprocess.run(command, input=b"2\ny\n", check=True, capture_output=True)
    assert owners(a) == [("001", "ann")] * 2


def test_a_withdrawal_keeps_nothing_made_from_the_id_which_is_free_again(lab):
    a, b, run = lab
    marks = []
    for station in (a, b):
        run(station, "0042", "ann")
        withdraw(station, "0042")
        with closing(sqlite3.connect(station.path)) as connection:
            marks.append({mark for (mark,) in connection.execute("SELECT digest FROM withdrawn")})
    assert marks[0] and not marks[0] & marks[1]
    assert sha256(b"s\x000042").hexdigest() not in marks[0]
    run(a, "0042", "bob")
    assert owners(a) == [("0042", "bob")] * 2


def test_a_session_that_came_in_by_a_merge_is_not_resumed_by_a_namesake_unasked(lab, tmp_path):
    a, b, run = lab
    run(b, "001", "bob", stops=True)
    merge(a, [b])
    with pytest.raises(Refusal, match="began on another PC"):
        rehearse(write_study(tmp_path, STUDY), a, "001", kind="real")


@dataclass
class Model:
    """What one station holds: by secret, how many trials; and whose withdrawal it knows of."""

    trials: dict = field(default_factory=dict)
    withdrawn: set = field(default_factory=set)
    left: set = field(default_factory=set)

    @property
    def in_use(self):
        return {secret: n for secret, n in self.trials.items() if secret not in self.withdrawn}


def labels_in(database):
    """By secret, each one's kind and ID. It includes those who are yet to be erased."""
    query = "SELECT text, kind, participant FROM sessions JOIN answers ON session_id = id"
    with database.reading() as connection:
        return {secret: tuple(label) for secret, *label in connection.exec_driver_sql(query)}


@pytest.mark.filterwarnings("ignore:.* has withdrawn at another station")
@pytest.mark.parametrize("seed", seeds(20, quick=4))
def test_random_histories_lose_nobody_join_nobody_and_bring_nobody_back(lab, seed):
    from app.study.dropouts import mark_dropout

    *stations, run = lab
    random, models, homes, numbers = Random(seed), {s: Model() for s in stations}, {}, count()
    for _ in range(24):
        here, there = random.sample(stations, 2)
        model, labels = models[here], labels_in(here)
        unfinished = [s for s, n in model.in_use.items() if n == 1 and homes[s] is here]
        move = random.choice(["new"] * 3 + ["merge"] * 3 + ["resume", "drop out", "withdraw"])
        if move == "new":
            kind, label = random.choice(["real", "real", "pilot"]), random.choice("123")
            if (kind, label) not in labels.values():
                secret, stops = f"secret-{next(numbers)}-", random.random() < 0.5
                run(here, label, secret, kind, stops)
                model.trials[secret], homes[secret] = 2 - stops, here
        elif move == "resume" and unfinished:
            kind, label = labels[secret := random.choice(unfinished)]
            run(here, label, secret, kind)
            model.trials[secret] = 2
        elif move == "drop out" and unfinished:
            kind, label = labels[secret := random.choice(unfinished)]
            mark_dropout(here, label, None, kind)
            model.left.add(secret)
        elif move == "withdraw" and labels:
            kind, label = labels[secret := random.choice(sorted(labels))]
            withdrawal.erase(here, withdrawal.candidates(here, label, None, kind)[0])
            del model.trials[secret]
            model.withdrawn.add(secret)
            assert secret.encode() not in here.path.read_bytes()
        elif move == "merge":
            merge(here, [there], f"-{next(numbers)}")
            model.withdrawn |= models[there].withdrawn
            model.left |= models[there].left
            for secret, trials in models[there].trials.items():
                if secret not in model.withdrawn:
                    model.trials[secret] = max(trials, model.trials.get(secret, 0))
        assert labels.items() - labels_in(here).items() == set() or move == "withdraw"
        assert labels_in(here).keys() == model.trials.keys()
        check_tables(here, model)


def check_tables(database, model):
    trials, answers, sessions = read_tables(database.path, "trials", "answers", "sessions").values()
    secret_of = dict(answers.select("session_id", "text").rows())
    assert sorted(secret_of.values()) == sorted(model.in_use)
    label_of = dict(sessions.select("session_id", "participant").rows())
    for session_id, label, secret in trials.select("session_id", "participant", "operator").rows():
        assert (label_of[session_id], secret_of[session_id]) == (label, secret)
    assert dict(trials["operator"].value_counts().rows()) == model.in_use
    left = {secret_of[session_id] for session_id in sessions.filter(dropped_out=1)["session_id"]}
    assert left == {secret for secret in model.left if model.in_use.get(secret) == 1}
