"""Templates that serve every language: Jinja's i18n extension, over the catalogues in templates/.

A catalogue is a file named *.LANGUAGE.po. It is read, and Babel is loaded, only when first needed.
"""

from datetime import datetime
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, pass_context
from jinja2.filters import do_truncate
from jinja2.runtime import Context

import templates
from engine.course.settings import LANGUAGES

SHIPPED = Path(templates.__file__).parent


@cache
def translations(language: str) -> NullTranslations:
    """All of a language's catalogues as one. English stands in for what they lack."""
    if language == "en":
        return NullTranslations()
    from babel.messages import Catalog, mofile, pofile

    merged, compiled = Catalog(language), BytesIO()
    for path in sorted(SHIPPED.rglob(f"*.{language}.po")):
        for message in pofile.read_po(BytesIO(path.read_bytes()), language, abort_invalid=True):
            if message.id:
                merged[message.id] = message
    mofile.write_mo(compiled, merged)
    return GNUTranslations(BytesIO(compiled.getvalue()))


def _language(context: Context) -> str:
    """That of the template's folder, as for an import of zh/staff_words.txt, or else the reader's."""
    folder = (context.name or "").partition("/")[0]
    return folder if folder in LANGUAGES else str(context["locale"])


def install_translations(environment: Environment) -> None:
    """Gives templates `{% trans %}`, `_`, `ngettext`, `pgettext` and `npgettext`."""

    def translator(method: str) -> Any:
        return pass_context(lambda context, *words: getattr(translations(_language(context)), method)(*words))

    environment.add_extension("jinja2.ext.i18n")
    methods = {method: translator(method) for method in ("gettext", "ngettext", "pgettext", "npgettext")}
    environment.install_gettext_callables(**methods, newstyle=True)  # type: ignore[attr-defined]


@pass_context
def _date(context: Context, moment: datetime, pattern: str) -> str:
    """By a Unicode date pattern, such as "EEE d MMM"."""
    from babel.dates import format_datetime

    return format_datetime(moment, pattern, locale=_language(context))


@pass_context
def _listed(context: Context, items: list[object]) -> str:
    return ("、" if _language(context) == "zh" else ", ").join(map(str, items))


@pass_context
def _shortened(context: Context, text: str, length: int) -> str:
    """Cut between words, in a language that has spaces between them."""
    return do_truncate(context.environment, text, length, killwords=_language(context) == "zh")


LANGUAGE_FILTERS: dict[str, Any] = {"date": _date, "listed": _listed, "shortened": _shortened}
