import pytest

from tests.helpers import setup_of, small
from tests.ui.driver import Mission


@pytest.fixture
def mission(blank_scenes):
    with Mission(setup_of(small())) as opened:
        yield opened
