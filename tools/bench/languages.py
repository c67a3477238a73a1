"""What a sample of Python costs, beside a native one as deep and beside py-spy."""
import os
import re
import statistics
import time
from contextlib import ExitStack

import meter
from rig import SOURCE, Rig, daemon, running, show, timed

ROUNDS = 5
SECONDS = 4
PYTHON = ["/usr/bin/python3", "-S", SOURCE / "tests/scripts/work.py", "layers", 100]


def sample_cost(rig: Rig, rate: int, *load: object) -> float:
    """Microseconds in the kernel. Every CPU is kept busy, so each run is a sample."""
    with ExitStack() as started:
        pids = [started.enter_context(running(*load)).pid for _ in range(os.cpu_count() or 1)]
        pid = started.enter_context(daemon(rig, pids, "-e", "cpu", "-F", rate)).pid
        before = meter.read(pid)
        time.sleep(SECONDS)
        spent, runs = meter.read(pid).spent_since(before, "sample")
    return spent / runs / 1e3


def py_spy_cost(rig: Rig, rate: int) -> float:
    """The difference between a long run and a short one, which leaves out its start."""
    with running(*PYTHON) as load:
        time.sleep(0.5)
        runs = [timed(rig.build / "runtimes/py-spy/bin/py-spy", "record", "-p", load.pid, "-r",
                      rate, "-d", seconds, "-f", "raw", "-o", rig.work / "raw")
                for seconds in (1, 1 + 2 * SECONDS)]
    short, long = (int(re.findall(r"Samples: (\d+)", each.output)[0]) for each in runs)
    return (runs[1].cpu - runs[0].cpu) / (long - short) * 1e6


def run(rig: Rig) -> None:
    for rate in 49, 999:
        print(f"a sample at {rate} Hz: the median of {ROUNDS} interleaved rounds")
        with meter.bpf_statistics():
            rounds = [(sample_cost(rig, rate, *PYTHON),
                       sample_cost(rig, rate, rig.workload("deep"), 100)) for _ in range(ROUNDS)]
        python, native = (statistics.median(each) for each in zip(*rounds))
        show("30 Python frames, and 9 native ones", python, "us")
        show("36 native frames", native, "us")
        show("Python / native", python / native, "", 2)
        if (rig.build / "runtimes/py-spy").exists():
            theirs = py_spy_cost(rig, rate)
            show("py-spy's CPU", theirs, "us")
            show("aggprof / py-spy", python / theirs, "", 0.2)
