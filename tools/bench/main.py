"""main.py BUILD [NAME...]: runs the benchmarks. docs/performance.md gives their method."""
import sys
import tempfile
from pathlib import Path

import queries
import rejection
import stacks
import steady
import waits
from rig import Rig

BENCHMARKS = {"steady": steady.run, "rejection": rejection.run, "waits": waits.run,
              "stacks": stacks.run, "queries": queries.run}


def main(build: str, *names: str) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        print(f"no benchmark {unknown.pop()}; use {', '.join(BENCHMARKS)}", file=sys.stderr)
        return 2
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="aggprof-bench-") as work:
            BENCHMARKS[name](Rig(Path(build).resolve(), Path(work)))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
