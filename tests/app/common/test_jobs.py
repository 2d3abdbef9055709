import time
from contextlib import closing

from app.common.jobs import Job
from tests.helpers import reschu_json


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_long_job_shows_progress_and_stops_with_its_data_sound(tmp_path):
    with closing(Job("simulate", "--trials", 5000, "--db", tmp_path / "a.db")) as job:
        wait_until(lambda: job.progress[1] or not job.is_running)
        assert 0 < job.progress[1] < 1
        job.stop()
        wait_until(lambda: not job.is_running)
        assert not job.succeeded and job.remarks.endswith("no file is half written.")
    assert 0 < len(reschu_json("trials", "--db", tmp_path / "a.db")["trials"]) < 5000


def test_a_refusal_is_passed_on(tmp_path):
    with closing(Job("export", "--db", tmp_path / "é.db", "--out", tmp_path)) as job:
        wait_until(lambda: not job.is_running)
        assert not job.succeeded and job.remarks.startswith(str(tmp_path / "é.db"))
