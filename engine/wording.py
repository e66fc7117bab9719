"""Templates: the shipped wording and pages, under a course's overrides."""

import hashlib
import re
import traceback
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from types import CodeType
from typing import Any

from jinja2 import (
    BaseLoader,
    Environment,
    FileSystemLoader,
    StrictUndefined,
    Template,
    TemplateSyntaxError,
    meta,
    nodes,
    select_autoescape,
)
from jinja2.bccache import Bucket, BytecodeCache
from jinja2.loaders import split_template_path
from jinja2.sandbox import SandboxedEnvironment

from engine.course.settings import LANGUAGES
from engine.errors import InputError
from engine.rendering_limits import PAGE, PHRASE, BoundedEnvironment, Budget, RunawayError
from engine.translation import LANGUAGE_FILTERS, SHIPPED, install_translations
from engine.trial_rendering import try_out

__all__ = ["SHIPPED", "Wording"]

PHRASES = "phrases"
"""The folder of wording that is written once for all languages. A course overrides it in en/ or zh/."""
SUFFIXES = {".txt", ".html", ".css", ".js", ".toml", ".po"}
MOST_BYTES = 500_000
"""In one file of a course's own."""
OPTIONS: dict[str, Any] = {
    "undefined": StrictUndefined,
    "autoescape": select_autoescape(["html"]),
    "trim_blocks": True,
    "lstrip_blocks": True,
    "auto_reload": False,
}


def _full_stop(text: str) -> str:
    """Someone's words as a finished sentence."""
    stop = "。" if any("\u4e00" <= letter <= "\u9fff" for letter in text) else "."
    return text if not text or text.rstrip("\"”')）")[-1:] in ".!?…:。！？：" else text + stop


FILTERS: dict[str, Any] = {"full_stop": _full_stop, **LANGUAGE_FILTERS}


def _shipped_as(name: str) -> list[str]:
    """The shipped files that a name stands for. "zh/staff.txt" is made of all those in phrases/staff/."""
    language, _, file = name.partition("/")
    paths = [SHIPPED / name]
    if language in LANGUAGES:
        shared = SHIPPED / PHRASES / file
        paths += [shared, *sorted(shared.with_suffix("").glob(f"*{shared.suffix}"))]
    return [path.relative_to(SHIPPED).as_posix() for path in paths if path.is_file()]


@cache
def _blocks_in(shipped_file: str) -> list[str]:
    """Found without compiling the file, which takes far longer."""
    return re.findall(r"{%[-+]?\s*block\s+(\w+)", (SHIPPED / shipped_file).read_text("utf-8"))


class _CompiledOnce(BytecodeCache):
    """Lets every course, and every new version of its folder, share the compiled shipped templates."""

    def __init__(self) -> None:
        self._code: dict[tuple[str, str], CodeType | None] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key, bucket.checksum] = bucket.code


_COMPILED = _CompiledOnce()
_FOUND_SOUND: set[str] = set()
"""The digests of wordings that have passed `check`, which takes a second if every file is overridden."""


class _ShippedLoader(FileSystemLoader):
    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        return super().get_source(environment, next(iter(_shipped_as(template)), template))


