import json
import subprocess
import sys

import httpx

from tests.support.console import Page


def test_the_demo_plays_a_term_and_leaves_a_folder_to_play_with(headway, tmp_path, monkeypatch):
    (tmp_path / "headway-demo").mkdir()
    result = headway("demo")
    folder = tmp_path / "headway-demo-2"
    assert result.code == 0
    assert "A warning, as" in result.out and "[Approve]" in result.out
    assert "You can retake “Midterm exam”" in result.out and "Did not pass Midterm exam" in result.out
    assert "A reminder from" in result.out and "If you get 70% on “Final exam”" in result.out
    assert "Those who got feedback were also sent" in (folder / "study-report.html").read_text()
    assert "made up" in (folder / "study-report.html").read_text().replace("-", " ")
    assert not (tmp_path / "headway.db").exists()
    assert len(json.loads(headway("preview", folder, "--week", 8, "--format", "json").out)) == 33
    assert len(json.loads(headway("predict", folder, "--format", "json").out)) == 33

    for command in ("report", "analyze", "export"):
        refused = headway("study", command, folder)
        assert refused.code == 2 and f"has no record of {folder}" in refused.err
        assert f"such as sqlite:///{folder / 'headway.db'}" in refused.err
    assert not (tmp_path / "headway.db").exists() and not (tmp_path / "study-report.html").exists()
    monkeypatch.setenv("HEADWAY_DATABASE_URL", f"sqlite:///{folder / 'headway.db'}")
    assert headway("study", "report", folder, "--tables", "tables").code == 0
    assert "The data in this report are made up" in (tmp_path / "study-report.html").read_text()
    assert "Made-up data" in (tmp_path / "tables/flow.md").read_text()
    assert "These data are made up" in headway("study", "analyze", folder).out


def test_the_demos_console_is_served_with_no_channel_until_it_is_stopped(tmp_path):
    command = [
        sys.executable,
        "-c",
        "from bot.cli.main import main; main()",
        "demo",
        tmp_path / "demo",
        "--console",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            link = next(line.strip() for line in demo.stdout if "/sign-in/" in line)
            with httpx.Client(follow_redirects=True, timeout=60) as client:
                _, url, fields = Page(client.get(link)).form("Sign in")
                page = Page(client.post(url, data=fields))
                assert (
                    "about week 7" in page.text
                    and "Approve" in page.text
                    and "1 student is waiting" in page.text
                )
                assert "nothing can be sent" in page.text
                assert "I was ill" in Page(client.get(page.link("Inbox"))).text
        finally:
            demo.terminate()
    assert demo.returncode == 0
