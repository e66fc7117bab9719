"""The preview page, and the parts of it that other pages share."""

import json

import pytest

from engine.feedback.page import explanation
from engine.folder.made_up import made_up_class
from engine.wording import SHIPPED, Wording
from tests.bot.cli.test_preview import ODD_NAME, made_up_course
from tests.engine.prediction.classes import course_folder
from tests.pages.paper import assert_prints_whole
from tests.support.browser import scrolls_sideways


def test_the_page_stands_alone_and_can_be_searched(headway, page, tmp_path):
    course, file = made_up_course(tmp_path / "course", 3000), tmp_path / "preview.html"
    rows = json.loads(headway("preview", course, "--html", file, "--format", "json").out)
    warnings = sum(row["verdict"] == "warning" for row in rows)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    assert page.locator("figure > svg").count() == 2 and not scrolls_sideways(page)
    assert page.locator(".student").count() == 100 and not page.locator(".forecast").count()
    assert page.locator(".rows").bounding_box()["height"] < 100 * 50

    page.select_option("[name=verdict]", "warning")
    assert page.inner_text(".count") == f"{warnings:,} of 3,000 students"
    page.click(".more")
    assert page.locator(".student .badge.warning").count() == 200

    page.select_option("[name=verdict]", "")
    page.fill("[name=words]", "JOSE")
    assert page.locator(".name").all_inner_texts() == ["José Madeup"]
    page.fill("[name=words]", "s001")
    assert page.inner_text(".name") == ODD_NAME and page.inner_text(".bubble") == rows[0]["text"]
    assert requests == [file.as_uri()] and not scrolls_sideways(page)


def test_every_message_prints_though_few_are_shown(headway, page, tmp_path):
    headway(
        "preview", course_folder(tmp_path / "course", made_up_class(110, 5, seed=2)), "--html", "page.html"
    )
    page.goto((tmp_path / "page.html").as_uri())
    verdicts = page.locator(".student").evaluate_all("rows => rows.map(row => row.dataset.verdict)")
    assert verdicts == sorted(verdicts, reverse=True)
    assert "until the risk is under 42%" in page.text_content("[data-verdict=warning] .explanation")
    page.click(".more")
    texts = page.locator(".bubble").all_text_contents()
    page.reload()
    assert len(texts) == 110 and not page.locator(".bubble").first.is_visible()
    assert_prints_whole(page, texts)


SHARED_PARTS = """
{% from "pages/students.html"
   import message_card, reasons, risk_trend, searchable, student_row with context %}
<meta charset="utf-8"><link rel="stylesheet" href="students.css">
{% call searchable() %}{% for name in names %}
{% call student_row("s%d" % loop.index, name, "warning", 0.6) %}
{{ risk_trend("warning", [none, 0.4, 0.6]) }}{{ reasons(["A moment"]) }}
{{ message_card("Hi", "en", "Skipped.") }}
{% endcall %}{% endfor %}{% endcall %}
<script src="search.js"></script>
"""


def test_the_shared_parts_need_nothing_inline_and_find_a_name_however_it_is_typed(page):
    names = [
        "Julian Lisboa",
        "Li Annabel",
        "An Li",
        "Seán O'Brien",
        "Łukasz Søren",
        "李娜娜",
        "李 娜",
        "Mo Straße",
    ]
    html = Wording().environment.from_string(SHARED_PARTS).render(names=names, locale="en")
    headers = {"Content-Type": "text/html", "Content-Security-Policy": "default-src 'self'"}
    page.route("**/", lambda route: route.fulfill(body=html, headers=headers))
    for name in ("students.css", "search.js"):
        page.route(f"**/{name}", lambda route, _, name=name: route.fulfill(path=SHIPPED / "pages" / name))
    complaints = []
    page.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
    page.goto("http://127.0.0.1/")
    for typed, found in {
        "an li": ["An Li", "Li Annabel", "Julian Lisboa"],
        "O’Brien": ["Seán O'Brien"],
        "obrien, sean": ["Seán O'Brien"],
        "lukasz soren": ["Łukasz Søren"],
        "李娜": ["李 娜", "李娜娜"],
        "moment": names,
        "strasse": ["Mo Straße"],
        "mo": ["Mo Straße"],
    }.items():
        page.fill("[name=words]", typed)
        assert page.locator(".name").all_inner_texts() == found, typed
    assert "This will not be sent. Skipped." in page.inner_text(".message") and not complaints


@pytest.mark.parametrize(
    ("verdict", "risk", "by_marks", "name"),
    [
        ("warning", 0.43, False, "still_warned"),
        ("warning", 0.31, True, "warned_on_marks"),
        ("warning", 0.5, False, ""),
        ("unsure", 0.497, False, "just_under"),
        ("unsure", 0.8, True, "too_early"),
        ("unsure", 0.2, True, "too_early_or_marks"),
        ("unsure", 0.4, False, ""),
        ("encouragement", 0.4, False, "still_encouraged"),
    ],
)
def test_a_verdict_that_the_risk_does_not_give_is_explained(verdict, risk, by_marks, name):
    assert explanation(verdict, risk, by_marks) == name
