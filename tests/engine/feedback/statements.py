"""Reading the dates, marks and totals back out of a message, in either language."""

import re
from datetime import datetime

NUMBER = r"\d+(?:\.\d+)?"
TITLE, LINK = r"“(?P<title>[^”]+)”", r"[^\n]*?(?: (?P<link>https\S+))?$"
EN_DAY = r"(?P<weekday>\w+day) (?P<day>\d+) (?P<month>\w+)(?: at (?P<time>\d\d:\d\d))?"
ZH_DAY = r"(?P<month>\d+)月(?P<day>\d+)日（周(?P<weekday>.)）(?P<time>\d\d:\d\d)?"
PATTERNS = {
    "task": (
        rf"{TITLE} is (?:due )?on {EN_DAY}(?:[^\n]*? is (?P<worth>{NUMBER})% of your grade)?{LINK}",
        rf"{TITLE}将于{ZH_DAY}(?:截止|举行)(?:[^\n]*?占总成绩的(?P<worth>{NUMBER})%)?{LINK}",
    ),
    "resit": (
        rf"retake {TITLE} on {EN_DAY}\. It is (?P<worth>{NUMBER})%",
        rf"在{ZH_DAY}参加{TITLE}的补考，这一项占总成绩的(?P<worth>{NUMBER})%",
    ),
    "mark": (
        rf"(?:scored|earned|got) (?P<value>{NUMBER})% (?:on|for) {TITLE}",
        rf"在{TITLE}中的得分率是(?P<value>{NUMBER})%",
    ),
    "word": (rf"mark for {TITLE} is “(?P<word>[^”]+)”", rf"在{TITLE}中的成绩是“(?P<word>[^”]+)”"),
    "missing": (rf"(?:No mark is recorded|nothing handed in) for {TITLE}", rf"{TITLE}还?没有你的成绩记录"),
    "unopened": (rf"you opening {TITLE}", rf"没有你打开{TITLE}"),
    "points": (
        rf"(?P<earned>{NUMBER}) of a possible (?P<decided>{NUMBER}) points",
        rf"共(?P<decided>{NUMBER})分，你得到了(?P<earned>{NUMBER})分",
    ),
    "needed": (
        r"average (?P<needed>\d+)% on the rest to reach the pass mark of (?P<bar>\d+)",
        r"要达到(?P<bar>\d+)分的及格线，其余部分的平均得分率需要达到(?P<needed>\d+)%",
    ),
}
WEEKS = r"[Ww]eeks? \d+(?:(?:, | and | to )\d+)*|\d+ weeks|第[\d、至]+周|\d+周|“[^”]*”"


def statements(text):
    """Each statement as its kind and its parts. Any other figure, but for a week, fails the test."""
    found = []
    for kind, patterns in PATTERNS.items():
        for pattern in patterns:
            found += [(kind, match.groupdict()) for match in re.finditer(pattern, text, re.MULTILINE)]
            text = re.sub(pattern, "", text, flags=re.MULTILINE)
    assert not re.search(r"\d", re.sub(WEEKS, "", text.partition("\n")[2])), text
    return sorted(found, key=lambda each: (each[0], each[1].get("title", "")))


def says_moment(parts, moment: datetime):
    weekday, month = (f"{moment:%A}", "一二三四五六日"[moment.weekday()]), (f"{moment:%B}", str(moment.month))
    return (
        parts["weekday"] in weekday
        and parts["month"] in month
        and (int(parts["day"]), parts["time"]) == (moment.day, f"{moment:%H:%M}")
    )
