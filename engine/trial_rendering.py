"""Running every branch of an override on stand-in values, to find a runaway before its phrase is needed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jinja2 import Environment, nodes
from jinja2.visitor import NodeTransformer

from engine.rendering_limits import PHRASE, Budget, RunawayError


class _StandIn(int):
    """Passes for a number, a list of that length, a record or a function."""

    def __getattr__(self, name: str) -> "_StandIn":
        if name.startswith(("_", "jinja_")) or name in ("unsafe_callable", "alters_data"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: object, **__: object) -> "_StandIn":
        return self

    def __getitem__(self, key: object) -> "_StandIn":
        # A macro that calls itself on the rest of a list must come to an end.
        return _StandIn(0) if isinstance(key, slice) else self

    def __iter__(self) -> Iterator["_StandIn"]:
        return iter([self] * int(self))

    def __len__(self) -> int:
        return int(self)


class _EveryBranch(NodeTransformer):
    """Drops the conditions, except where one may be what ends a recursion."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        if isinstance(node, nodes.Macro) or (isinstance(node, nodes.For) and node.recursive):
            return node
        super().generic_visit(node)
        return [*node.body, *node.elif_, *node.else_] if isinstance(node, nodes.If) else node


def try_out(environment: Environment, path: Path) -> None:
    """Raises RunawayError or RecursionError. Other failures may be the stand-ins', and are ignored."""
    tree = environment.parse(path.read_text("utf-8-sig"))
    values = {
        name.name: _StandIn(1) for name in tree.find_all(nodes.Name) if name.name not in environment.globals
    }
    code = environment.compile(_EveryBranch().visit(tree), path.name, str(path))
    template = environment.template_class.from_code(environment, code, environment.globals)
    phrases = list(template.blocks.values()) if path.suffix == ".txt" else []
    for render in phrases or [template.root_render_func]:
        try:
            with Budget(PHRASE):
                "".join(render(template.new_context(values)))
        except (RunawayError, RecursionError):
            raise
        except Exception:
            continue
