"""Limits on what a course's own templates may use, so that a runaway one can't freeze the service.

Jinja's sandbox stops a template from reaching out, but not from looping or filling the memory. A thread
can't be interrupted, so the template itself is made to count its steps. Shipped templates count nothing.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from time import thread_time
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer


@dataclass(frozen=True)
class Limits:
    steps: int
    """A step is a turn of a loop, a call, a filter or an operator. A long value costs more."""
    characters: int
    """In any one value, and in all that is written."""
    seconds: float
    """Of processor time, so that a busy machine refuses nothing."""


PHRASE = Limits(steps=50_000, characters=1_000_000, seconds=1)
PAGE = Limits(steps=20_000_000, characters=200_000_000, seconds=60)
MOST_DIGITS = 1000
STEPS_BETWEEN_CLOCKS = 100
MULTIPLYING = {
    *("center", "ljust", "rjust", "zfill", "expandtabs", "indent", "wordwrap", "tojson", "urlize"),
    *("replace", "translate", "join", "batch", "slice", "to_bytes"),
}
"""Filters and methods whose result can be as long as their subject times an argument."""
FIELD = re.compile(r"%(?:\([^)]*\))?([-#+ _^*.\d]*)|\{[^{}:]*:([^}]*)")
"""In a format string. Its groups hold the width and precision."""


class RunawayError(Exception):
    def __init__(self, excess: str) -> None:
        super().__init__(
            f"this {excess}, which is past the limit. Look for a loop or a number that is too large."
        )


class Budget:
    """What one rendering has left. Bounded templates can run only inside `with Budget(...)`."""

    __slots__ = ("_clock_at", "_deadline", "_steps", "_token", "_written", "limits")

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._steps = self._written = 0
        self._clock_at = STEPS_BETWEEN_CLOCKS
        self._deadline = 0.0

    def __enter__(self) -> None:
        self._token = _budget.set(self)

    def __exit__(self, *_: object) -> None:
        _budget.reset(self._token)

    def step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps >= self._clock_at:
            if self._steps > self.limits.steps:
                raise RunawayError(f"takes more than {self.limits.steps:,} steps")
            self._clock_at = self._steps + STEPS_BETWEEN_CLOCKS
            self._deadline = self._deadline or thread_time() + self.limits.seconds
            if thread_time() > self._deadline:
                raise RunawayError(f"takes more than {self.limits.seconds:g} s")

    def allow(self, characters: float) -> None:
        if characters > self.limits.characters:
            raise RunawayError(f"makes more than {self.limits.characters:,} characters")

    def write(self, value: object) -> None:
        self._written += len(value) if isinstance(value, str) else self.measure(value)
        if self._written > self.limits.characters:
            self.allow(self._written)

    def measure(self, value: object) -> int:
        """About how long a value is as text. Raises if it is too long."""
        size, waiting = 0, [value]
        while waiting:
            part = waiting.pop()
            if isinstance(part, (str, bytes)):
                size += len(part)
            elif isinstance(part, int):
                _allow_digits(part.bit_length() * 0.3)
                size += part.bit_length() // 3
            elif isinstance(part, (list, tuple, set, dict)):
                size += 10 * len(part)
                waiting += part.items() if isinstance(part, dict) else part
            self.allow(size)
        self.step(1 + size // 100)
        return size


_budget: ContextVar[Budget] = ContextVar("budget")


def _allow_digits(digits: float) -> None:
    if digits > MOST_DIGITS:
        raise RunawayError(f"makes a number of more than {MOST_DIGITS:,} digits")


def _refuse_long_result(name: str, subject: Any, arguments: list[Any]) -> None:
    """Before an operation that could fill the memory in one step."""
    budget = _budget.get()
    size, given = budget.measure(subject), budget.measure(arguments)
    number = max((abs(each) for each in arguments if isinstance(each, int)), default=0)
    if name == "round":
        _allow_digits(number)
    elif name in ("format", "format_map", "strftime", "%"):
        pattern = arguments[0] if name == "strftime" and arguments else subject
        text = pattern.decode("latin-1") if isinstance(pattern, bytes) else pattern
        fields = ["".join(groups) for groups in FIELD.findall(text)] if isinstance(text, str) else []
        widths = sum(float(width) for field in fields for width in re.findall(r"\d+", field))
        if any("*" in field or "{" in field for field in fields):  # The width is among the arguments.
            widths += len(fields) * sum(map(float, re.findall(r"\d+", str(arguments))))
        budget.allow(widths + len(fields) * given)
    elif name in MULTIPLYING:
        budget.allow(max(size, 1) * max(number, given - 10 * len(arguments)))


def _guarded(name: str, apply: Callable[..., Any]) -> Callable[..., Any]:
    """A filter that counts. It asks for the context, as Jinja would otherwise run it while compiling."""
    wants = getattr(getattr(apply, "jinja_pass_arg", None), "name", None)
    risky = name in (*MULTIPLYING, "format", "round")

    @pass_context
    @wraps(apply, updated=())
    def guarded(context: Context, subject: Any, /, *arguments: Any, **named: Any) -> Any:
        if risky:
            subject = list(subject) if isinstance(subject, Iterator | range) else subject
            _refuse_long_result(name, subject, [*arguments, *named.values()])
        if wants is None:
            return _checked(context, apply(subject, *arguments, **named))
        first = {"context": context, "eval_context": context.eval_ctx, "environment": context.environment}
        return _checked(context, apply(first[wants], subject, *arguments, **named))

    return guarded


@pass_context
def _checked(_: Context, value: Any) -> Any:
    _budget.get().measure(value)
    return value


@pass_context
def _written(_: Context, value: Any) -> Any:
    _budget.get().write(value)
    return value


@pass_context
def _stepped(_: Context, value: Any) -> Any:
    _budget.get().step()
    return value


@pass_context
def _counted(_: Context, items: Iterable[Any]) -> Iterator[Any]:
    budget = _budget.get()
    for item in items:
        budget.step()
        yield item


COUNTERS = {counter.__name__: counter for counter in (_checked, _written, _stepped, _counted)}


class _Counting(NodeTransformer):
    """Passes loops, output, included names and built-up values through the COUNTERS."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _through(_counted, node.iter)
        elif isinstance(node, nodes.Output):
            node.nodes = [_through(_written, part) for part in node.nodes]
        elif isinstance(node, nodes.Include | nodes.Import | nodes.FromImport | nodes.Extends):
            node.template = _through(_stepped, node.template)
        elif isinstance(node, nodes.Tuple) and node.ctx != "load":
            return node  # It only names variables, as in: for a, b in pairs
        elif isinstance(node, nodes.Concat | nodes.List | nodes.Dict | nodes.Tuple):
            return _through(_checked, node)
        return node


