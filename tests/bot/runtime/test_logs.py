import logging
import sys
from contextlib import closing
from functools import partial

from sqlalchemy.exc import OperationalError

from bot.channels.registry import read_config
from bot.runtime.logs import Discreet, DiscreetWorker


def test_a_log_line_holds_no_secret_and_no_exception_text(monkeypatch):
    monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", "1:hush-one")
    monkeypatch.setenv("HEADWAY_DATABASE_URL", "postgresql://headway:hush%20two@127.0.0.1/headway")
    words = "Ada is failing"
    try:
        raise ValueError(words)
    except ValueError:
        said = "/bot1:hush-one/getMe, hush two, ?access_token=hush-three&x=1"
        record = logging.LogRecord("httpx", logging.ERROR, "", 0, "Tried %s", (said,), sys.exc_info())
    logging.Formatter().format(record)
    line = Discreet(read_config()).format(record)
    assert "hush" not in line
    assert words not in line
    assert "ValueError" in line
    assert "test_logs.py" in line


def test_a_database_that_is_away_is_logged_without_a_traceback():
    try:
        raise OperationalError("SELECT", {}, OSError())
    except OperationalError:
        assert Discreet(read_config()).formatException(sys.exc_info()) == "OperationalError"


async def test_a_worker_process_logs_by_the_same_rules(monkeypatch, capfd):
    monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", "1:hush-one")
    with closing(DiscreetWorker(read_config())) as worker:
        await worker.run(partial(logging.getLogger("bot").warning, "Tried 1:hush-one"))
    assert capfd.readouterr().err.endswith(" WARNING Tried [secret]\n")