class _Loader(BaseLoader):
    """Finds a course's own file before the shipped one, and compiles it so that it counts its steps."""

    def __init__(self, overrides: Path | None) -> None:
        self._overrides = overrides
        self.shipped = _ShippedLoader(SHIPPED, encoding="utf-8-sig")

    @cached_property
    def bounded(self) -> BoundedEnvironment:
        environment = BoundedEnvironment(FILTERS, loader=self, **OPTIONS)
        install_translations(environment)
        return environment

    def load(
        self, environment: Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> Template:
        if not (self._overrides and (path := self._overrides.joinpath(*split_template_path(name))).is_file()):
            return self.shipped.load(environment, name, globals)
        if path.stat().st_size > MOST_BYTES:
            raise InputError(
                f"{path} is larger than {MOST_BYTES:,} bytes, which is the limit for a template."
            )
        try:
            own = FileSystemLoader(self._overrides, encoding="utf-8-sig")
            return own.load(self.bounded, name, self.bounded.globals)
        except (RecursionError, SyntaxError):
            raise InputError(f"{path} has too many things inside each other. Simplify it.") from None


class Wording:
    """Renders templates. Values are never read as templates, and are escaped in .html files."""

    def __init__(self, course_folder: Path | None = None) -> None:
        self.overrides = course_folder.resolve() / "templates" if course_folder else None
        self.roots = [root for root in (self.overrides, SHIPPED) if root]
        loader = _Loader(self.overrides)
        self.environment = SandboxedEnvironment(loader=loader, bytecode_cache=_COMPILED, **OPTIONS)
        self.environment.filters |= FILTERS
        install_translations(self.environment)
        self._loader = loader
        self._runaways: dict[tuple[str, str], str] = {}
        self._files: dict[tuple[Path, str], Template] = {}
        self._holders: dict[tuple[str, str], Template] = {}

    @property
    def overridden(self) -> list[str]:
        """The paths of the course's own templates."""
        return _files(self.overrides) if self.overrides else []

    def render(self, path: str, language: str = "en", /, **values: object) -> str:
        """A whole file, such as "pages/preview.html"."""
        with self._blaming_overrides(), Budget(PAGE):
            return self.environment.get_template(path).render(values, locale=language)

    def say(self, phrase: str, language: str = "en", /, **values: object) -> str:
        """One block of a file: "student.welcome" is the block `welcome` of LANGUAGE/student.txt, and
        "staff.held" is the block `held` of a file in phrases/staff/.

        An override may hold only the blocks that it changes. English stands in for a missing translation.
        """
        file, _, block = phrase.rpartition(".")
        key = phrase, language
        try:
            if key not in self._holders:
                if key in self._runaways:
                    raise InputError(self._runaways[key])
                self._holders[key] = self._holder(file, block, language)
            template = self._holders[key]
            context = template.new_context({**values, "locale": language})
            with Budget(PHRASE):
                return "".join(template.blocks[block](context)).strip()
        except RunawayError as error:
            # It is not run again: a class's replies would each wait for it.
            self._holders.pop(key, None)
            self._runaways[key] = str(self._blamed(error))
            raise InputError(self._runaways[key]) from None
        except Exception as error:
            raise self._blamed(error) from None

    def check(self) -> None:
        """Refuse an override that does not parse, overrides nothing or uses a name that does not exist."""
        if self.overrides is None:
            return
        replaced = {name: _replaced_by(self.overrides, name) for name in self.overridden}
        if not replaced or (digest := self.digest()) in _FOUND_SOUND:
            return
        for name, originals in replaced.items():
            with self._blaming_overrides():
                self._load(self.overrides, name)
            for line, fault in self._faults(self.overrides / name, originals):
                raise InputError(f"{self.overrides / name}, line {line}: {fault}")
            with self._blaming_overrides():
                try_out(self._loader.bounded, self.overrides / name)
        if digest == self.digest():
            _FOUND_SOUND.add(digest)

    def digest(self) -> str:
        """Changes when any wording does."""
        digest = hashlib.sha256()
        for root in self.roots:
            for name in _files(root):
                digest.update(name.encode() + (root / name).read_bytes())
        return digest.hexdigest()

    @contextmanager
    def _blaming_overrides(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise self._blamed(error) from None

    def _blamed(self, error: Exception) -> Exception:
        """A failure inside a course's own template as an error with its file and line. Any other as it is."""
        if isinstance(error, InputError):
            return error
        if isinstance(error, TemplateSyntaxError):
            return InputError(f"{error.filename}, line {error.lineno}: {error.message}")
        if isinstance(error, UnicodeDecodeError):
            return InputError(f"A file in {self.overrides} is not UTF-8 text. Save it as UTF-8.")
        problem = "this calls itself without end." if isinstance(error, RecursionError) else error
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            file = Path(frame.f_code.co_filename)
            if self.overrides and file.is_relative_to(self.overrides):
                if template := frame.f_globals.get("__jinja_template__"):
                    line = template.get_corresponding_lineno(line)
                return InputError(f"{file}, line {line}: {problem}")
        return error

    def _holder(self, file: str, block: str, language: str) -> Template:
        for name in (f"{language}/{file}.txt", f"en/{file}.txt"):
            own = [(self.overrides, name)] if self.overrides and (self.overrides / name).exists() else []
            shipped = [(SHIPPED, each) for each in _shipped_as(name) if block in _blocks_in(each)]
            for root, path in [*own, *shipped]:
                if block in (template := self._load(root, path)).blocks:
                    return template
        raise KeyError(f"no template has {file}.{block}")

    def _load(self, root: Path, name: str) -> Template:
        if (root, name) not in self._files:
            loader = self._loader.shipped if root == SHIPPED else self._loader
            self._files[root, name] = loader.load(self.environment, name, self.environment.globals)
        return self._files[root, name]

    def _faults(self, override: Path, originals: list[Path]) -> Iterator[tuple[int, str]]:
        """What Jinja would pass over in silence, or find only on the day that its branch is reached."""
        own, *shipped = (
            self._loader.bounded.parse(path.read_text("utf-8-sig")) for path in (override, *originals)
        )
        for step in own.find_all(nodes.Filter):
            if step.name not in self.environment.filters:
                yield step.lineno, f"there is no filter named {step.name}."
        blocks = sorted({block.name for tree in shipped for block in tree.find_all(nodes.Block)})
        if override.suffix != ".txt" or not blocks:
            return
        for node in own.body:
            if isinstance(node, nodes.Block):
                if node.name not in blocks:
                    yield node.lineno, f"no block is named {node.name}. This file has: {', '.join(blocks)}."
            elif line := _first_content(node):
                yield line, f"this would never be used. Put it inside one of the blocks: {', '.join(blocks)}."
        usual = set().union(*map(meta.find_undeclared_variables, shipped))
        unusual = meta.find_undeclared_variables(own) - usual
        for variable in own.find_all(nodes.Name):
            # A phrase may be given more than its shipped wording uses, so only unheard-of names are refused.
            if variable.name in unusual and variable.name not in self._shipped_variables:
                yield variable.lineno, f"'{variable.name}' is undefined. Try: {', '.join(sorted(usual))}."

    @cached_property
    def _shipped_variables(self) -> set[str]:
        paths = [*SHIPPED.glob("en/*.txt"), *SHIPPED.glob(f"{PHRASES}/**/*.txt")]
        trees = (self.environment.parse(path.read_text("utf-8")) for path in paths)
        # A subject is still given `kinds`, for the courses whose own wording reads it.
        return {"kinds", *(variable.name for tree in trees for variable in tree.find_all(nodes.Name))}


def _replaced_by(overrides: Path, name: str) -> list[Path]:
    """The shipped files that one of a course's own stands in for. If there are none, it is refused."""
    folder, _, file = name.partition("/")
    if folder == PHRASES or name.endswith(".po"):
        raise InputError(
            f"{overrides / name} would never be used. Put the blocks that you change in a file"
            " for one language, such as en/staff.txt for those of phrases/staff/."
        )
    english = _shipped_as(f"en/{file}") if folder in LANGUAGES else []
    if not (originals := [SHIPPED / each for each in {*_shipped_as(name), *english}]):
        raise InputError(f"{overrides / name} overrides nothing. Give it the path of a file in {SHIPPED}.")
    return originals


def _first_content(node: nodes.Node) -> int | None:
    """The line on which a node has anything but white space."""
    for part in node.nodes if isinstance(node, nodes.Output) else [node]:
        if not isinstance(part, nodes.TemplateData):
            return part.lineno
        if part.data.strip():
            return part.lineno + part.data.removesuffix(part.data.lstrip()).count("\n")
    return None


def _files(root: Path) -> list[str]:
    found = (path for path in root.rglob("*") if path.suffix in SUFFIXES and not path.name.startswith("."))
    return sorted(path.relative_to(root).as_posix() for path in found)
