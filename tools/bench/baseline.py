"""What a sample and a wait cost in the kernel, beside the first release on the same load."""
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import loads
import meter
from rig import Rig, daemon, running, show

ROUNDS = 10
WARM_UP = 1  # uses up what the budget for walks has saved


@dataclass
class Case:
    name: str
    load: str
    options: str
    programs: str  # the last one runs once for each event
    seconds: float = 2


CASES = [
    Case("a sample of 36 frames at 49 Hz", "deep", "-e cpu -F 49", "sample", 4),
    Case("a sample of 36 frames at 999 Hz", "deep", "-e cpu -F 999", "sample"),
    Case("a tick on redis at 999 Hz", "redis by socket", "-e cpu -F 999", "sample"),
    Case("a lock wait on redis", "redis by socket", "-e lock", "contend acquire"),
    Case("a lock wait in the mmap fight", "mmap fight", "-e lock", "contend acquire"),
    Case("a switch in the ping-pong", "ping-pong", "-e offcpu", "waking switch"),
    Case("a switch on redis", "redis by socket", "-e offcpu,futex", "waking switch"),
]


@contextmanager
def load_pids(rig: Rig, name: str) -> Iterator[list[int]]:
    with ExitStack() as started:
        if name == "deep":
            yield [started.enter_context(running(rig.workload("deep"), loads.FOREVER)).pid
                   for _ in range(os.cpu_count() or 1)]
        else:
            yield started.enter_context(loads.started(rig, name)).pids


def cost(rig: Rig, case: Case, pids: list[int]) -> float:
    programs = case.programs.split()
    with daemon(rig, pids, "--window", "1d", *case.options.split()) as profiler:
        time.sleep(WARM_UP)
        before = meter.read(profiler.pid)
        time.sleep(case.seconds)
        after = meter.read(profiler.pid)
    return after.spent_since(before, *programs)[0] / after.spent_since(before, programs[-1])[1]


def compare(rig: Rig, released: Rig, case: Case) -> None:
    """Each build goes first in half of the rounds."""
    print(f"{case.name}: the median of {ROUNDS} interleaved rounds")
    ours: list[float] = []
    theirs: list[float] = []
    turns = [(rig, ours), (released, theirs)]
    with load_pids(rig, case.load) as pids:
        for _ in range(ROUNDS):
            for build, costs in turns:
                costs.append(cost(build, case, pids))
            turns.reverse()
    low, ratio, high = statistics.quantiles(now / then for now, then in zip(ours, theirs))
    show("this build", statistics.median(ours), "ns")
    show("the first release", statistics.median(theirs), "ns")
    show(f"this / that (quartiles {low:.2f} to {high:.2f})", ratio, "", 1)


def run(rig: Rig) -> None:
    released = Rig(rig.build / "baseline", rig.work / "baseline")
    released.work.mkdir()
    with meter.bpf_statistics():
        for case in CASES:
            compare(rig, released, case)
