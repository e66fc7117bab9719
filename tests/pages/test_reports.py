"""The backtest, the grades page and the slips: on a phone and on paper."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from engine.folder.made_up import made_up_class
from tests.bot.cli.test_grades import QUICK
from tests.engine.prediction.classes import course_folder, with_roster
from tests.pages.paper import assert_prints_whole
from tests.support.made_up_grades import made_up_grades
from tests.support.telegram import FakeTelegram


def test_the_backtest_opens_with_its_verdict_and_keeps_text_as_text(headway, page, tmp_path):
    table = with_roster(made_up_class(120, 30, seed=1), section=["<b>A</b>", "B"] * 60)
    result = headway("backtest", course_folder(tmp_path / "now", table), "--html", "page.html")
    page.goto((tmp_path / "page.html").as_uri())
    verdict = page.locator(".verdict")
    assert verdict.inner_text() in result.err and verdict.bounding_box()["y"] < 300
    assert "AUC" not in page.inner_text("main").partition("For analysts")[0]
    assert page.locator("figure svg").count() == 4
    assert "Section: <b>A</b>" in page.inner_text("#groups")
    assert "Everyone passes" in page.inner_text("#late")
    assert_prints_whole(page)


def test_the_grades_page_tells_long_titles_apart(headway, page):
    frame = made_up_grades(60, 1)[["visits", "pages", "grade"]]
    titles = [f"Assignment: Weekly problem set {n} and reflective commentary (Real)" for n in (1, 2)]
    frame.set_axis([*titles, "grade"], axis=1).to_csv("class.csv")
    headway("grades", "fit", "class.csv", "--html", "page.html", *QUICK)
    page.goto(Path("page.html").resolve().as_uri())
    chart = " ".join(page.text_content("figure >> nth=0").split())
    assert all(title in chart for title in titles)
    assert_prints_whole(page)


def test_a_slip_keeps_a_long_name_an_address_as_id_and_its_link(headway, page, tmp_path, monkeypatch):
    folder = tmp_path / "course"
    folder.mkdir()
    (folder / "course.toml").write_text(
        'name = "Made up"\nid = "made-up"\nweeks = 5\nstart = 2027-01-25\ntimezone = "UTC"\n'
    )
    name = "Hubert Wolfeschlegelsteinhausenbergerdorffwelchevoralternwaren"
    ids = [f"hubert.wolfeschlegelsteinhausenbergerdorff{n}@students.example.edu" for n in range(15)]
    (folder / "students.csv").write_text("student_id,name\n" + "".join(f"{who},{name}\n" for who in ids))
    # The command runs an event loop, and this thread already has the browser's.
    with FakeTelegram() as telegram, ThreadPoolExecutor() as thread:
        monkeypatch.setenv("HEADWAY_TELEGRAM_TOKEN", telegram.token)
        monkeypatch.setenv("HEADWAY_TELEGRAM_API_URL", telegram.url)
        assert thread.submit(headway, "invite", folder, "--slips", "page.html").result().code == 0
    page.goto((tmp_path / "page.html").as_uri())
    slips = page.locator(".slip")
    assert slips.count() == 15 and name in slips.first.inner_text()
    assert_prints_whole(page, slips.all_text_contents())
    assert slips.evaluate_all("slips => slips.every(slip => slip.scrollWidth <= slip.clientWidth)")
