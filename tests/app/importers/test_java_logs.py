from statistics import mean, pstdev

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app import api
from app.common.errors import Refusal
from app.importers.java_events import read_log
from app.importers.java_logs import import_logs
from app.store.database import Database
from app.store.reader import snapshot
from app.users.traces import own_features, read_traces
from hmm.grammar.actions import actions
from sim.core import events as ev
from tests.app.importers.java_logs import END, HEADER, PLAY, log_text, write_log
from tests.helpers import of_type


def stored(path):
    with Database(path) as database, snapshot(database) as reader:
        return [(trial, reader.events(trial.trial_id)) for trial in reader.trials()]


def test_a_log_becomes_the_expected_actions(tmp_path):
    log = read_log(write_log(tmp_path / "007.2.txt"))
    assert (log.participant, log.scenario) == ("007", "duke-4")
    assert [action[:2] for action in actions(log.events)] == [
        (10_000, "uuv.select_map"),
        (11_925, "uuv.goal"),
        (21_924, "hale.engage"),
        (24_920, "male.select_sidebar"),
        (25_920, "male.engage"),
        (36_920, "all.select_sidebar"),
    ]
    assert log.events[-1] == (480_000, "system", ev.MissionEnded("complete", 1, 3), False)


def test_operations_come_before_their_consequences_as_they_do_live(tmp_path):
    events = read_log(write_log(tmp_path / "log.txt")).events
    told = [(t.event.NAME, t.actor) for t in events if 11_000 < t.time_ms < 22_000]
    assert told == [
        ("goal_set", "operator"),
        ("route_threatened", "system"),
        ("target_located", "system"),
        ("vehicle_arrived", "system"),
        ("target_designated", "operator"),
        ("target_turned_red", "operator"),
        ("goal_set", "system"),
        ("route_threatened", "system"),
    ]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\r\n", "\n\n").encode(),
        lambda text: text.replace(",     ", "\t").encode(),
        lambda text: text.replace(",", ";").upper().encode(),
        lambda text: f"Pilot run, José\r\n{text}".encode(),
    ],
)
def test_a_log_saved_another_way_is_the_same_log(tmp_path, save):
    (tmp_path / "1.2.txt").write_bytes(save(log_text()))
    assert read_log(tmp_path / "1.2.txt") == read_log(write_log(tmp_path / "1.1.txt"))


def test_a_log_cut_short_comes_in_as_interrupted_and_invents_nothing(tmp_path):
    write_log(tmp_path / "logs" / "1.1.txt", log_text(PLAY[:4]) + "00:00:01:0,     0,  ")
    write_log(tmp_path / "logs" / "1.2.txt", log_text(PLAY))
    write_log(tmp_path / "logs" / "1.3.txt", HEADER)
    report = import_logs([tmp_path / "logs"], tmp_path / "a.db")
    trials = stored(tmp_path / "a.db")
    assert [(t.status, t.scenario, t.score, t.damage, t.seed) for t, _ in trials] == [
        ("interrupted", None, 0, None, None),
        ("interrupted", None, 1, None, None),
        ("interrupted", None, None, None, None),
    ]
    # Only the second shows, by its designation, which fleet it had.
    assert [len(actions(events)) for _, events in trials] == [0, 6, 0]
    assert len(report.notes) == 1 and "1.1.txt" in report.notes[0]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("shopping list", "is not a RESCHU log"),
        (log_text(header=HEADER.replace("Mouse", "Coordinate")), "RESCHU-SA"),
        (log_text([PLAY[0], ("10:00:00:0", 1, 210, 1, "x", 1, 1), END]), "line 3: code 210"),
        (log_text([PLAY[0], ("10:00", 1, 103, 1, "x", 1, 1), END]), "line 3: should be time"),
        (log_text([("00:00:00:0", 1, 103, 7, "x", 1, 1), END]), "line 2: vehicle 7 does not fit"),
        (log_text() * 2, "line 19: a second log begins"),
    ],
)
def test_other_files_are_named_and_skipped_and_the_rest_go_in(tmp_path, text, reason):
    write_log(tmp_path / "logs" / "1.1.txt")
    odd = write_log(tmp_path / "logs" / "odd.txt", text)
    report = import_logs([tmp_path / "logs"], tmp_path / "a.db")
    assert report.added == {"complete": 1}
    assert [skip["file"] for skip in report.skipped] == [str(odd)]
    assert reason in report.skipped[0]["reason"]


