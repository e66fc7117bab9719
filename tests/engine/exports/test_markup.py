import pandas as pd
import pytest

from engine.exports.readers.markup import plain_text

WORD = "<!--[if gte mso 9]><xml><w:WordDocument><w:View>Normal</w:View></w:WordDocument></xml><![endif]-->"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (f"{WORD}<p class=MsoNormal>Label your axes.<o:p></o:p></p>", "Label your axes."),
        ("<style>p {margin: 0}</style><p>One &amp; <b>two</b></p><p>Three</p>", "One & two\n\nThree"),
        ("<blockquote>Asked <blockquote>twice</blockquote> here</blockquote>Answer", "Answer"),
        ('<a title="a > b" href="x">See</a><br>this', "See\n\nthis"),
        ("<table><tr><td>Style</td><td>3</td></tr></table>", "Style 3"),
        ("If a<b then b>a, and List<int> is fine", "If a<b then b>a, and List<int> is fine"),
        ("-", ""),
    ],
)
def test_only_what_the_writer_said_is_left(written, read):
    assert plain_text(pd.Series([written])).tolist() == [read]
