import pytest

from engine.names import name_keys


@pytest.mark.parametrize(
    ("written", "typed"),
    [("Chloé Dubois", "dubois, chloe"), ("Søren O’Neill", "Soren ONeill"), ("Łucja Weiß", "LUCJA WEISS")],
)
def test_a_name_is_the_same_without_its_accents(written, typed):
    assert name_keys(written) == name_keys(typed)
