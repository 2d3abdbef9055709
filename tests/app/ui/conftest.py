import pytest

from app.ui import run_trial
from app.ui.toolkit import loop
from app.ui.toolkit import window as window_module
from app.ui.toolkit.window import Window
from tests.app.ui.bench import Bench
from tests.app.ui.driver import Mission
from tests.helpers import config_of, small


@pytest.fixture
def mission(blank_scenes):
    with Mission(config_of(small())) as opened:
        yield opened


@pytest.fixture
def bench(monkeypatch, blank_scenes):
    with Window((1200, 780)) as window:
        bench = Bench(window)
        monkeypatch.setattr(loop, "sleep", bench.sleep)
        for module in (loop, window_module, run_trial):
            monkeypatch.setattr(module, "perf_counter_ns", bench.clock_ns)
        yield bench
