"""What a user does on the page."""

import numpy as np

from tests.programs import ROOT

HEATER = (ROOT / "examples/heater.csv").read_text()
U, Y = np.loadtxt(HEATER.splitlines()[1:], delimiter=",").T
DROP = """(zone, texts) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(texts)) {
        dataTransfer.items.add(new File([text], name));
    }
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def csv_of(**columns):
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return "\n".join([",".join(columns), *rows])


def store(server, text, name="heater.csv"):
    return server.http.post("/v1/datasets", params={"filename": name}, content=text).json()["id"]


def finished_job(server, dataset, **request):
    request = {"data": {"dataset": dataset}, "algorithm": {"name": "frols"}, **request}
    job = server.http.post("/v1/jobs", json=request, headers={"Prefer": "wait=600"}).json()
    assert job.get("model_id"), job
    return job


def drop(page, texts):
    page.locator(".drop").evaluate(DROP, texts)


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def field(page, name):
    return page.locator(f"[name='{name}']")


def plotted(scope):
    """The y values of each trace of a card's chart, once it is drawn."""
    chart = scope.locator(".js-plotly-plot").first
    return chart.evaluate("chart => chart.data.map(trace => trace.y)")


def choose_files(page, texts):
    files = [{"name": n, "mimeType": "text/csv", "buffer": t.encode()} for n, t in texts.items()]
    page.locator("input[type=file]").last.set_input_files(files)


def choose_file(page, text, name="heater.csv"):
    choose_files(page, {name: text})


def run(page, algorithm=None):
    if algorithm:
        field(page, "algorithm").select_option(algorithm)
    button(page, "Run").click()


def download(page, label):
    with page.expect_download() as started:
        button(card(page, "Export"), label).click()
    return started.value


def downloaded_table(page):
    with page.expect_download() as started:
        button(page, "Download CSV").click()
    header, *lines = started.value.path().read_text().splitlines()
    return dict(zip(header.split(","), np.genfromtxt(lines, delimiter=",").T, strict=True))
