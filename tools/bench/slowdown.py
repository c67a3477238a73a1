"""How much being profiled slows a load, seen from outside, with the kernel timing nothing."""
import statistics
from collections.abc import Callable
from contextlib import AbstractContextManager

import loads
import meter
from budget import floor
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
    """The machine's own speed wanders by more than is to be measured, so this takes medians."""
    print(f"the ping-pong, per context switch: the median of {rounds} interleaved rounds")
    released = Rig(rig.build / "baseline", rig.work / "baseline")
    released.work.mkdir()
    with loads.started(rig, "ping-pong") as load:
        peer = OFFCPUTIME.command(Run(rig, load.pids, rig.work, 0))
        cases: dict[str, tuple[Attach, float | None]] = {
            "programs that only take the time": (lambda: floor(rig), None),
            "the defaults": (lambda: daemon(rig, load.pids), 5),
            "exact offcpu": (lambda: daemon(rig, load.pids, "-e", "offcpu"), 20),
            "the first release's offcpu": (lambda: daemon(released, load.pids, "-e", "offcpu"),
                                           None),
            "offcputime": (lambda: meter.settled(running(*peer)), None)}
        pairs = interleaved(load, rounds, *(attach for attach, _ in cases.values()))
    show("unprofiled", statistics.median(1e9 / alone for alone, _ in pairs[0]), "ns")
    for (name, (_, aim)), own in zip(cases.items(), pairs):
        show(f"slowed by {name}",
             statistics.median(100 * (1 - profiled / alone) for alone, profiled in own), "%", aim)


def run(rig: Rig) -> None:
    slowdown(rig, "redis", 30, limit=None)
    slowdown(rig, "mmap fight", 20, "-e", "lock", limit=5)
