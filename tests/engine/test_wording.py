import shutil
from pathlib import Path

import pytest
from jinja2 import nodes

from engine.errors import InputError
from engine.wording import SHIPPED, Wording


def override(folder, name, text):
    path = folder / "templates" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8-sig")
    return Wording(folder)


def test_an_override_needs_only_the_blocks_that_it_changes(tmp_path):
    wording = override(tmp_path, "en/labels.txt", "{# Ours #}\n\n{% block quiz %}Tests{% endblock %}\n")
    wording.check()
    assert [wording.say("labels.quiz"), wording.say("labels.video")] == ["Tests", "Video"]
    assert wording.say("labels.quiz", "zh") == "测验"
    assert wording.digest() != Wording().digest()


def test_a_value_is_never_read_as_a_template():
    assert Wording().say("labels.cluster", number="<3 & {{7*7}}") == "Cluster <3 & {{7*7}}"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{% block quiz %}\n{% if %}\n{% endblock %}", "line 2: Expected an expression"),
        ("\n{% block quizz %}Tests{% endblock %}", "line 2: no block is named quizz"),
        ("{% block quiz %}Tests{% endblock %}\n\nStray words", "line 3: this would never be used"),
        ("{% block quiz %}{% if 0 %}\n{{ nmae }}{% endif %}{% endblock %}", "line 2: 'nmae' is undefined"),
        (
            "{% block quiz %}{% if 0 %}\n{{ 1 | shout }}{% endif %}{% endblock %}",
            "line 2: there is no filter",
        ),
    ],
)
def test_a_broken_override_is_reported_with_file_and_line(tmp_path, text, complaint):
    with pytest.raises(InputError, match=f"labels.txt, {complaint}"):
        override(tmp_path, "en/labels.txt", text).check()


def test_a_misnamed_override_is_refused(tmp_path):
    with pytest.raises(InputError, match="overrides nothing"):
        override(tmp_path, "en/mesage.txt", "").check()


@pytest.mark.parametrize("name", ["phrases/staff/team.txt", "zh/staff.zh.po"])
def test_an_override_for_all_languages_or_of_a_catalogue_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="in a file for one language"):
        override(tmp_path, name, "").check()


def test_an_override_cannot_reach_into_python(tmp_path):
    wording = override(
        tmp_path, "en/labels.txt", "{% block quiz %}\n{{ ''.__class__.__mro__ }}{% endblock %}"
    )
    with pytest.raises(InputError, match=r"line 2: .*unsafe"):
        wording.say("labels.quiz")


def test_a_copy_of_every_shipped_template_is_a_sound_override(tmp_path):
    shutil.copytree(SHIPPED, tmp_path / "templates", ignore=shutil.ignore_patterns("phrases", "*.po"))
    for path in SHIPPED.glob("phrases/*.txt"):
        shutil.copy(path, tmp_path / "templates/en")
    override(
        tmp_path, "zh/staff.txt", "".join(p.read_text("utf-8") for p in SHIPPED.glob("phrases/staff/*.txt"))
    )
    wording = Wording(tmp_path)
    wording.check()
    assert "en/message.txt" in wording.overridden


@pytest.mark.parametrize("name", ["message", "praise", "advice", "reasons", "labels"])
def test_every_phrase_of_the_weekly_message_is_translated(name):
    english, chinese = (
        Wording().environment.parse((SHIPPED / language / f"{name}.txt").read_text("utf-8"))
        for language in ("en", "zh")
    )
    assert [b.name for b in english.find_all(nodes.Block)] == [b.name for b in chinese.find_all(nodes.Block)]


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to("gone")], ids=["folder", "link"])
def test_a_stray_name_is_refused_before_anything_is_read(tmp_path, make):
    (tmp_path / "templates/en").mkdir(parents=True)
    make(tmp_path / "templates/en/old.txt")
    with pytest.raises(InputError, match=r"old\.txt overrides nothing"):
        Wording(tmp_path).check()


def test_an_override_that_was_sound_is_checked_again_once_it_changes(tmp_path):
    (own := tmp_path / "templates/en/student.txt").parent.mkdir(parents=True)
    own.write_text("{% block welcome %}Hello{% endblock %}")
    Wording(tmp_path).check()
    own.write_text("{% block welcom %}Hello{% endblock %}")
    with pytest.raises(InputError, match="no block is named welcom"):
        Wording(tmp_path).check()
