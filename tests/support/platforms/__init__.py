"""Strict stand-ins for Moodle and Canvas, on loopback. Both serve the same made-up course.

    with FakeMoodle() as moodle:       # or FakeCanvas(); the course's page is moodle.url
        moodle.course.cell("s04", "Lab 2").points = 11
        moodle.fail(429, times=2)      # an HTTP status, "reset", "hang", or a whole Response
        moodle.requests                # what has been asked so far

A call that would change a real platform, or that it would not understand, is noted in `breaches` and fails
the test.
"""

from tests.support.platforms.canvas import FakeCanvas
from tests.support.platforms.moodle import FakeMoodle

__all__ = ["FakeCanvas", "FakeMoodle"]
