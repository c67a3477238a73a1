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

ROUNDS = 5
WARM_UP = 0.5  # uses up what the budget for walks has saved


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


def costs(builds: list[Rig], case: Case, pids: list[int]) -> list[float]:
    """All are attached at once, so that whatever else the machine does slows them alike."""
    programs, options = case.programs.split(), ["--window", "1d", *case.options.split()]
    with ExitStack() as started:
        profilers = [started.enter_context(daemon(build, pids, *options)) for build in builds]
        time.sleep(WARM_UP)
        earlier = [meter.read(profiler.pid) for profiler in profilers]
        time.sleep(case.seconds)
        later = [meter.read(profiler.pid) for profiler in profilers]
    return [after.spent_since(before, *programs)[0] / after.spent_since(before, programs[-1])[1]
            for before, after in zip(earlier, later)]


def compare(rig: Rig, released: Rig, case: Case) -> None:
    """The program that runs second finds the caches warm, so a round has both orders."""
    print(f"{case.name}: the median of {ROUNDS} rounds")
    ours, theirs = [], []
    with load_pids(rig, case.load) as pids:
        for _ in range(ROUNDS):
            ours_first, theirs_second = costs([rig, released], case, pids)
            theirs_first, ours_second = costs([released, rig], case, pids)
            ours.append(statistics.geometric_mean([ours_first, ours_second]))
            theirs.append(statistics.geometric_mean([theirs_first, theirs_second]))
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
