import gc
import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path

import certifi
import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import Engine, event

from bot.cli.main import main
from tests.support.databases import database_url, migrated_postgres, postgres_url  # noqa: F401

settings.register_profile(
    "quick", max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

NOWHERE = "http://127.0.0.1:9"
PUBLIC_DATA = Path(os.environ.get("HEADWAY_SHARED", Path(__file__).parents[2] / "shared"))


def pytest_collection_finish():
    """Each full search for garbage would otherwise go through all of torch and pandas."""
    gc.freeze()


def pytest_sessionfinish():
    """Or, in pytest's ten last searches, through all that the tests have loaded."""
    gc.collect()
    gc.freeze()


class CompiledSql(dict):
    """SQLAlchemy's cache is for one engine, which leads each key. This one serves every test's."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


COMPILED_SQL = CompiledSql()


@event.listens_for(Engine, "engine_connect")
def _compile_each_statement_once(connection):
    connection.execution_options(compiled_cache=COMPILED_SQL)


@event.listens_for(Engine, "connect")
def _never_wait_for_the_disk(connection, _):
    """No test cuts the power."""
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous=OFF")


@pytest.fixture(scope="session", autouse=True)
def one_public_authority(tmp_path_factory):
    """No test meets a public server, and each client takes 50 ms to load all of their certificates."""
    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----")
    (file := tmp_path_factory.mktemp("trust") / "authority.pem").write_text(first + end)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(certifi, "where", lambda: str(file))
        patch.delenv("SSL_CERT_FILE", raising=False)
        yield


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's own settings, database or a real service."""
    for name in [name for name in os.environ if name.startswith("HEADWAY_")]:
        if not name.startswith("HEADWAY_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HEADWAY_DATABASE_URL", f"sqlite:///{tmp_path / 'headway.db'}")
    monkeypatch.setenv("HEADWAY_TELEGRAM_API_URL", NOWHERE)
    monkeypatch.setenv("HEADWAY_WECOM_API_URL", NOWHERE)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets, which are not part of the project."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public data sets are not here: set HEADWAY_SHARED to their folder")
    return PUBLIC_DATA


@dataclass
class Result:
    code: int
    out: str
    err: str


@pytest.fixture
def headway(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run
