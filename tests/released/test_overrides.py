"""Every template file, block and variable that 0.1.0 let a course override is still accepted."""

from itertools import product

from jinja2 import meta, nodes

from engine.wording import SHIPPED, Wording

ENVIRONMENT = Wording().environment


def parsed(path):
    return ENVIRONMENT.parse(path.read_text("utf-8"))


def variables(*body):
    return meta.find_undeclared_variables(nodes.Template(list(body)).set_environment(ENVIRONMENT))


def test_a_copy_of_every_template_passes_the_check(released):
    wording = Wording(released)
    wording.check()
    assert len(wording.overridden) == 51


def test_a_block_may_still_use_the_variables_of_any_other(released):
    """A phrase can be given more than its shipped wording uses, so 0.1.0 accepted all of these anywhere."""
    names = set().union(*(variables(*parsed(path).body) for path in released.glob("templates/en/*.txt")))
    (released / "bio/templates/en/student.txt").write_text(
        f"{{% block welcome %}}{{{{ [{', '.join(sorted(names))}] }}}}{{% endblock %}}"
    )
    Wording(released / "bio").check()
    assert len(names) > 100


def test_shipped_wording_imports_no_macro_that_a_copy_from_then_would_lack(released):
    """An override of a file of macros takes the place of the whole file."""
    for path in SHIPPED.rglob("*.txt"):
        tree = parsed(path)
        for found, locale in product(tree.find_all((nodes.Import, nodes.FromImport)), ("en", "zh")):
            # The name is a constant, or: locale ~ "/staff_words.txt"
            parts = getattr(found.template, "nodes", [found.template])
            imported = "".join(getattr(part, "value", locale) for part in parts)
            if not (old := released / "templates" / imported).exists():
                continue
            if isinstance(found, nodes.FromImport):
                used = {name if isinstance(name, str) else name[0] for name in found.names}
            else:
                reads = tree.find_all(nodes.Getattr)
                used = {read.attr for read in reads if getattr(read.node, "name", "") == found.target}
            had = {macro.name for macro in parsed(old).find_all(nodes.Macro)}
            had |= {name.name for name in parsed(old).find_all(nodes.Name) if name.ctx == "store"}
            assert used <= had, path
