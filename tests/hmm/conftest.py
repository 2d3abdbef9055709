import pytest

from app.training.corpus import read_corpus


@pytest.fixture(scope="session")
def duke(duke_db):
    return read_corpus(duke_db)
