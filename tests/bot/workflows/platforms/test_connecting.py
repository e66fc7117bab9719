import pickle
import shutil
import stat
import zipfile
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from pydantic import SecretStr
from sqlmodel import select

from bot.phrases import say
from bot.platforms.connections import Connections
from bot.platforms.errors import Trouble
from bot.store.people import RESEARCHER, STAFF, STUDENT, Enrolment
from bot.workflows.backup.create import back_up
from bot.workflows.platforms.connecting import (
    CanvasCode,
    Token,
    begin_connect,
    canvas_authorisation,
    disconnect,
)
from bot.workflows.platforms.pulling import begin_pull
from bot.workflows.platforms.status import platform_status
from bot.workflows.privacy.erasure import erase
from bot.workflows.refusal import DeniedError, RefusedError
from engine.course.settings import read_settings
from tests.bot.workflows.platforms.conftest import at, connected, unconnected
from tests.bot.workflows.platforms.test_schedule import draft
from tests.support.platforms import FakeMoodle
from tests.support.platforms.course import on


def acting_as(role, workflow):
    return lambda actor, *arguments: workflow(replace(actor, role=role), *arguments)


def configure(term, **settings):
    term.runtime = replace(term.runtime, config=term.runtime.config.model_copy(update=settings))


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode(
        errors="replace"
    )


async def test_the_token_is_in_one_private_file_and_in_no_backup(term, platform, tmp_path, caplog):
    caplog.set_level("DEBUG")
    course = await connected(term, platform)
    back_up(term.runtime, tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert any("/pulls/" in name for name in backup.namelist())
        assert not any(platform.token.encode() in backup.read(name) for name in backup.namelist())
    holders = [
        path
        for path in tmp_path.rglob("*")
        if path.is_file() and platform.token.encode() in path.read_bytes()
    ]
    assert holders == [Connections().path(read_settings(course.folder).id)]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (holders[0], holders[0].parent)] == [0o600, 0o700]
    assert platform.token not in caplog.text + repr(term.operate(course, platform_status))

    term.operate(course, disconnect)
    assert not holders[0].exists() and read_settings(course.folder).platform is None


async def test_a_failed_connection_keeps_nothing(term, moodle):
    course = unconnected(term, moodle)
    before = everything_in(course.folder)
    moodle.denied = {"gradereport_user_get_grade_items"}
    job = pickle.loads(
        pickle.dumps(term.operate(course, begin_connect, moodle.url, Token(SecretStr(moodle.token))))
    )
    with pytest.raises(RefusedError, match="not_allowed"):
        job()
    assert everything_in(course.folder) == before and not list(Connections().folder.glob("*.json"))


async def test_editing_the_address_does_not_redirect_the_token(term, biology):
    with FakeMoodle() as elsewhere:
        settings = biology.folder / "course.toml"
        settings.write_text(settings.read_text().replace(biology.server.origin, elsewhere.origin))
        await term.settle()
        await at(term, biology, on(7, 0, 8))
        with pytest.raises(RefusedError, match="not_connected"):
            term.operate(biology, begin_pull)
        assert not elsewhere.requests


async def test_a_pull_that_is_under_way_does_not_bring_back_a_removed_token(term, biology):
    term.operate(biology, begin_pull)(lambda *_: Connections().remove(read_settings(biology.folder).id))
    assert term.operate(biology, platform_status) is None


async def test_staff_connect_only_at_listed_sites_and_students_nowhere(term, moodle):
    course, arguments = unconnected(term, moodle), (moodle.url, Token(SecretStr(moodle.token)))
    configure(term, platform_sites="moodle.example.edu")
    with pytest.raises(RefusedError, match="site_not_listed"):
        term.operate(course, acting_as(STAFF, begin_connect), *arguments)
    configure(term, platform_sites=f"moodle.example.edu, {moodle.origin}/")
    for role in (STUDENT, RESEARCHER):
        with pytest.raises(DeniedError):
            term.operate(course, acting_as(role, begin_connect), *arguments)
    assert not moodle.requests
    assert term.operate(course, acting_as(STAFF, begin_connect), *arguments)().students == 11


async def test_staff_connect_canvas_by_oauth_alone(term, canvas):
    course, connect = unconnected(term, canvas), acting_as(STAFF, begin_connect)
    configure(
        term,
        canvas_url=canvas.origin,
        canvas_client_id=canvas.client_id,
        canvas_client_secret=SecretStr(canvas.client_secret),
    )
    with pytest.raises(RefusedError, match="oauth_only"):
        term.operate(course, connect, canvas.url, Token(SecretStr(canvas.token)))
    here = "https://headway.example.edu/canvas"
    back = canvas.authorise(canvas_authorisation(term.runtime.config, canvas.url, here, "state"))
    term.operate(
        course, connect, canvas.url, CanvasCode(SecretStr(parse_qs(urlsplit(back).query)["code"][0]), here)
    )()
    canvas.let_an_hour_pass()
    assert term.operate(course, begin_pull)().students == 11


async def test_another_class_or_none_does_not_replace_this_one(term, biology):
    with FakeMoodle() as moved:
        arguments = moved.url, Token(SecretStr(moved.token))
        for student in moved.course.students:
            student.name += "son"
        with pytest.raises(RefusedError, match="another_course"):
            term.operate(biology, begin_connect, *arguments)()
        moved.course = biology.server.course
        assert term.operate(biology, begin_connect, *arguments)().students == 11
        moved.course.students = []
        with pytest.raises(RefusedError, match="no_students"):
            term.operate(biology, begin_pull)()


@pytest.mark.parametrize("has_roster", [False, True])
async def test_an_erased_student_leaves_the_pulls_and_never_comes_back(term, biology, has_roster):
    if has_roster:
        shutil.move(biology.folder / "known-students.csv", biology.folder / "students.csv")
        await term.settle()

    def forget(actor):
        diego = actor.session.exec(select(Enrolment).where(Enrolment.student_id == "002604")).one()
        erase(actor.work, actor.course, [diego], tell_staff=True)

    term.operate(biology, forget)
    await term.settle()
    await at(term, biology, on(7, 0, 8))
    kept = everything_in(biology.folder / "pulls" if has_roster else biology.folder)
    assert "Ben Carter" in kept and not [word for word in ("Diego", "s04@", "002604") if word in kept]
    assert not draft(term, biology).questions


@pytest.mark.parametrize("trouble", Trouble)
def test_every_trouble_has_words_in_both_languages(trouble):
    english, chinese = (
        say(
            None,
            f"platforms.{trouble}",
            language,
            platform="Moodle",
            site="https://lms.example.edu",
            detail="why",
            terminal=False,
        )
        for language in ("en", "zh")
    )
    assert len(english) > 20 and english != chinese
