"""Throwaway PostgreSQL, PgBouncer and Redis servers on free ports."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import psycopg

# PostgreSQL and PgBouncer refuse to run as root.
_USER = "nobody" if os.geteuid() == 0 else None


def free_port() -> int:
    """Below the range that outgoing connections use, so that it stays free across a restart."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_until(condition: Callable[[], Any], seconds: float = 60) -> Any:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still not so after {seconds} s.")
        time.sleep(0.05)
    return value


def postgres_programs() -> Path | None:
    """Debian keeps them off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(one).resolve().parent for one in found if one), None)


def pgbouncer_program() -> str | None:
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


class Certificate(NamedTuple):
    file: Path
    key: Path


def self_signed(folder: Path, name: str = "IP:127.0.0.1") -> Certificate:
    """A certificate for `name` that is its own authority."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    made = Certificate(folder / "certificate.pem", folder / "key.pem")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=narxis-test"
    files = ["-out", str(made.file), "-keyout", str(made.key)]
    command = ["openssl", *request.split(), "-addext", f"subjectAltName={name}", *files]
    subprocess.run(command, check=True, capture_output=True)
    return made


class Postgres:
    """`parent` is where its files go; `options` are server settings."""

    def __init__(self, parent: Path | None = None, **options: str) -> None:
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="narxis-postgres-", dir=parent))
        fixed = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        self._options = " ".join(
            f"-c {name}='{value}'" for name, value in (fixed | options).items()
        )
        if _USER:
            shutil.chown(self.folder, _USER)

    def __enter__(self) -> Self:
        self.run("initdb", "-D", "data", "-U", "narxis", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    @property
    def pid(self) -> int:
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def run(self, program: str, *arguments: str) -> None:
        command = [str((postgres_programs() or Path()) / program), *arguments]
        subprocess.run(command, cwd=self.folder, user=_USER, check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", self._options)

    def stop(self) -> None:
        """As a crash does: the next start has to recover from the log."""
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def new_database(self, options: str = "") -> str:
        name = f"narxis_{secrets.token_hex(4)}"
        self._administer(f"CREATE DATABASE {name} {options}")
        return self._url(name)

    def drop_database(self, url: str) -> None:
        self._administer(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _url(self, database: str) -> str:
        return f"postgresql://narxis@127.0.0.1:{self.port}/{database}"

    def _administer(self, statement: str) -> None:
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement.encode())


@contextmanager
def behind_pgbouncer(postgres: Postgres, connections: int) -> Iterator[str]:
    """The URL of a new database whose clients share this many connections, a transaction each."""
    port, url = free_port(), postgres.new_database()
    settings = postgres.folder / f"pgbouncer-{port}.ini"
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=narxis\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = any\npool_mode = transaction\ndefault_pool_size = {connections}\n"
    )
    command = [pgbouncer_program() or "pgbouncer", "--quiet", str(settings)]
    with subprocess.Popen(command, user=_USER) as process:
        try:
            wait_until(lambda: _listens(port))
            yield url.replace(f":{postgres.port}/", f":{port}/")
        finally:
            process.kill()


class Redis:
    """Keeps nothing on disk, so a restart empties it. With a certificate, it speaks only TLS."""

    def __init__(self, certificate: Certificate | None = None) -> None:
        self.port = free_port()
        self.url = f"{'rediss' if certificate else 'redis'}://127.0.0.1:{self.port}/0"
        self._options: dict[str, object] = {"port": self.port, "bind": "127.0.0.1", "save": ""}
        if certificate:
            self._options |= {
                "port": 0,
                "tls-port": self.port,
                "tls-cert-file": certificate.file,
                "tls-key-file": certificate.key,
                "tls-auth-clients": "no",
            }

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        words = [word for name, value in self._options.items() for word in (f"--{name}", value)]
        command = ["redis-server", *map(str, words)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_until(lambda: _listens(self.port))

    def stop(self) -> None:
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()
