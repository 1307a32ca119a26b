"""A warm process that imports the readers once, and forks a child to convert each file.

It opens no file itself, so nothing passes from one file to the next. `multiprocessing` has a fork
server too, but each of its children imports the program's main module again.
"""

import json
import os
import sys
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import wait

from narxis.tables.binary.converters import Conversion, convert, converter


def exit_code(conversion: Conversion) -> int | None:
    """Of the child, or None if it had to be stopped."""
    converter(conversion.kind)
    child = get_context("fork").Process(target=convert, args=[conversion])
    child.start()
    # Input that is ready in mid-conversion has ended, which means that the parent has.
    finished = child.sentinel in wait([child.sentinel, sys.stdin.fileno()], conversion.seconds)
    if not finished:
        child.kill()
    child.join()
    return child.exitcode if finished else None


def main() -> None:
    with suppress(BrokenPipeError):
        for line in sys.stdin:
            print(json.dumps(exit_code(Conversion(*json.loads(line)))), flush=True)
    # Nothing is left to save, and whoever reads the parent's stderr waits for this process too.
    os._exit(0)


if __name__ == "__main__":
    main()
