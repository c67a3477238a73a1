"""What the defaults cost in the kernel beside the first release's, and how well they estimate."""
import json
import os
import signal
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import loads
import meter
from rig import Rig, cut_together, daemon, output, running, show

REFERENCE = "redis by socket"
WARM_UP, SECONDS = 3, 4
COMPARED_SECONDS = 15


@contextmanager
def floor(rig: Rig) -> Iterator[Any]:
    program = rig.build / "bench/floor"
    with meter.settled(running(program, program.with_suffix(".o"))) as process:
        yield process


def share(pid: int) -> float:
    """Of the machine, in percent, that a process's programs take."""
    time.sleep(WARM_UP)
    before = meter.read(pid)
    time.sleep(SECONDS)
    spent, _ = meter.read(pid).spent_since(before, *before.programs)
    return spent / SECONDS / 1e7 / (os.cpu_count() or 1)


def cost(rig: Rig, released: Rig, name: str, rounds: int, aim: float | None) -> None:
    print(f"{name}, the programs' share of the machine: the median of {rounds} interleaved rounds")
    shares: list[list[float]] = [[], [], []]
    with loads.started(rig, name) as load, meter.bpf_statistics():
        first = [min(load.pids)]  # the others may come and go
        for _ in range(rounds):
            for own, profiler in zip(shares, (floor(rig),
                                              daemon(released, first, "--window", "1d"),
                                              daemon(rig, first, "--window", "1d"))):
                with profiler as process:
                    own.append(share(process.pid))
    least, theirs, ours = (statistics.median(own) for own in shares)
    show("programs that only take the time", least, "%")
    show("the first release's two profiles", theirs, "%")
    show("the five defaults", ours, "%", aim)
    if name == REFERENCE:
        show("this / that", ours / theirs, "", 0.5)


def after_long_waits(rig: Rig) -> None:
    """A thread's next wait where it has waited long is counted in full, but no later one is."""
    print(f"{REFERENCE}, before and after each of its processes has stalled for a moment")
    with (loads.started(rig, REFERENCE) as load, meter.bpf_statistics(),
          daemon(rig, load.pids, "--window", "1d") as process):
        before = share(process.pid)
        for pid in load.pids * 3:
            for number in signal.SIGSTOP, signal.SIGCONT:
                os.kill(pid, number)
                time.sleep(0.05)
        show("the programs' share after / before", share(process.pid) / before, "", 1.25)


def callers(rig: Rig, window: Path, name: str) -> dict[str, float]:
    """Nanoseconds waited per second."""
    found = rig.profile(window, "-e", name, by="caller")
    return {row["caller"]: row["total"] * 1e9 / found["covered"] for row in found["rows"]}


def accuracy(rig: Rig, name: str) -> None:
    """
    Both see the same waits, as the one that is attached first also times the other's work. A
    hundredfold budget counts every wait, and leaves fewer without a stack than none does.
    """
    print(f"{name}, callers with 5% of the time waited: the defaults beside exact counts")
    with (loads.started(rig, name) as load, daemon(rig, load.pids, "--window", "1d") as sampling,
          daemon(rig, load.pids, "--window", "1d", "--budget", "10%", "--max-rows", 200_000,
                 "--max-memory", "1G") as counting):
        for pause in WARM_UP, COMPARED_SECONDS:
            time.sleep(pause)
            estimated, exact = cut_together(sampling, counting)
    for profile in "offcpu", "lock":
        ours, theirs = callers(rig, estimated, profile), callers(rig, exact, profile)
        errors = [abs(ours.get(caller, 0) / total - 1) for caller, total in theirs.items()
                  if total >= 0.05 * sum(theirs.values())]
        if errors:
            show(f"{profile}: the worst of {len(errors)}, in {sum(theirs.values()) / 1e6:.1f} ms/s",
                 100 * max(errors), "%", 10)


def long_waits(rig: Rig) -> None:
    print("five waits of 20 ms among 200,000 short ones, in the same system call")
    path = rig.work / "asks.aggprof"
    calls = json.loads(output(
        rig.aggprof, "record", "-q", "-e", "offcpu", "--budget", "0.1%", "-o", path, "--cache",
        rig.work / "cache", "--", rig.workload("asks"), 200000))["ask_rarely"][0]
    found = rig.profile(path, "--grep", "^ask_rarely$", "--state", "sleep")
    show("not counted under their own caller", abs(calls - found["count"]), "", 0)


def run(rig: Rig) -> None:
    released = Rig(rig.build / "baseline", rig.work / "baseline")
    released.work.mkdir()
    cost(rig, released, REFERENCE, 5, None)
    after_long_waits(rig)
    for name in "postgres", "tomcat", "django", "C build":
        cost(rig, released, name, 3, 0.2)
    cost(rig, released, "5,000 sleepers", 1, 0.05)


def run_accuracy(rig: Rig) -> None:
    for name in REFERENCE, "postgres", "tomcat", "django", "mmap fight", "callers at one site":
        accuracy(rig, name)
    long_waits(rig)
