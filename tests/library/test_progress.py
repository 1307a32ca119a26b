import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import narxis
from narxis.library.display import progress
from testbed.systems import SYSTEMS

DATA = SYSTEMS["S2"].realise(0, 300)
ENDLESS = {"algorithm": {"name": "metamss", "max_iter": 100_000}, "candidates": {"degree": 4}}


@pytest.fixture(autouse=True)
def default_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.fixture(params=["long", "short"])
def is_long(request, monkeypatch):
    monkeypatch.setattr(progress, "LONG_WORK_SECONDS", 0 if request.param == "long" else 1e9)
    return request.param == "long"


def pressing_ctrl_c(times):
    presses = iter(range(times))

    def press(state):
        if state.iteration:
            for _ in presses:
                signal.raise_signal(signal.SIGINT)

    return press


def test_ctrl_c_keeps_the_best_model_of_long_work_and_breaks_off_short_work(is_long):
    if is_long:
        with pytest.warns(UserWarning, match="best model so far"):
            result = narxis.identify(DATA, progress=pressing_ctrl_c(1), **ENDLESS)
        assert result.partial
        assert result.model.predict(DATA).metrics["y"].rmse
    with pytest.raises(KeyboardInterrupt):
        narxis.identify(DATA, progress=pressing_ctrl_c(1 + is_long), **ENDLESS)


def test_long_work_draws_a_bar_on_a_terminal_and_wipes_it(is_long, capsys, monkeypatch):
    narxis.identify(DATA, algorithm="floating")
    assert "%" not in capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    narxis.identify(DATA, algorithm="floating", progress=False)
    assert capsys.readouterr().err == ""
    narxis.identify(DATA, algorithm="floating")
    drawn = capsys.readouterr().err
    assert ("%" in drawn, drawn.endswith(" \r")) == (is_long, is_long)


def test_a_job_runs_on_any_thread():
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(narxis.identify, DATA, algorithm="frols").result().partial
