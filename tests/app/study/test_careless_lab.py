"""Slips that a lab makes in mid-study, none of which may put a wrong number in a paper."""

import pytest

from app import api
from app.common.errors import Refusal
from app.store.database import Database
from app.store.merge import merge
from app.store.withdrawal import candidates
from app.study.admission import SessionRequest
from app.study.dropouts import mark_dropout
from app.study.items import Response
from app.study.presenter import Rehearsal, Stopped
from app.study.session import study_for
from app.trial.records import StepRecord
from tests.app.study.studies import LeavesAtOnce, rehearse, write_study
from tests.helpers import read_csv, reschu, reschu_json

STUDY = """
name = "storm"
bonus = { per_point = 0.15, cap = 5 }
[[factors]]
name = "hazards"
varies = "within"
levels = [{ name = "few", settings.hazards.count = 0 }, { name = "many" }]
[[steps]]
type = "consent"
text = "Will you?"
[[steps]]
type = "trial"
per_condition = true
scenario = "pickett"
duration_s = 2
[[steps]]
type = "questionnaire"
questionnaire = "q.toml"
"""
FORM = """
[[items]]
id = "tense"
type = "likert"
points = 7
text = "I was tense."
[[items]]
id = "calm"
type = "likert"
points = 7
text = "I was calm."
[[scales]]
name = "strain"
items = ["tense", "calm"]
"""
REVERSED = FORM.replace('"I was calm."', '"I was calm."\nreverse = true')


class Person(Rehearsal):
    """Answers 6 and then `calm`, and keeps what the experimenter was asked."""

    def __init__(self, database, calm=1, stops=False, says=None):
        super().__init__(database, "x")
        self.calm, self.stops, self.says, self.asked = calm, stops, says, []

    def ask(self, query, details, options):
        self.asked.append(query)
        return self.says or options[0]

    def questionnaire(self, step, items, store):
        if self.stops:
            raise Stopped
        store({"tense": Response(6), "calm": Response(self.calm)}, 0)


def study_in(folder, text=STUDY, form=FORM, form_name="q.toml"):
    (folder / form_name).write_text(form)
    return write_study(folder, text.replace("q.toml", form_name))


def strain(database, **how):
    return api.read_table(database.path, "scores", **how).select("questionnaire", "score").rows()


def methods_of(database, folder):
    files = "--out", folder / "r.html", "--figures", folder / "f", "--force"
    reschu("report", "--db", database.path, "--include", "simulated", *files)
    return (folder / "f" / "methods.md").read_text("utf-8")


def test_scores_by_two_keys_are_kept_apart_until_one_is_chosen(tmp_path, database):
    rehearse(study_in(tmp_path), database, "a", Person(database))
    told = rehearse(study_in(tmp_path, form=REVERSED), database, "b", Person(database))[1]
    assert ' id = "calm"\n+reverse = true' in told[0] and "another version" in told[0]
    with pytest.warns(UserWarning, match="was scored in 2 ways"):
        assert strain(database) == [("q", (6 + 1) / 2), ("q, version 2", (6 + 7) / 2)]
        assert api.read_table(database.path, "sessions")["study_version"].to_list() == [1, 2]
    assert strain(database, scoring=tmp_path / "q.toml") == [("q", 6.5)] * 2
    reschu("withdraw", "b", "--yes", "--db", database.path)
    reschu(
        "export", "--scoring", tmp_path / "q.toml", "--out", tmp_path / "t", "--db", database.path
    )
    assert [row["score"] for row in read_csv(tmp_path / "t" / "scores.csv")] == ["6.5"]
    with pytest.raises(Refusal, match='no questionnaire "trust"'):
        strain(database, scoring="trust")


