from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine.errors import InputError
from engine.grades.choices import FitSettings
from engine.grades.learners.network import Weights, backward, forward, initial_weights
from engine.grades.learners.published import train_published
from engine.grades.learners.regularised import train_regularised
from engine.grades.learners.ridge import PENALTIES, fit_ridge

ALL = np.arange(12)


def test_back_propagation_gives_the_gradient_of_a_sigmoid_network():
    random = np.random.default_rng(0)
    weights = Weights(*(array.astype(float) for array in initial_weights([1], 3, 7, 1, random)))
    inputs, slope = random.normal(size=(4, 9)), random.normal(size=(1, 1, 9))

    def loss():
        return ((weights.output @ (1 / (1 + np.exp(-weights.hidden @ inputs))) + weights.bias) * slope).sum()

    gradients = backward(weights, inputs, forward(weights, inputs)[0], slope)
    for array, gradient in zip(weights, gradients, strict=True):
        for place in np.ndindex(array.shape):
            before = loss()
            array[place] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[place], abs=1e-4)


def test_each_published_network_stops_at_its_own_goal(made_up):
    samples = [made_up(132), made_up(50, seed=2)]
    descents = train_published(samples, [ALL, ALL], FitSettings(goal=0.01))
    assert len(descents[0].errors) != len(descents[1].errors)
    for sample, descent in zip(samples, descents, strict=True):
        assert descent.errors[-1] <= 0.01 < descent.errors[-2]
        assert descent.epochs_to(0.01) == len(descent.errors) - 1
        assert descent.epochs_to(0.001) is None
        misses = (descent.network.predict(sample.inputs) - sample.grades) / np.ptp(sample.grades)
        assert (misses**2).mean() == pytest.approx(descent.errors[-1], rel=1e-4)


def test_the_published_network_stops_after_its_epochs(made_up):
    [descent] = train_published([made_up()], [ALL], FitSettings(epochs=30, hidden=4))
    assert len(descent.errors) == 31
    assert descent.network.hidden.shape == (1, 4, 13)


def test_a_learning_rate_that_diverges_is_refused(made_up):
    with pytest.raises(InputError, match="Lower --learning-rate"):
        train_published([made_up()], [ALL], FitSettings(learning_rate=10))


def test_regularised_networks_overfit_noise_less_than_the_published_one(made_up):
    noise, later = made_up(40, strength=0), made_up(1000, seed=2, strength=0)
    default, _ = train_regularised(noise, ALL, 7, np.random.default_rng(0))
    published = train_published([noise], [ALL], FitSettings())[0].network
    errors = [np.mean((model.predict(later.inputs) - later.grades) ** 2) for model in (default, published)]
    assert errors[0] < min(errors[1], 1.15 * later.grades.var())


def test_a_column_that_is_constant_in_training_changes_nothing(made_up):
    sample = made_up()
    flat = replace(sample, inputs=np.where(ALL == 0, 0.1, sample.inputs))
    for model in (
        train_regularised(flat, ALL, 7, np.random.default_rng(0))[0],
        train_published([flat], [ALL], FitSettings(epochs=50))[0].network,
        fit_ridge(flat)[0],
    ):
        assert model.predict(sample.inputs) == pytest.approx(model.predict(flat.inputs))


def test_ridge_agrees_with_scikit_learn(made_up):
    sample = made_up(50)
    reference = make_pipeline(StandardScaler(), RidgeCV(PENALTIES)).fit(sample.inputs, sample.grades)
    ridge, unseen = fit_ridge(sample)
    assert ridge.predict(sample.inputs) == pytest.approx(reference.predict(sample.inputs))
    assert np.mean((unseen - sample.grades) ** 2) == pytest.approx(-reference[-1].best_score_)
