"""How much being profiled slows a load, seen from outside, with the kernel timing nothing."""
import statistics
from collections.abc import Callable
from contextlib import AbstractContextManager

import loads
import meter
from profilers import OFFCPUTIME, Run
from rig import Rig, daemon, running, show

SECONDS = 1
Pairs = list[tuple[float, float]]
Attach = Callable[[], AbstractContextManager[object]]


def interleaved(load: loads.Load, rounds: int, *profilers: Attach) -> list[Pairs]:
    """For each profiler and round: the load's rate just before and after, and its rate under it."""
    pairs: list[Pairs] = [[] for _ in profilers]
    earlier = load.rate(SECONDS)
    for _ in range(rounds):
        for own, attach in zip(pairs, profilers):
            with attach():
                profiled = load.rate(SECONDS)
            later = load.rate(SECONDS)
            own.append(((earlier + later) / 2, profiled))
            earlier = later
    return pairs


def show_mean(name: str, values: list[float], unit: str, limit: float | None = None) -> None:
    """With the 95% interval of the mean."""
    margin = 2.1 * statistics.stdev(values) / len(values) ** 0.5
    show(f"{name} (± {margin:.1f})", statistics.mean(values), unit, limit)


def slowdown(rig: Rig, name: str, rounds: int, *options: object, limit: float | None) -> None:
    print(f"{name}: the mean of {rounds} interleaved rounds")
    with loads.started(rig, name) as load:
        pairs = interleaved(load, rounds, lambda: daemon(rig, load.pids, *options))[0]
    show_mean(f"{options[-1] if options else 'a daemon with the defaults'} slows it by",
              [100 * (1 - profiled / alone) for alone, profiled in pairs], "%", limit)


def switches(rig: Rig, rounds: int = 15) -> None:
    print(f"the ping-pong, per context switch: the mean of {rounds} interleaved rounds")
    with loads.started(rig, "ping-pong") as load:
        peer = OFFCPUTIME.command(Run(rig, load.pids, rig.work, 0))
        both = interleaved(load, rounds, lambda: daemon(rig, load.pids, "-e", "offcpu"),
                           lambda: meter.settled(running(*peer)))
    ours, theirs = ([1e9 / profiled - 1e9 / alone for alone, profiled in each] for each in both)
    show_mean("unprofiled", [1e9 / alone for alone, _ in both[0]], "ns")
    show_mean("offcpu adds", ours, "ns")
    show_mean("offcputime adds", theirs, "ns")
    show("offcpu / offcputime", statistics.mean(ours) / statistics.mean(theirs), "", 0.25)


def run(rig: Rig) -> None:
    slowdown(rig, "redis", 30, limit=None)
    slowdown(rig, "mmap fight", 20, "-e", "lock", limit=5)
    switches(rig)