def test_scales_of_other_lengths_are_never_pooled_and_new_words_are(tmp_path, database):
    reworded = FORM.replace("I was tense.", "I felt tense.")
    for who, form in (("a", FORM), ("b", FORM.replace("7", "9")), ("c", reworded)):
        rehearse(study_in(tmp_path, form=form), database, who, Person(database))
    (tmp_path / "q.toml").write_text(REVERSED)
    with pytest.warns(UserWarning):
        rescored = strain(database, scoring=tmp_path / "q.toml")
    assert rescored == [("q", 6.5), ("q, version 2", 3.5), ("q", 6.5)]


def test_a_deposit_says_who_had_which_version_and_names_no_stream(tmp_path, database):
    tracked = f'gaze = "Booth 12"\nscreen_cm = [53, 30]\ndistance_cm = 60{STUDY}'
    for who, text in (("a", tracked), ("b", tracked.replace("Will you?", "Do you?"))):
        rehearse(study_in(tmp_path, text), database, who)
    api.deposit(database.path, tmp_path / "d", key=tmp_path / "key.csv", include="simulated")
    subjects = {row["participant"]: row["participant_id"] for row in read_csv(tmp_path / "key.csv")}
    assert f"{subjects['b']}\tsimulated\t2" in (tmp_path / "d" / "participants.tsv").read_text()
    second = (tmp_path / "d" / "code" / "version-2" / "study.toml").read_text()
    assert "Do you?" in second and "Booth" not in second


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        ({"text": STUDY.replace('"many"', '"lots"')}, 'level "many" is now "lots"'),
        ({"text": STUDY.replace('"hazards"', '"danger"')}, 'factor "hazards" is now "danger"'),
        ({"form_name": "q_v2.toml"}, 'put name = "q" at the top'),
    ],
)
def test_a_new_name_for_the_same_thing_is_refused(tmp_path, database, edit, problem):
    rehearse(study_in(tmp_path), database, "a", Person(database), "real")
    with pytest.raises(Refusal, match=problem):
        rehearse(study_in(tmp_path, **edit), database, "b", Person(database), "real")
    kept = study_in(tmp_path, form=f'name = "q"{FORM}', form_name="q_v2.toml")
    assert rehearse(kept, database, "b", Person(database), "real")[0].status == "finished"


@pytest.mark.slow
def test_the_methods_say_what_each_version_had(tmp_path, database):
    longer = STUDY.replace("duration_s = 2", "duration_s = 3").replace("0.15", "0.2")
    rehearse(study_in(tmp_path), database, "a")
    assert "Everyone met the same worlds" in methods_of(database, tmp_path)
    for who in "bc":
        rehearse(study_in(tmp_path, longer), database, who)
    methods = methods_of(database, tmp_path)
    for expected in (
        "With hazards = few, in 1 of 3 trials: A mission of 2 s",
        "With hazards = few, in 2 of 3 trials: A mission of 3 s",
        "1 participant had version 1, 2 participants had version 2.",
        "0.15 **[currency]** was paid for each point, up to 5, to 1 participant",
        "Not everyone met the same worlds",
        "and no hazards.",
    ):
        assert expected in methods
    assert "had 2 different settings, which are pooled" in (tmp_path / "r.html").read_text("utf-8")
    assert "underwater" not in methods and "camera" not in methods.partition("## Measures")[0]


def test_a_session_that_went_on_at_two_stations_is_not_mixed(tmp_path, database):
    study = study_in(tmp_path)
    rehearse(study, database, "a", Person(database, stops=True))
    with Database(tmp_path / "b.db", create=True) as other:
        merge(other, [database])
        rehearse(study, database, "a", Person(database, calm=2))
        rehearse(study, other, "a", Person(other, calm=4))
        assert '"a" did step 4 at both stations' in merge(database, [other]).notes[0]
    assert strain(database) == [("q", 4)]


def test_trials_played_at_two_stations_count_once(tmp_path, database):
    study = study_in(tmp_path)
    rehearse(study, database, "a", LeavesAtOnce(database, "a"))
    with Database(tmp_path / "b.db", create=True) as other:
        merge(other, [database])
        for where in (database, other):
            rehearse(study, where, "a", Person(where))
        before = api.read_table(database.path, "trials")
        assert merge(database, [other]).counts == {"trials_left_out": 2}
    assert api.read_table(database.path, "trials").equals(before)


