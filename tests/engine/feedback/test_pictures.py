import io

import numpy as np
import pytest
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageColor

from engine import charts
from engine.feedback.pictures import dendrogram_figure, dendrogram_png, progress_png, trend_png
from engine.feedback.week import Dendrogram
from engine.folder.made_up import made_up_class
from engine.wording import SHIPPED

PAIR = {"merges": ((0, 1, 2.0),), "cut": 1, "clusters": (1, 2)}


def shows(picture, colour):
    pixels = np.asarray(Image.open(io.BytesIO(picture)).convert("RGB"))
    return (pixels == ImageColor.getrgb(colour)).all(axis=2).any()


def test_staff_see_the_risk_and_a_student_does_not(plan):
    student = plan(made_up_class(10, 5, seed=1)).students[0]
    assert shows(trend_png(student.risks, student.progress, r"$\broken{ name$"), charts.RED)
    own = progress_png(student.progress, "zh")
    assert shows(own, charts.BLUE) and not shows(own, charts.RED)


@pytest.mark.parametrize("progress", [{}, {"quiz": (None, None)}, {"clicks": (0,)}])
def test_a_chart_is_drawn_from_next_to_nothing(progress):
    assert progress_png(progress, "en").startswith(b"\x89PNG")
    assert trend_png((None,), progress, "").startswith(b"\x89PNG")


def test_only_predicted_fails_are_red():
    assert shows(dendrogram_png(Dendrogram(leaves=(("a", 1, 0), ("b", 1, 1)), **PAIR)), charts.RED)
    assert not shows(dendrogram_png(Dendrogram(leaves=(("a", 1, 0), ("b", 1, 0)), **PAIR)), charts.RED)


@pytest.mark.parametrize("dendrogram", [Dendrogram(), Dendrogram(leaves=(("a", 1, 0),), clusters=(1,))])
def test_a_class_of_none_or_one_has_a_dendrogram(dendrogram):
    assert dendrogram_png(dendrogram).startswith(b"\x89PNG")


def test_a_name_that_no_font_can_draw_gives_way_to_the_id():
    dendrogram = Dendrogram(leaves=(("s1", 1, 0), ("s2", 1, 0)), **PAIR)
    names = {"s1": "<b> $x$", "s2": "\U00013000"}
    drawn = charts.svg(dendrogram_figure(dendrogram, names, legible=charts.can_draw))
    assert ">&lt;b&gt; $x$<" in drawn and ">s2<" in drawn


def test_the_shipped_font_has_every_character_of_the_chinese_labels():
    labels = (SHIPPED / "zh" / "labels.txt").read_text("utf-8").partition("#}")[2]
    font = FT2Font(str(charts.LABEL_FONT))
    assert [
        letter for letter in labels if not letter.isascii() and not font.get_char_index(ord(letter))
    ] == []
