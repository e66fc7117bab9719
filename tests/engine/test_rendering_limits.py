"""A course's own templates are bounded, and say what they would in Jinja's plain sandbox."""

import pytest
from jinja2.sandbox import SandboxedEnvironment

from engine import wording as wording_module
from engine.errors import InputError
from engine.rendering_limits import Limits
from engine.wording import Wording

DOUBLING = "{%% set n = namespace(v=%s) %%}{%% for _ in range(99) %%}%s{%% endfor %%}{{ n.v }}"
LOOPS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
RUNAWAYS = [
    LOOPS,
    "{% if course == 'Biology' %}{% elif contact %}" + LOOPS + "{% endif %}",
    "{% for a in range(999) %}{% for b in range(999) if false %}{% endfor %}{% endfor %}",
    "{% for a in range(9999) %}" + "text " * 999 + "{% endfor %}",
    "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(60) }}",
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    "{{ self.welcome() }}",
    "{% for a in [1, 2] recursive %}{% if loop.depth < 50 %}{{ loop([1, 2]) }}{% endif %}{% endfor %}",
    "{{ 'x' * 10**9 }}",
    "{{ 10**8 * [0] }}",
    "{{ 9**(9**9) }}",
    "{{ 1|round(999999999, 'ceil') }}",
    "{{ 'x'|center(999999999) }}",
    "{{ ['x']|map('center', 999999999)|first }}",
    "{{ 'x'.ljust(999999999) }}",
    "{{ '%999999999s' % 'x' }}",
    "{{ _('%(x)999999999s', x='x') }}",
    "{{ '%*s'|format(999999999, 'x') }}",
    "{{ '{:999999999}'.format('x') }}",
    "{{ '{:{}}'.format('x', 999999999) }}",
    "{{ ('x' * 99999)|replace('x', 'y' * 99999) }}",
    "{{ range(9999)|join('y' * 99999) }}",
    "{{ [1]|slice(999999999)|list }}",
    DOUBLING % ("'x'", "{% set n.v = n.v ~ n.v %}"),
    DOUBLING % ("'x'", "{% set n.v = n.v + n.v %}"),
    DOUBLING % ("9", "{% set n.v = n.v * n.v %}"),
    DOUBLING % ("[1]", "{% set n.v = [n.v, n.v] %}"),
    DOUBLING % ("[1]", "{% set _ = n.v.extend(n.v) %}"),
    DOUBLING % ("'x'", "{% set v %}{{ n.v }}{{ n.v }}{% endset %}{% set n.v = v %}"),
]
ORDINARY = [
    "{% for a, b in [(1, 2), (3, 4)] %}{{ loop.index }}/{{ loop.length }}{{ a * b }}{% else %}-{% endfor %}",
    "{{ '%5.1f%%' % 2.25 }} {{ '{:,}'.format(10**9) }} {{ '%s?id=1234567890123'|format(course) }}",
    "{{ course.split()|map('upper')|select|join(', ')|replace('O', 'o')|center(30)|truncate(4000) }}",
    "{% macro m(l) %}{% if l %}{{ l[0] }}{{ m(l[1:]) }}{% endif %}{% endmacro %}{{ m(course) }}{{ '-' * 9 }}",
    "{% filter upper %}{{ {'a': course ~ 1}['a'] }}{% endfilter %} {{ 2**10 }} {{ range(3)|list }}",
    "{{ contact|default('none') }} {{ ', '.join(course.split()|reverse) }} {{ '<b>'|e }} {{ 7 % 4 }}",
]


def with_welcome(folder, body):
    (folder / "templates/en").mkdir(parents=True)
    (folder / "templates/en/student.txt").write_text(f"{{% block welcome %}}\n{body}\n{{% endblock %}}")
    return Wording(folder)


@pytest.mark.parametrize("body", RUNAWAYS, ids=lambda body: body[-60:])
def test_a_runaway_is_refused_with_its_line_when_checked_and_when_said(tmp_path, body):
    wording = with_welcome(tmp_path, body)
    refusal = r"student\.txt, line \d+: this .*(past the limit|without end)"
    with pytest.raises(InputError, match=refusal):
        wording.check()
    for _ in range(2):
        with pytest.raises(InputError, match=refusal):
            wording.say("student.welcome", course="Botany", contact="the tutor")


@pytest.mark.parametrize("body", ORDINARY)
def test_ordinary_wording_is_as_jinja_gives_it(tmp_path, body):
    wording = with_welcome(tmp_path, body)
    wording.check()
    expected = SandboxedEnvironment().from_string(body).render(course="Made-up Botany").strip()
    assert wording.say("student.welcome", course="Made-up Botany") == expected


def test_time_is_limited_too(tmp_path, monkeypatch):
    monkeypatch.setattr(wording_module, "PHRASE", Limits(steps=10**12, characters=100, seconds=0.01))
    with pytest.raises(InputError, match=r"more than 0\.01 s"):
        with_welcome(tmp_path, LOOPS).say("student.welcome")


def test_a_file_that_a_shipped_one_imports_is_bounded(tmp_path):
    (tmp_path / "templates/en").mkdir(parents=True)
    (tmp_path / "templates/en/staff_words.txt").write_text(LOOPS)
    with pytest.raises(InputError, match=r"staff_words\.txt, line 1: this takes more than 50,000 steps"):
        Wording(tmp_path).say("staff.digest")


@pytest.mark.parametrize(
    "body", ["x" * 500_001, "{{ " + "(" * 999 + "1" + ")" * 999 + " }}"], ids=["long", "deep"]
)
def test_a_file_that_is_too_long_or_deep_is_refused(tmp_path, body):
    with pytest.raises(InputError, match=r"student\.txt (is larger|has too many)"):
        with_welcome(tmp_path, body).check()


def test_a_courses_page_still_escapes_values_and_not_its_own_markup(tmp_path):
    (tmp_path / "templates/pages").mkdir(parents=True)
    (tmp_path / "templates/pages/slips.html").write_text("<p>{{ name }}{{ name ~ '&' }}{{ name|safe }}</p>")
    assert Wording(tmp_path).render("pages/slips.html", name="<i>") == "<p>&lt;i&gt;&lt;i&gt;&amp;<i></p>"
