"""Run the named benchmarks, or all of them: python -m benchmarks [--quick] [NAME ...]"""

import importlib
import sys

NAMES = ["speed", "scale", "interfaces", "selectors", "models", "formats", "service", "auto"]

if __name__ == "__main__":
    for name in [name for name in NAMES if name in sys.argv] or NAMES:
        importlib.import_module(f"benchmarks.{name}").main("--quick" in sys.argv)
