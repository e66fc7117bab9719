import re
from datetime import datetime

import pytest
from babel.messages.pofile import read_po
from jinja2 import nodes

from engine.wording import SHIPPED, Wording

TEMPLATES = [path for path in SHIPPED.rglob("*") if path.suffix in (".txt", ".html")]
# How many of each function's arguments are words, and which of them is the English.
FUNCTIONS = {"_": (1, 0), "gettext": (1, 0), "ngettext": (2, 0), "pgettext": (2, 1), "npgettext": (3, 1)}


def parsed(path):
    return Wording().environment.parse(path.read_text("utf-8"))


@pytest.fixture(scope="module")
def sentences():
    """Each use of a sentence in a template: its catalogue key, its file and the values that it is given."""
    found = []
    for path in TEMPLATES:
        for call in parsed(path).find_all(nodes.Call):
            if (function := getattr(call.node, "name", "")) in FUNCTIONS:
                count, first = FUNCTIONS[function]
                words = tuple(argument.value for argument in call.args[:count])
                given = {keyword.key for keyword in call.kwargs} | ({"num"} if count - first > 1 else set())
                found.append(((words[0] if first else None, words[first:]), path, given))
    assert len(found) > 300
    return found


@pytest.fixture(scope="module")
def chinese():
    found = {}
    for path in SHIPPED.rglob("*.zh.po"):
        with path.open("rb") as file:
            for entry in filter(lambda entry: entry.id, read_po(file, "zh", abort_invalid=True)):
                english, text = (
                    (entry.id, entry.string[0]) if entry.pluralizable else ((entry.id,), entry.string)
                )
                assert text and not entry.fuzzy, f"{path}: {entry.id} is not translated"
                assert found.setdefault((entry.context, tuple(english)), text) == text, (
                    f"{path}: {entry.id} has another translation elsewhere. Tell them apart with pgettext."
                )
    return found


def blank_entry(context, english):
    fields = [("msgctxt", context)] if context else []
    fields += [
        *zip(("msgid", "msgid_plural"), english, strict=False),
        ("msgstr[0]" if english[1:] else "msgstr", ""),
    ]
    return "\n".join(
        field + ' "' + text.replace('"', r"\"").replace("\n", r"\n") + '"' for field, text in fields
    )


def test_every_sentence_has_its_chinese(sentences, chinese):
    missing = {key: path for key, path, _ in sentences if key not in chinese}
    assert not missing, "Add and fill in:\n" + "\n".join(
        f"# {path.with_suffix('.zh.po')}\n{blank_entry(*key)}" for key, path in missing.items()
    )


def test_no_translation_outlives_its_english(sentences, chinese):
    assert set(chinese) - {key for key, _, _ in sentences} == set()


def test_both_languages_use_only_the_values_that_a_sentence_is_given(sentences, chinese):
    for key, path, given in sentences:
        for text in (*key[1], chinese.get(key, "")):
            fields = re.findall(r"%(?:\((\w+)\)s)?", text.replace("%%", ""))
            assert set(fields) <= given, f"{path}: {text} (a value is %(name)s, and a per cent sign is %%)"


def test_no_phrase_is_in_two_files():
    phrases = [
        (path.relative_to(SHIPPED).parts[1].removesuffix(".txt"), block.name)
        for path in (*SHIPPED.glob("phrases/**/*.txt"), *SHIPPED.glob("en/*.txt"))
        for block in parsed(path).find_all(nodes.Block)
    ]
    assert [phrase for phrase in phrases if phrases.count(phrase) > 1] == []


def test_plurals_lists_and_dates_follow_the_language():
    say, values = Wording().say, {"course": "Botany", "when": "today", "chat": True}
    assert "Week 3 may" in say("restore.notice", weeks=[3], **values)
    assert "Weeks 3, 4 may" in say("restore.notice", weeks=[3, 4], **values)
    assert "第 3、4 周" in say("restore.notice", "zh", weeks=[3, 4], **values)
    moments = [say("common.moment", language, moment=datetime(2027, 3, 1, 9, 5)) for language in ("en", "zh")]
    assert moments == ["Mon 1 Mar, 09:05", "3月1日（周一）09:05"]


def course_with(folder, name, text):
    (folder / "templates" / name).parent.mkdir(parents=True)
    (folder / "templates" / name).write_text(text, encoding="utf-8")
    wording = Wording(folder)
    wording.check()
    return wording


def test_an_override_speaks_only_to_its_own_language(tmp_path):
    wording = course_with(tmp_path, "en/staff.txt", "{% block handled %}Done: {{ name }}{% endblock %}")
    assert wording.say("staff.handled", name="Li") == "Done: Li"
    assert wording.say("staff.handled", "zh", name="Li") == "Li 已从待回复名单中移除。"


def test_imported_macros_speak_the_language_of_their_folder(tmp_path):
    wording = course_with(
        tmp_path,
        "zh/staff.txt",
        '{% block handled %}{% import "zh/staff_words.txt" as zh %}{% import "en/staff_words.txt" as en %}'
        '{{ zh.state("sent") }} {{ en.state("sent") }} {{ en.count(2, "day") }}{% endblock %}',
    )
    assert wording.say("staff.handled", "zh") == "已送达 delivered 2 days"


def test_a_page_is_translated_and_its_values_stay_text(tmp_path):
    page = "<p>{% trans %}{{ name }} is off the waiting list.{% endtrans %}</p>"
    wording = course_with(tmp_path, "pages/slips.html", page)
    assert wording.render("pages/slips.html", "zh", name="<i>") == "<p>&lt;i&gt; 已从待回复名单中移除。</p>"
