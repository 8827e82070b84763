"""Run the benchmarks, each beside its peer: all of them, or those named as arguments."""

import importlib
import os
import platform
import sys

from measure import missed

ALL = [
    "scans",
    "formats",
    "commands",
    "waiting",
    "sends",
    "typists",
    "launches",
    "sweeps",
    "reactions",
    "hosts",
    "years",
    "verdicts",
    "backlog",
]

print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in sys.argv[1:] or ALL:
    importlib.import_module(name).main()
sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
