"""What differs on Windows and on a Mac."""

import os
import shutil
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from app import api
from app.devices import pc_check
from app.store import disk_check
from app.store.database import Database
from tests.app.cli.test_command_line import record
from tests.helpers import reschu

SCIENTIFIC = """
import sys
import scipy.optimize
from sim.operators.expert import ExpertAssistant
class Mine(ExpertAssistant):
    def __init__(self):
        assert sys.stdin.read() == ""  # which would take the program's messages, or hang
"""


@pytest.mark.windows
def test_an_assistant_that_imports_scipy_and_reads_its_input_starts(tmp_path):
    (tmp_path / "mine.py").write_text(SCIENTIFIC)
    trials = api.simulate("pickett", assistant=f"{tmp_path / 'mine.py'}:Mine", acceptance=1)
    assert trials["followed"][0] > 0 and trials["fault"][0] is None


@pytest.mark.windows
def test_an_export_with_a_table_held_open_changes_no_file(tmp_path, monkeypatch):
    from app.analysis.export import export
    from app.store.reader import snapshot

    db, out = tmp_path / "a.db", tmp_path / "out"

    def export_another():
        api.simulate("pickett", db=db)
        with Database(db) as database, snapshot(database) as reader:
            export(reader, out, force=True)

    export_another()
    before, replace = {file.name: file.read_bytes() for file in out.iterdir()}, Path.replace

    def as_on_windows(source, target):
        if out / "events.csv" in (source, target):
            (error := PermissionError(13, "Access denied")).winerror = 5
            raise error
        return replace(source, target)

    if os.name != "nt":
        monkeypatch.setattr(Path, "replace", as_on_windows)
    message = r"events\.csv: .* open in another program, such as Excel"
    with (out / "events.csv").open(), pytest.raises(api.Refusal, match=message):
        export_another()
    assert {file.name: file.read_bytes() for file in out.iterdir()} == before


@pytest.mark.parametrize(
    ("path", "is_shared"),
    [
        (PurePosixPath("/Users/x/Library/Mobile Documents/com~apple~CloudDocs/a.db"), True),
        (PurePosixPath("/Volumes/lab/a.db"), True),
        (PurePosixPath("/Volumes/stick/a.db"), False),
        (PurePosixPath("/Users/x/sandbox/a.db"), False),
        (PureWindowsPath(r"\\server\lab\a.db"), True),
        (PureWindowsPath(r"h:\lab\a.db"), True),
        (PureWindowsPath(r"G:\My Drive\a.db"), True),
        (PureWindowsPath(r"C:\lab\a.db"), False),
    ],
    ids=str,
)
def test_doctor_knows_network_drives_and_synced_folders(monkeypatch, path, is_shared):
    drives = [
        ("/", "apfs", "rw,local"), ("/Volumes/lab", "smbfs", "rw"),
        ("/Volumes/stick", "exfat", "rw"),
        ("C:\\", "NTFS", "rw,fixed"), ("H:\\", "NTFS", "rw,remote"),
    ]  # fmt: skip
    listed = [SimpleNamespace(mountpoint=at, fstype=kind, opts=opts) for at, kind, opts in drives]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)
    assert pc_check.is_shared(path) == is_shared


def test_doctor_refuses_a_macs_synced_folder(tmp_path):
    assert disk_check.check_storage(tmp_path / "Mobile Documents" / "a.db")[0].verdict == "problem"


def test_doctor_times_commits_without_the_checkpoints_that_a_trial_seldom_makes(
    tmp_path, monkeypatch
):
    sizes, add = [], disk_check.dataset_id

    def watched(connection, name):
        sizes.append(next(tmp_path.glob("*/probe.db-wal")).stat().st_size)
        return add(connection, name)

    monkeypatch.setattr(disk_check, "dataset_id", watched)
    disk_check.commit_times_ms(tmp_path, 20)
    assert sizes == sorted(set(sizes))  # a checkpoint would let the side file begin again


@pytest.mark.windows
def test_withdraw_finds_a_backup_on_a_share(tmp_path):
    with Database(tmp_path / "a.db", create=True) as database:
        record(database, participant="7")
    shutil.copy(tmp_path / "a.db", tmp_path / "a.format-0002.backup.db")
    (tmp_path / "a.broken.db").write_bytes((tmp_path / "a.db").read_bytes()[:5000])
    done = reschu("withdraw", "7", "--yes", "--db", tmp_path / "a.db")
    assert (
        "a.format-0002.backup.db" in done.stdout and "a.broken.db could not be read" in done.stderr
    )


def test_sqlite_is_given_a_shares_path_in_the_form_that_it_takes():
    from app.store.wal_file import uri

    assert uri(PureWindowsPath(r"\\server\lab\a b.db"), "mode=ro") == (
        "file:////server/lab/a%20b.db?mode=ro"
    )


def test_two_stations_with_one_database_path_stream_under_different_ids(tmp_path, monkeypatch):
    from app.devices import rig
    from app.study.plan import Plan
    from app.ui.study_presenter import WindowPresenter

    sources = []
    monkeypatch.setattr(rig, "Streams", lambda source, sensed: sources.append(source))
    monkeypatch.setattr(WindowPresenter, "ask", lambda *question: "go_on")
    for is_another_station in (True, False, True):
        if is_another_station:
            (tmp_path / "a.db").unlink(missing_ok=True)
        with Database(tmp_path / "a.db", create=True) as database:
            WindowPresenter(None, database).prepare(
                Plan.model_construct(own_words={}, lsl=True, steps=()), {}
            )
    assert sources[0] == sources[1] != sources[2]
