import pytest

from tests.app.ui.driver import Mission
from tests.helpers import config_of, small


@pytest.fixture
def mission(blank_scenes):
    with Mission(config_of(small())) as opened:
        yield opened
