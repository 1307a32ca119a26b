"""Start either deployment as real processes on free ports, for benchmarks and tests.

with embedded() as service:
    result = service.run({"data": {"columns": columns}})
"""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx

from testbed.backends import Postgres, Redis, free_port, wait_until

NARXIS = (sys.executable, "-m", "narxis.cli.main")


def environment(settings: dict[str, Any]) -> dict[str, str]:
    """This process's environment, with none of its own NARXIS_ settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("NARXIS_")}
    return kept | {name: str(value) for name, value in settings.items()}


class Process:
    """One `narxis` command and its children, in a process group of their own."""

    def __init__(self, arguments: Sequence[Any], env: dict[str, str], log: Path) -> None:
        self.command, self.env, self.log = [*NARXIS, *map(str, arguments)], env, log
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, env=self.env, stdout=log, stderr=log, start_new_session=True
            )

    def signal_all(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def kill(self) -> None:
        self.signal_all(signal.SIGKILL)
        self.popen.wait()

    def terminate(self) -> int:
        self.popen.terminate()
        return self.popen.wait(30)

    def stop(self) -> None:
        if self.popen.poll() is None:
            self.signal_all(signal.SIGCONT)
            with suppress(subprocess.TimeoutExpired):
                self.terminate()
            self.kill()


class Service:
    """A running deployment. In embedded mode, `api` is also the one entry in `workers`."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.folder, self.env, self.port = folder, environment(settings), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        key = settings.get("NARXIS_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=660, trust_env=False)
        self.processes: list[Process] = []
        self.workers: list[Process] = []
        self.api: Process

    def spawn(self, *arguments: Any) -> Process:
        log = self.folder / f"{arguments[0]}-{len(self.processes)}.log"
        self.processes.append(Process(arguments, self.env, log))
        return self.processes[-1]

    def add_worker(self) -> Process:
        self.workers.append(self.spawn("worker"))
        return self.workers[-1]

    def command(self, *arguments: str) -> str:
        """Run `narxis` with this deployment's settings, and return what it printed."""
        done = subprocess.run([*NARXIS, *arguments], env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout.strip()

    def wait_until_ready(self) -> None:
        def ready() -> bool:
            if self.api.popen.poll() is not None:
                raise RuntimeError(f"The service ended:\n{self.logs()}")
            with suppress(httpx.TransportError):
                return bool(self.http.get("/readyz").json()["workers"] >= len(self.workers))
            return False

        wait_until(ready, 90)

    def run(self, job: dict[str, Any]) -> dict[str, Any]:
        """Submit a job and return its result."""
        reply = self.http.post("/v1/jobs", json=job, headers={"Prefer": "wait=600"})
        if reply.status_code != 202 or not reply.json()["model_id"]:
            raise RuntimeError(f"{reply.text}\n{self.logs()[-3000:]}")
        return dict(self.http.get(f"{reply.headers['location']}/result").json())

    def logs(self) -> str:
        return "".join(process.log.read_text() for process in self.processes)

    def stop(self) -> None:
        self.http.close()
        for process in self.processes:
            if process.popen.poll() is None:
                process.popen.terminate()
        for process in self.processes:
            process.stop()


@contextmanager
def _service(settings: dict[str, Any]) -> Iterator[Service]:
    with tempfile.TemporaryDirectory(prefix="narxis-service-") as name:
        folder = Path(name)
        service = Service(folder, {"NARXIS_DATA_DIR": folder / "data", "TMPDIR": name} | settings)
        try:
            yield service
        finally:
            service.stop()


@contextmanager
def embedded(**settings: Any) -> Iterator[Service]:
    """`narxis serve`. Settings are environment variables, such as NARXIS_WORKERS=1."""
    with _service(settings) as service:
        service.api = service.spawn("serve", "--port", service.port)
        service.workers.append(service.api)
        service.wait_until_ready()
        yield service


@contextmanager
def production(workers: int = 1, **settings: Any) -> Iterator[Service]:
    """`narxis api` and `narxis worker`, on new PostgreSQL and Redis servers unless given URLs."""
    with ExitStack() as stack:
        if "NARXIS_DATABASE_URL" not in settings:
            settings["NARXIS_DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
        if "NARXIS_BROKER_URL" not in settings:
            settings["NARXIS_BROKER_URL"] = stack.enter_context(Redis()).url
        service = stack.enter_context(_service(settings))
        service.command("migrate")
        service.api = service.spawn("api", "--port", service.port)
        for _ in range(workers):
            service.add_worker()
        service.wait_until_ready()
        yield service
