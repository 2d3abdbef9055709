import pytest

from app.analysis.corpus import load_corpus
from app.analysis.selection import choose
from app.store.database import Database
from app.store.reader import snapshot


@pytest.fixture(scope="session")
def duke(duke_db):
    with Database(duke_db) as database, snapshot(database) as reader:
        return load_corpus(reader, choose(reader))
