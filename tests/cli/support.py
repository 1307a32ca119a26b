import os
import signal

from typer.testing import CliRunner

from narxis.cli.main import app

FROLS = ["-a", "frols", "--output-lags", "1", "--input-lags", "1", "--degree", "3", "--seed", "1"]
ENDLESS = ["-a", "metamss", "--degree", "4", "--set", "algorithm.max_iter=100000"]


def narxis(*arguments, status=0):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def interrupt(watcher, progress):
    """In place of `Watcher.report`, presses Ctrl-C once the search is under way."""
    if progress.iteration and not watcher.interrupted:
        os.kill(os.getpid(), signal.SIGINT)
