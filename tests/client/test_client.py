import subprocess
import sys
from datetime import datetime, timedelta

import httpx
import numpy as np
import polars as pl
import pytest

import narxis
from narxis.client import Client, Refused
from narxis.core.errors import InvalidInput
from testbed.plants import linear_system
from testbed.systems import SYSTEMS

FROLS = {"algorithm": "frols", "candidates": {"output_lags": 1, "input_lags": 1, "degree": 3}}
ENDLESS = {"algorithm": {"name": "metamss", "max_iter": 100_000}, "candidates": {"degree": 4}}
DATA = SYSTEMS["S2"].realise(0)


class Recording(httpx.HTTPTransport):
    """Keeps each request, and can lose the reply to the first job posted."""

    def __init__(self, lose_a_reply=False):
        super().__init__()
        self.requests, self.lose_a_reply = [], lose_a_reply

    def handle_request(self, request):
        self.requests.append(request)
        response = super().handle_request(request)
        if self.lose_a_reply and request.url.path == "/v1/jobs":
            self.lose_a_reply = False
            response.close()
            raise httpx.ReadError("lost")
        return response


@pytest.fixture
def client(server):
    with Client(server.url) as connected:
        yield connected


def coefficients(result):
    return {term.name: term.coefficient for term in result.equations[0].terms}


def test_importing_the_client_loads_neither_numba_nor_the_server():
    heavy = {"numba", "scipy", "polars", "fastapi", "sqlalchemy", "celery"}
    code = f"import sys, narxis.client; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_arrays_frames_files_and_datasets_give_the_same_model(client, tmp_path):
    path = tmp_path / "record.csv"
    pl.DataFrame(DATA).write_csv(path)
    wanted = coefficients(client.identify(DATA, **FROLS))
    assert SYSTEMS["S2"].terms <= set(wanted)
    stored = client.upload(DATA)
    columns = {name: column.reshape(-1, 1) for name, column in DATA.items()}
    forms = [path, str(path), pl.DataFrame(DATA), pl.DataFrame(DATA).to_numpy(structured=True)]
    for data in [*forms, columns, stored, {"dataset": stored.id}, [DATA]]:
        assert coefficients(client.identify(data, **FROLS)) == wanted


def test_signals_in_separate_files_are_joined_and_sliced(client, tmp_path):
    paths = {name: tmp_path / f"{name}.txt" for name in DATA}
    for name, path in paths.items():
        np.savetxt(path, DATA[name])
    wanted = coefficients(client.identify(DATA, **FROLS))
    assert coefficients(client.identify(paths, inputs="u", outputs="y", **FROLS)) == wanted

    stored = client.upload(DATA)
    wanted = coefficients(client.identify({"dataset": stored, "stop": 200}, **FROLS))
    signals = {"u": client.upload(paths["u"]), "y": {"dataset": stored, "column": "y"}}
    assert coefficients(client.identify({"signals": signals, "stop": 200}, **FROLS)) == wanted


def test_a_job_that_cannot_be_sent_leaves_no_upload(client, server, tmp_path):
    pl.DataFrame(DATA).write_csv(tmp_path / "first.csv")
    before = server.http.get("/v1/datasets").json()
    with pytest.raises(FileNotFoundError):
        client.submit([tmp_path / "first.csv", tmp_path / "absent.csv"])
    assert server.http.get("/v1/datasets").json() == before


def test_large_arrays_travel_in_binary_with_their_names_and_gaps(server):
    columns = SYSTEMS["S2"].realise(1, 15_000)
    columns["y"][100] = np.nan
    data = {"flow (l/s)": columns["u"], "file": columns["y"]}
    transport = Recording()
    with Client(server.url, transport=transport) as client:
        result = client.identify(data, outputs=["file"], **FROLS)
        prediction = client.predict(result.model_id, data, horizon=1)
    assert result.model.inputs == ["flow (l/s)"]
    assert prediction.outputs["file"].count(None) == 2
    assert max(len(request.content) for request in transport.requests) < 8.1 * 30_000
    assert transport.requests[-1].method == "DELETE"


@pytest.mark.parametrize("rows", [300, 8000])
def test_a_column_of_dates_becomes_the_time_axis(client, rows):
    stamps = [datetime(2024, 1, 1) + timedelta(seconds=2 * k) for k in range(rows)]
    frame = pl.DataFrame({"logged": stamps, **SYSTEMS["S2"].realise(0, rows)})
    model = client.identify(frame, **FROLS).model
    assert (model.inputs, model.sample_period) == (["u"], 2)


