import importlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from sqlalchemy import make_url

from narxis.core.kernels import jit
from testbed.backends import free_port
from tests.packaging.processes import run_example, running
from tests.programs import ROOT, require

SECRETS = {"NARXIS_API_KEY": "a-key-for-this-test-only", "POSTGRES_PASSWORD": "p@ss/word#1"}


def compose_config(folder, secrets):
    file = ["--file", ROOT / "docker-compose.yml", "--project-directory", folder]
    command = [require("docker-compose"), *file, "config", "--format", "json"]
    return subprocess.run(command, env=secrets, capture_output=True, text=True)


@pytest.fixture
def services(tmp_path):
    done = compose_config(tmp_path, SECRETS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def image_instruction(name):
    """The arguments of the Dockerfile's last instruction of this kind."""
    joined = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    return re.findall(rf"^{name} (.*)", joined, re.MULTILINE)[-1]


def on_this_machine(command, port):
    """The same command, from this environment and on a loopback port."""
    program, *words = command
    here = [word.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1") for word in words]
    return [Path(sys.executable).parent / program, *here]


@pytest.mark.parametrize("absent", SECRETS)
def test_compose_has_no_default_secret(absent, tmp_path):
    done = compose_config(tmp_path, {**SECRETS, absent: ""})
    assert done.returncode != 0
    assert absent in done.stderr


def test_only_the_api_is_published_and_only_on_loopback(services):
    ports = {name: service["ports"] for name, service in services.items() if "ports" in service}
    assert list(ports) == ["api"]
    assert [(port["host_ip"], port["target"]) for port in ports["api"]] == [("127.0.0.1", 8000)]


def test_the_database_is_on_a_named_volume_and_migrated_before_use(services):
    [volume] = services["postgres"]["volumes"]
    assert (volume["source"], volume["target"]) == ("database", "/var/lib/postgresql/data")
    for name in ("api", "worker"):
        condition = services[name]["depends_on"]["migrate"]["condition"]
        assert condition == "service_completed_successfully"


def test_the_compose_commands_serve_a_job_as_plain_processes(
    services, postgres_url, redis_url, tmp_path
):
    port = free_port()

    def local(name):
        environment = dict(services[name]["environment"])
        database = make_url(environment["NARXIS_DATABASE_URL"])
        server = services[database.host]["environment"]
        assert database.username == database.database == server["POSTGRES_USER"]
        assert environment["PGPASSWORD"] == server["POSTGRES_PASSWORD"]
        assert make_url(environment["NARXIS_BROKER_URL"]).host in services
        throwaway = make_url(postgres_url).set(drivername=database.drivername)
        environment["NARXIS_DATABASE_URL"] = throwaway.render_as_string(hide_password=False)
        environment["NARXIS_BROKER_URL"] = redis_url
        return on_this_machine(services[name]["command"], port), tmp_path / name, environment

    migrate, _, environment = local("migrate")
    subprocess.run(migrate, cwd=tmp_path, env=os.environ | environment, check=True)
    url = f"http://127.0.0.1:{port}"
    with running(*local("api")), running(*local("worker")):
        assert "u(k-2)^2" in run_example(url, NARXIS_API_KEY=SECRETS["NARXIS_API_KEY"])
        assert httpx.get(f"{url}/v1/jobs").status_code == 401
        health_check = json.loads(image_instruction("HEALTHCHECK").partition("CMD")[2])
        subprocess.run(on_this_machine(health_check, port), check=True)


def test_compiled_kernels_outlive_the_file_times_that_an_image_layer_drops(tmp_path, monkeypatch):
    source = tmp_path / "layered.py"
    source.write_text(f"from {jit.__name__} import kernel\n@kernel\ndef twice(x): return 2 * x\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("layered")
    module.twice(1)
    os.utime(source, (0, 0))
    again = importlib.reload(module).twice
    assert again(1) == 2 and again.stats.cache_hits


def test_the_image_is_not_run_as_root_and_its_commands_are_understood():
    assert int(image_instruction("USER")) > 0
    for name, more in (("RUN", []), ("CMD", ["--help"])):
        command = on_this_machine(json.loads(image_instruction(name)), 8000)
        subprocess.run([*command, *more], check=True, capture_output=True)