def test_importing_twice_adds_nothing_and_like_named_folders_stay_apart(tmp_path):
    write_log(tmp_path / "a" / "logs" / "1.1.txt")
    write_log(tmp_path / "b" / "logs" / "1.1.txt", log_text([*PLAY[1:], END]))
    for _ in range(2):
        report = import_logs([tmp_path / "a", tmp_path / "b"], tmp_path / "a.db")
    assert (report.added, report.already_present) == ({}, 2)
    assert [trial.dataset for trial, _ in stored(tmp_path / "a.db")] == ["logs", "logs (2)"]


def test_with_nothing_to_import_no_database_is_made(tmp_path):
    with pytest.raises(Refusal, match=r"gone\.txt: cannot be read"):
        import_logs([tmp_path / "gone.txt"], tmp_path / "a.db")
    assert not (tmp_path / "a.db").exists()


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, 1100), st.integers(0, 9), st.binary(max_size=4)), max_size=4)
)
def test_a_mangled_log_is_read_in_order_or_refused(tmp_path_factory, edits):
    data, path = bytearray(log_text().encode()), tmp_path_factory.getbasetemp() / "mangled.txt"
    for at, length, patch in edits:
        data[at : at + length] = patch
    path.write_bytes(data)
    try:
        times = [timed.time_ms for timed in read_log(path).events]
    except Refusal as refusal:
        assert str(refusal).startswith(str(path))
    else:
        assert times == sorted(times) and min(times, default=0) >= 0


CODES = [11, 12, 13, 14, 15, 16, 17, 22, 23, 24, 25, 26, 27, 31, 32, 33, 41, 42, 43, 44, 53, 54, 55]


@pytest.mark.slow
@settings(max_examples=60)
@given(st.randoms(use_true_random=True), st.booleans())
def test_a_log_of_any_lines_in_any_order_goes_through_every_analysis(
    tmp_path_factory, random, ends
):
    lines, time_ms = [], 0
    for _ in range(random.randrange(80)):
        time_ms += random.choice([0, 0, 1, 40, 900, 30_000, -5]) * (time_ms > 5) + 6 * (
            time_ms <= 5
        )
        code = random.choice([*CODES, 101, 102, 103, 104])
        vehicle = 3 if code == 41 else random.choice([1, 2, 4, 5] + [3] * (code != 42))
        clock = f"00:{time_ms // 60_000:02}:{time_ms // 1000 % 60:02}:{time_ms % 1000}"
        lines.append((clock, 1, code, vehicle, "[A]", random.randrange(-1, 3), random.randrange(2)))
    folder = tmp_path_factory.mktemp("fuzz")
    import_logs([write_log(folder / "1.1.txt", log_text(lines + [END] * ends))], folder / "a.db")
    tables = api.read_tables(folder / "a.db")
    assert tables["trials"]["status"].to_list() == ["complete" if ends else "interrupted"]
    assert tables["state_shares"]["share"].sum() in (0, pytest.approx(1))
    (trace,), _ = read_traces(folder / "a.db", include=["unfinished"])
    assert len(trace.paper) == 36 and len(own_features(trace.habits)) == 32


def test_the_duke_logs_give_the_reference_figures(duke_db):
    trials = stored(duke_db)
    complete = [(trial, events) for trial, events in trials if trial.status == "complete"]
    assert (len(trials), len(complete)) == (115, 112)
    assert len({trial.participant for trial, _ in complete}) == 29
    assert sum(len(actions(events)) for _, events in complete) == 7656

    def spread(values):
        return round(mean(values), 1), round(pstdev(values), 1)

    for scenario, expected in {
        "duke-4": (54, (7.7, 3.0), (1.4, 1.1), (68.8, 26.6)),
        "duke-6": (57, (14.9, 5.0), (2.3, 1.6), (67.5, 27.0)),
    }.items():
        these = [(trial, events) for trial, events in complete if trial.scenario == scenario]
        wrong = [len(of_type(events, ev.SearchAnswered)) - trial.score for trial, events in these]
        scores, counts = [t.score for t, _ in these], [len(actions(e)) for _, e in these]
        assert (len(these), spread(scores), spread(wrong), spread(counts)) == expected
