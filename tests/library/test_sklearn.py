import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import narxis
from narxis.sklearn import NarxRegressor
from testbed.systems import SYSTEMS

DATA = SYSTEMS["S2"].realise(0, 400)
X, Y = DATA["u"][:, None], DATA["y"]
SMALL = {"algorithm": "frols", "output_lags": 1, "input_lags": 1, "degree": 3}


def test_it_fits_the_librarys_model_and_is_cloned_and_pickled():
    fitted = NarxRegressor(**SMALL).fit(X, Y)
    candidates = {"output_lags": 1, "input_lags": 1, "degree": 3}
    assert fitted.model_ == narxis.identify(DATA, algorithm="frols", candidates=candidates).model
    assert clone(fitted).get_params() == fitted.get_params()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), fitted.predict(X))


@pytest.mark.parametrize("scoring", [None, "neg_mean_squared_error"])
def test_a_grid_search_over_a_pipeline_finds_the_degree(scoring):
    pipeline = make_pipeline(StandardScaler(), NarxRegressor(**SMALL))
    grid = {"narxregressor__degree": np.arange(1, 4)}
    search = GridSearchCV(
        pipeline, grid, cv=TimeSeriesSplit(3), scoring=scoring, error_score="raise"
    )
    assert search.fit(X, Y).best_params_ == {"narxregressor__degree": 3}


def test_a_prediction_starts_where_the_data_does():
    inputs = np.random.default_rng(0).normal(size=(200, 1))
    start = {"y": [5.0], "u": [0.0]}
    outputs = narxis.load("y(k) = 0.95*y(k-1) + u(k-1)").predict(inputs, initial=start)["y"]
    fitted = NarxRegressor(**SMALL | {"degree": 1}).fit(inputs[:100], outputs[:100])
    np.testing.assert_allclose(fitted.predict(inputs[:100]), outputs[:100], atol=1e-8)
    np.testing.assert_allclose(fitted.predict(inputs[100:]), outputs[100:], atol=1e-8)
    np.testing.assert_allclose(
        fitted.predict(inputs[150:], outputs[150:]), outputs[150:], atol=1e-8
    )
    assert fitted.score(inputs[150:], outputs[150:]) == pytest.approx(1)


def test_features_keep_their_names_and_outputs_their_shape_through_gaps():
    frame = pd.DataFrame({"time": np.arange(400.0) ** 2, "y": DATA["u"]})
    outputs = np.column_stack((Y, np.roll(DATA["u"], 1)))
    outputs[[50, 298]] = np.nan
    fitted = NarxRegressor(**SMALL).fit(frame[:300], outputs[:300])
    assert (fitted.model_.inputs, fitted.model_.outputs) == (["time", "y"], ["y1", "y2"])
    predicted = fitted.predict(frame[300:])
    assert predicted.shape == (100, 2)
    assert np.isfinite(predicted).all()
    assert fitted.fit(frame, Y).model_.outputs == ["target"]
    with pytest.raises(ValueError, match="400 rows, but y has 399"):
        fitted.fit(frame, outputs[1:])
