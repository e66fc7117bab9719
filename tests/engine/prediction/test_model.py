import pickle
from functools import partial

import numpy as np
import pytest
from safetensors.numpy import save

from engine.course.settings import CourseSettings, read_settings
from engine.course.signals import NAMES
from engine.errors import InputError
from engine.folder.made_up import made_up_class
from engine.model_file import model_bytes
from engine.prediction.model import (
    FORMAT,
    KIND,
    SHIPPED,
    load_model,
    model_content,
    model_for,
    run,
    shipped_model,
)
from engine.prediction.network import on_arrays
from engine.prediction.term import Term
from tests.engine.prediction.classes import course_folder


@pytest.mark.parametrize(("recipe", "runs"), [("default", 17), ("paper", 6)])
def test_a_shipped_model_says_what_it_was_trained_on(recipe, runs):
    card = shipped_model(recipe).card
    assert (card.recipe, card.signals, len(card.pretrained_on)) == (recipe, NAMES, runs)
    assert all(name.startswith("oulad-") for name in card.pretrained_on)
    assert "Kuzilek" in card.credit


def test_a_model_survives_its_file_and_the_trip_to_a_worker(tmp_path):
    model = shipped_model().amended(offset=0.5)
    (tmp_path / "model").write_bytes(model_content(model))
    assert load_model(tmp_path / "model").digest == pickle.loads(pickle.dumps(model)).digest == model.digest
    assert model.digest != shipped_model().digest


def test_numpy_predicts_what_torch_trains():
    model, table = shipped_model(), made_up_class(50, 20, seed=0)
    inputs = model.inputs(Term.of(table, CourseSettings(name="Biology", weeks=20)))
    by_numpy, by_torch = run(model.forward(), inputs), run(partial(on_arrays, model.network()), inputs)
    assert by_numpy.std() > 1
    np.testing.assert_allclose(by_numpy, by_torch, atol=1e-5)


def bad_files():
    good, model = (SHIPPED / "default.safetensors").read_bytes(), shipped_model()
    card = model.card.model_dump()
    return {
        "empty": b"",
        "cut short": good[:-100],
        "one bit flipped": good[:-9] + bytes([good[-9] ^ 1]) + good[-8:],
        "someone else's": save({"weight": np.zeros(3)}),
        "another kind": model_bytes("grade", FORMAT, model.weights, card),
        "a later format": model_bytes(KIND, FORMAT + 1, model.weights, card),
        "other shapes": model_bytes(KIND, FORMAT, shipped_model("paper").weights, card),
        "other signals": model_bytes(KIND, FORMAT, model.weights, card | {"signals": ["steps"]}),
    }


def test_a_corrupt_or_foreign_file_is_refused_by_name(tmp_path):
    for name, content in bad_files().items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=name):
            load_model(tmp_path / name)


def test_an_override_comes_before_the_courses_own_model(tmp_path):
    folder = course_folder(tmp_path / "now", made_up_class(5, 4, seed=0), 'model = "own"')
    (folder / "own").write_bytes(model_content(shipped_model().amended(offset=1.0)))
    (tmp_path / "other").write_bytes(model_content(shipped_model().amended(offset=2.0)))
    settings = read_settings(folder)
    assert model_for(folder, settings).card.offset == 1
    assert model_for(folder, settings, tmp_path / "other").card.offset == 2


def test_the_fail_rate_comes_from_the_history(tmp_path):
    course_folder(tmp_path / "before", made_up_class(200, 4, seed=0, fail_rate=0.1))
    folder = course_folder(tmp_path / "now", made_up_class(5, 4, seed=0), 'history = ["../before"]')
    assert model_for(folder, read_settings(folder)).card.fail_rate == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("history", ["../nowhere", "."])
def test_a_history_must_be_another_terms_folder(tmp_path, history):
    folder = course_folder(tmp_path / "now", made_up_class(5, 4, seed=0), f'history = ["{history}"]')
    with pytest.raises(InputError, match="not the folder of another term"):
        model_for(folder, read_settings(folder))