def test_a_model_is_imported_run_examined_exported_refitted_and_deleted(client):
    model = client.import_model("y(k) = 0.5*y(k-1) + u(k-1)")
    initial = {"y": np.array([4]), "u": [np.float32(0)]}
    prediction = client.predict(model.id, {"u": [1, 1, 1]}, initial=initial, warmup=np.int64(0))
    assert prediction.outputs == {"y": [2, 2, 2]}
    assert client.insight(model.id, points=1).curves[0].gains == {"y": [2]}
    assert "narxis_step" in client.export(model.id, "c")
    assert "float *y" in client.export(model.id, "header", prefix="rig", precision="single")
    assert client.import_model(client.model(model.id)).equations == model.equations
    refitted = client.wait(client.refit(model.id, DATA).id)
    assert set(coefficients(refitted)) == {"y(k-1)", "u(k-1)"}
    client.delete_model(model.id)
    with pytest.raises(Refused) as caught:
        client.model(model.id)
    assert (caught.value.status, caught.value.kind) == (404, "not-found")


def test_a_job_is_followed_and_canceled_and_keeps_its_best_model(client):
    job = client.submit(DATA, **ENDLESS)
    with pytest.raises(TimeoutError):
        client.wait(job.id, timeout=0)
    seen = []

    def follow(state):
        seen.append(state.status)
        if state.progress.iteration and not state.cancel_requested:
            client.cancel(state.id)

    assert client.wait(job.id, on_progress=follow).partial
    assert "running" in seen
    assert seen[-1] == "canceled"


def test_a_lost_reply_does_not_make_a_second_job(server):
    transport, labels = Recording(lose_a_reply=True), {"test": "lost reply"}
    with Client(server.url, transport=transport) as client:
        client.identify(DATA, labels=labels, **FROLS)
        assert [request.method for request in transport.requests[:2]] == ["POST", "POST"]
        (job,) = client.jobs(labels=labels)
        client.delete_job(job.id)
        assert list(client.jobs(labels=labels)) == []


def test_a_refusal_names_its_field(client):
    with pytest.raises(Refused, match="outputs: There is no column 'z'") as caught:
        client.identify(DATA, outputs=["z"])
    assert (caught.value.status, caught.value.kind) == (422, "invalid-input")
    with pytest.raises(Refused, match=r"^candidates\.degree: Input should"):
        client.identify(DATA, candidates={"degree": 0})


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"u": [1, 2], "y": [1]}, "same number of rows"),
        ({"u": ["1", "x"], "y": [1, 2]}, "'u' is not numeric"),
        ({"u": [1, np.inf], "y": [1, 2]}, "infinite at row 1"),
        ({"u": np.ones((2, 2)), "y": [1, 2]}, "one series"),
        ([[1, 2], [3, 4]], "several experiments"),
    ],
)
def test_bad_arrays_are_refused_before_anything_is_sent(client, data, words):
    with pytest.raises(InvalidInput, match=words):
        client.submit(data)


def test_a_reply_stands_for_its_id(client):
    job = client.submit(DATA, **FROLS)
    result = client.wait(job)
    wanted = client.predict(result.model_id, DATA).outputs
    for model in (result, client.job(job), client.model(result)):
        assert client.predict(model, pl.DataFrame(DATA)).outputs == wanted
    assert (
        coefficients(client.wait(client.refit(result, DATA))).keys() == coefficients(result).keys()
    )


def test_a_model_that_is_not_on_the_service_is_told_how_to_get_there(client):
    local = narxis.identify(DATA, **FROLS)
    for model in (local, local.model, local.model.document):
        with pytest.raises(InvalidInput, match="import_model"):
            client.predict(model, DATA)
        assert client.import_model(model).equations[0].text == local.equations[0].text
    with pytest.raises(InvalidInput, match="model comes first"):
        client.predict(DATA, "an-id")
    with pytest.raises(InvalidInput, match="by its id"):
        client.wait(local)


def test_plain_arrays_take_the_names_of_the_model(client):
    result = client.identify({"volts": DATA["u"], "speed": DATA["y"]}, outputs="speed", **FROLS)
    assert client.predict(result, DATA["u"], DATA["y"]).metrics["speed"].rrse < 0.5
    assert client.wait(client.refit(result, (DATA["u"], DATA["y"]))).model.inputs == ["volts"]


def test_a_fleet_is_traced_linearised_and_deleted(client):
    algorithm, labels = {"name": "state_space", "effort": 0.1}, {"unit": "fleet 7"}
    job = client.submit(linear_system(120), algorithm=algorithm, labels=labels, seed=1)
    result = client.wait(job.id)
    (found,) = client.models(labels=labels, runner_up=False)
    assert found == client.model_summary(result)
    assert (found.job_id, found.verdict) == (job.id, result.equations[0].validation.verdict)
    linear = client.linearize(result, {"u": 0.5})
    assert linear.at["y"] == pytest.approx(0.5 / 0.4, abs=0.1)
    assert linear.B.shape == (len(linear.A), 1)
    copy = client.import_model(result, labels=labels)
    client.delete_job(job, cascade=True)
    assert [one.id for one in client.models(labels=labels)] == [copy.id]