def test_withdrawing_an_id_that_two_stations_gave_out_asks_which(tmp_path, database):
    study = study_in(tmp_path, f"stations = 2{STUDY}")
    rehearse(study, database, "001", station=1)
    with Database(tmp_path / "b.db", create=True) as other:
        rehearse(study, other, "001", station=2)
        merge(database, [other], suffix="-B")
    said = reschu("withdraw", "001", "--yes", "--db", database.path, fails=True).stderr
    assert '"001-B" of "storm" (begun at station 2 on' in said and "Nothing was erased" in said
    assert [p.participant for p in candidates(database, "001", "storm", "simulated")] == ["001"]


def test_a_dropouts_id_is_not_resumed_without_asking(tmp_path, database):
    rehearse(study := study_in(tmp_path), database, "a", Person(database, stops=True))
    mark_dropout(database, "a", None, None)
    result, _ = rehearse(study, database, "a", person := Person(database, says="stop"))
    assert (result.status, person.asked) == ("stopped", ["dropped_out"])
    assert api.read_table(database.path, "sessions")["dropped_out"].to_list() == [1]


def test_a_session_does_not_go_on_without_its_triggers_unasked(tmp_path, database):
    class WithTriggers(Person):
        sent = 0

        def take_records(self):
            self.sent += 1
            data = {"code": 1, "event": "step_started", "delay_ms": 0}
            return [StepRecord(2, self.sent, "trigger", data, None)]

    rehearse(study := study_in(tmp_path), database, "a", WithTriggers(database, stops=True))
    rehearse(study, database, "a", person := Person(database, says="stop"))
    assert person.asked == ["lacks_device"]


def test_a_typing_slip_in_the_study_does_not_stop_a_session_from_resuming(tmp_path, database):
    rehearse(study := study_in(tmp_path), database, "a", Person(database, stops=True))
    study.path.write_text(STUDY.replace("duration_s = 2", "duration_s = 2,5"))
    broken = study_for(study.path, SessionRequest("a", "simulated"), database.path)
    assert "decimal comma" in str(broken.refusal)
    assert rehearse(broken, database, "a", Person(database))[0].status == "finished"


def test_a_name_in_other_letter_case_is_asked_about(tmp_path, database):
    rehearse(study_in(tmp_path), database, "a")
    study = study_in(tmp_path, STUDY.replace("storm", "Storm"))
    rehearse(study, database, "b", person := Person(database, says="stop"))
    assert person.asked == ["renamed"]


def test_consent_has_its_own_times(tmp_path, database, monkeypatch):
    times = (f"2020-01-01T10:0{minute}:00.000+00:00" for minute in (0, 3))
    monkeypatch.setattr("app.study.session.now_utc", times.__next__)
    rehearse(study_in(tmp_path), database, "a")
    consent = api.read_table(database.path, "steps").row(0, named=True)
    assert (consent["begun_utc"][11:16], consent["ended_utc"][11:16]) == ("10:00", "10:03")


def test_several_people_are_rehearsed_by_one_command(tmp_path, database):
    command = "run", study_in(tmp_path).path, "--simulate", "--db", database.path, "--people"
    assert reschu_json(*command, 2)["participants"] == ["rehearsal-1", "rehearsal-2"]
    assert reschu_json(*command, 1)["participants"] == ["rehearsal-3"]
    assert api.read_table(database.path, "sessions")["order"].to_list() == [1, 2, 1]


def test_notepads_extra_ending_is_named(tmp_path):
    with pytest.raises(Refusal, match=r"there is only q\.toml\.txt"):
        (tmp_path / "q.toml.txt").write_text(FORM)
        write_study(tmp_path, STUDY)
