"""The main path in Firefox. It needs Firefox and geckodriver, and so runs only when it is named:

pytest tests/api/web/in_firefox.py
"""

import re
import subprocess

import httpx
import pytest

from testbed.backends import wait_until
from tests.api.web.driving import DROP, HEATER
from tests.programs import require

PATIENCE_S = 300
"""The first job may have to compile kernels."""


@pytest.fixture
def firefox(tmp_path):
    """Sends a WebDriver command to a headless Firefox that downloads into `tmp_path`."""
    options = {
        "binary": require("firefox-esr", "firefox"),
        "args": ["-headless"],
        "prefs": {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)},
    }
    wanted = {"moz:firefoxOptions": options, "timeouts": {"implicit": 1000 * PATIENCE_S}}
    command = [require("geckodriver"), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as driver:
        address = re.search(r"127\.0\.0\.1:\d+", driver.stdout.readline())[0]

        def send(route, **body):
            reply = httpx.post(f"http://{address}/session{route}", json=body, timeout=None)
            assert reply.is_success, reply.text
            return reply.json()["value"]

        try:
            session = send("", capabilities={"alwaysMatch": wanted})["sessionId"]
            yield lambda route, **body: send(f"/{session}/{route}", **body)
            httpx.delete(f"http://{address}/session/{session}", timeout=PATIENCE_S)
        finally:
            driver.terminate()


def test_a_dropped_file_becomes_a_model_that_predicts_and_is_exported(firefox, server, tmp_path):
    def find(xpath):
        return firefox("element", using="xpath", value=xpath)

    def click(label):
        [element] = find(f"//button[.='{label}']").values()
        firefox(f"element/{element}/click")

    firefox("url", url=server.url)
    zone = find("//label[@class='drop']")
    firefox("execute/sync", script=f"({DROP})(...arguments)", args=[zone, {"heater.csv": HEATER}])
    click("Run")
    find("//section[@aria-label='Equation'][contains(., 'Good.')]")
    for title in ("Measured against simulated", "Step response"):
        find(f"//section[@aria-label='{title}']//*[@class='js-line']")
    for label in ("Use", "Predict", "Download CSV", "Python"):
        click(label)

    def saved():
        return sorted(path.suffix for path in tmp_path.iterdir()) == [".csv", ".py"]

    wait_until(saved, PATIENCE_S)
    assert "def simulate" in (tmp_path / "narxis_model.py").read_text()
    assert next(tmp_path.glob("*.csv")).read_text().startswith("row,y,y measured,u\n")