def _through(counter: Callable[..., Any], value: nodes.Node) -> nodes.Expr:
    attributes = {"lineno": value.lineno, "environment": value.environment}
    return nodes.Filter(value, counter.__name__, [], [], None, None, **attributes)


class _CountingGenerator(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        super().visit_Template(_Counting().visit(node), frame)


class BoundedEnvironment(SandboxedEnvironment):
    """A sandbox whose templates raise RunawayError when the present Budget is spent."""

    code_generator_class = _CountingGenerator
    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(self, filters: Mapping[str, Callable[..., Any]], **options: Any) -> None:
        super().__init__(**options)
        self.filters = {name: _guarded(name, each) for name, each in {**self.filters, **filters}.items()}
        self.filters |= COUNTERS
        del self.globals["lipsum"]  # It makes filler text of any length in one step.

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        budget = _budget.get()
        if operator == "%":
            _refuse_long_result("%", left, [right])
        elif operator == "**" and isinstance(left, int) and isinstance(right, int):
            _allow_digits((left.bit_length() - 1) * right * 0.3)
        elif operator == "*":
            for repeated, times in ((left, right), (right, left)):
                if isinstance(times, int) and isinstance(repeated, str | bytes | list | tuple):
                    budget.allow(budget.measure(repeated) * times)
        return _checked(context, super().call_binop(context, operator, left, right))

    def call(self, context: Context, callee: Any, /, *arguments: Any, **named: Any) -> Any:
        method = getattr(callee, "__wrapped__", callee)  # The sandbox wraps str.format.
        name = getattr(method, "__name__", "")
        if name == "join":
            arguments = tuple(list(each) if isinstance(each, Iterator) else each for each in arguments)
        given = [*arguments, *(value for key, value in named.items() if not key.startswith("_"))]
        if "gettext" in name:  # Each fills in its text with the % operator.
            for text in arguments:
                _refuse_long_result("%", text, given[len(arguments) :])
        _refuse_long_result(name, getattr(method, "__self__", None), given)
        return _checked(context, super().call(context, callee, *arguments, **named))
