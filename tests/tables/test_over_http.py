import gzip

import numpy as np
import pytest

# Table 2 of the model structure selection chapter of the SysIdentPy book: ERR and coefficient.
DC_MOTOR = {
    "y(k-1)": (9.86000384e-01, 1.36658),
    "u(k-1)": (7.94805130e-03, 525.001),
    "y(k-2)^2": (2.50905908e-03, -5.85771e-05),
    "y(k-1)*u(k-1)": (1.43301039e-03, -0.124270),
    "y(k-2)": (1.02781443e-03, -0.514144),
    "y(k-2)*u(k-1)": (5.35200312e-04, 0.0530008),
    "u(k-2)": (2.79648078e-04, 311.440),
    "y(k-1)*u(k-2)": (1.12211942e-04, -0.0480134),
    "u(k-1)*u(k-2)": (4.54743448e-05, -8.05613),
    "y(k-2)*u(k-2)": (3.25346101e-05, 0.00413810),
    "1": (7.54107553e-06, -56.6526),
    "y(k-1)*y(k-2)": (3.52002717e-06, 1.56786e-04),
    "y(k-1)^2": (6.17373259e-06, -9.01640e-05),
}
LINEAR = {"algorithm": {"name": "frols"}, "candidates": {"terms": ["u(k-1)"]}}


def upload(server, content, **options):
    reply = server.http.post("/v1/datasets", content=content, params=options)
    assert reply.status_code == 201, reply.text
    return reply.json()


def test_the_raw_motor_files_joined_and_sliced_give_the_published_model(server, shared):
    u, y = (upload(server, (shared / "files" / f"{n}_cc.csv").read_bytes()) for n in "xy")
    signals = {"u": {"dataset": u["id"], "column": "c1"}, "y": {"dataset": y["id"]}}
    result = server.run(
        {
            "data": {"signals": signals, "start": 1, "stop": 250_000, "step": 500},
            "candidates": {"output_lags": 2, "input_lags": 2, "degree": 2},
            "algorithm": {"name": "frols", "criterion": "bic", "max_terms": 15},
        }
    )
    terms = result["equations"][0]["terms"]
    assert [term["name"] for term in terms] == list(DC_MOTOR)
    for term, (err, coefficient) in zip(terms, DC_MOTOR.values(), strict=True):
        assert term["err"] == pytest.approx(err, rel=1e-7)
        assert term["coefficient"] == pytest.approx(coefficient, rel=1e-5)
    assert [finding["kind"] for finding in result["data_check"]["findings"]] == [
        "few_levels",
        "weak_excitation",
    ]


def test_a_logger_export_with_a_pause_is_modelled_under_its_own_names(server):
    u = [k * k % 7 for k in range(60)]
    rows = [f"{100 * k};{u[k]};{u[k - 1] / 2}".replace(".", ",") for k in range(60) if k != 30]
    text = "\r\n".join(["Banc 4", "Temps (ms);u;Température (°C)", *rows])
    dataset = upload(server, gzip.compress(text.encode("cp1252")))
    assert (dataset["sample_period"], dataset["time"]["gaps"]) == (0.1, 1)
    model = server.run({"data": {"dataset": dataset["id"]}, **LINEAR})["model"]
    assert (model["inputs"], model["outputs"]) == (["u"], ["Température (°C)"])
    assert model["equations"][0]["terms"][0]["coefficient"] == pytest.approx(0.5, rel=1e-12)
    assert model["sample_period"] == 0.1


def test_a_long_table_of_working_days_gives_a_model_with_a_weekly_lag_and_units(server):
    days = np.busday_offset("2024-01-01", np.arange(80))
    u = np.random.default_rng(0).normal(size=80)
    rows = [f"{day},u,{u[k]},kW\n{day},y,{2 * u[k - 5]},t\n" for k, day in enumerate(days)]
    dataset = upload(server, "date,tag,value,unit\n" + "".join(rows), grid="none")
    job = LINEAR | {"data": {"dataset": dataset["id"]}, "candidates": {"terms": ["u(k-5)"]}}
    model = server.run(job)["model"]
    assert model["equations"][0]["terms"][0]["coefficient"] == pytest.approx(2)
    assert (model["units"], model["sample_period"]) == ({"u": "kW", "y": "t"}, 86_400)
    assert server.http.get(f"/v1/datasets/{dataset['id']}").json() == dataset


def test_irregular_stamps_are_refused_at_submission_unless_resampled(server):
    text = "t,u,y\n" + "".join(f"{k + k % 3 / 4},{k % 5},{k % 7}\n" for k in range(40))
    job = {"data": {"dataset": upload(server, text)["id"]}, **LINEAR}
    reply = server.http.post("/v1/jobs", json=job)
    assert (reply.status_code, "irregular" in reply.json()["detail"]) == (422, True)
    assert server.run(job | {"preparation": {"resample": 1}})["model"]["sample_period"] == 1
