import os

import pytest

from tests.end_to_end.kills import kill_once
from tests.end_to_end.namespaces import run_isolated


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="it clicks through Xlib")
def test_a_kill_leaves_a_sound_database_with_the_clicks_in_order(screen, tmp_path, seed):
    """How recent the lost ones are depends on the machine's load, so the benchmark judges that."""
    aftermath = kill_once(screen, tmp_path, seed)
    assert (aftermath.status, aftermath.problems) == ("interrupted", [])
    assert aftermath.oldest_lost_ms < 1000


@pytest.mark.slow
def test_full_and_read_only_disks(tmp_path):
    assert run_isolated("tests.end_to_end.bad_disks", tmp_path).split() == [
        "resumed",
        "rescued",
        "refused",
    ]
