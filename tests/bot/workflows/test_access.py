"""Access is denied by default, in one place."""

import ast
import inspect
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest

import bot
from bot import workflows
from bot.store.people import RESEARCHER, STUDENT, CourseRun
from bot.workflows.access import Actor
from bot.workflows.refusal import DeniedError
from bot.workflows.views.term import audit_trail

SOURCE = Path(bot.__file__).parent


def guarded_workflows():
    modules = (
        import_module(each.name) for each in pkgutil.walk_packages(workflows.__path__, "bot.workflows.")
    )
    functions = {
        function for module in modules for _, function in inspect.getmembers(module, inspect.isfunction)
    }
    return {
        function: roles
        for function in functions
        if (roles := inspect.getclosurevars(function).nonlocals.get("roles"))
        and hasattr(function, "__wrapped__")
    }


async def test_each_workflow_refuses_every_role_that_it_does_not_name(term):
    course, found = term.course("bio"), guarded_workflows()
    assert len(found) > 40
    with term.runtime.work() as work:
        run = work.session.get(CourseRun, course.id)
        for workflow, roles in found.items():
            for role in {STUDENT, RESEARCHER, "staff", "operator", "stranger"} - set(roles):
                with pytest.raises(DeniedError):
                    workflow(Actor(work, run, role, "made-up", "en", None, None))
    assert term.operate(course, audit_trail) == []


def test_only_the_access_module_makes_actors_and_only_the_command_line_is_the_operator():
    for path in SOURCE.rglob("*.py"):
        calls = (node.func for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call))
        called = {getattr(function, "id", getattr(function, "attr", "")) for function in calls}
        assert path == SOURCE / "workflows" / "access.py" or not called & {"Actor", "Permit"}, path
        assert path.parent == SOURCE / "cli" or "operator" not in called, path


def test_no_workflow_lays_out_a_reply():
    for path in (SOURCE / "workflows").rglob("*.py"):
        assert not re.search(r"\b(Letter|Button)\b", path.read_text()), path
