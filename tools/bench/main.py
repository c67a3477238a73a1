"""main.py BUILD [NAME...]: runs the benchmarks. docs/performance.md gives their method."""
import sys
import tempfile
from pathlib import Path

import meter
import rejection
import steady
from rig import Rig

BENCHMARKS = {"steady": steady.run, "rejection": rejection.run}


def main(build: str, *names: str) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        print(f"no benchmark {unknown.pop()}; use {', '.join(BENCHMARKS)}", file=sys.stderr)
        return 2
    with meter.bpf_statistics():
        for name in names or BENCHMARKS:
            with tempfile.TemporaryDirectory(prefix="aggprof-bench-") as work:
                BENCHMARKS[name](Rig(Path(build).resolve(), Path(work)))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
