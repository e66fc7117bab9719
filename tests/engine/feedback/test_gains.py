import pytest

from engine.course.settings import CourseSettings
from engine.feedback import plan
from engine.feedback.week import Audience
from engine.folder.made_up import made_up_class
from engine.prediction.model import shipped_model


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_the_gains_that_are_left_out_would_change_no_message_or_reason(recipe, monkeypatch):
    table = made_up_class(200, 10, seed=4).up_to(7)
    settings = CourseSettings(name="Made-up", weeks=10, recipe=recipe)

    def planned():
        students = plan.plan_week(table, settings, shipped_model(recipe), {}, Audience()).students
        return [(one.risk, one.text, [reason.text for reason in one.reasons]) for one in students]

    with_few = planned()
    monkeypatch.setattr(plan, "told_if_encouraged", lambda *_: True)
    assert planned() == with_few
