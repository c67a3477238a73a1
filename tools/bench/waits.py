"""How much the profiles of waits slow the loads that are hardest on them."""
import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from rig import Rig, daemon, running, show

ROUNDS = 7
SECONDS = 2
Profiler = Callable[[int], AbstractContextManager[object]]


def measure(command: list[object], field: str, profiler: Profiler) -> float:
    with subprocess.Popen([str(word) for word in command], env={"WAIT": "1"}, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as load:
        assert load.stdout
        load.stdout.readline()
        with profiler(load.pid):
            return float(json.loads(load.communicate("\n")[0])[field])


def interleaved(command: list[object], field: str, *profilers: Profiler) -> list[list[float]]:
    rounds = [[measure(command, field, each) for each in (lambda _: nullcontext(), *profilers)]
              for _ in range(ROUNDS)]
    return [list(column) for column in zip(*rounds)]


def show_spread(name: str, values: list[float], unit: str, limit: float | None = None) -> None:
    show(f"{name} ({min(values):.0f} to {max(values):.0f})", statistics.median(values), unit, limit)


@contextmanager
def offcputime(pid: int) -> Iterator[None]:
    with running(shutil.which("offcputime", path="/usr/sbin"), "-p", pid):
        time.sleep(1.5)
        yield


def run(rig: Rig) -> None:
    print(f"four threads fighting over mmap: the median of {ROUNDS} interleaved rounds")
    alone, ours = interleaved([rig.workload("fight"), "mmap", SECONDS], "rounds",
                              lambda pid: daemon(rig, [pid], "-e", "lock"))
    show_spread("lock slows it by", [100 * (1 - b / a) for a, b in zip(alone, ours)], "%", 5)

    print("a pipe ping-pong on one CPU, per context switch")
    command: list[object] = [shutil.which("taskset"), "-c", 0, rig.workload("pingpong"), SECONDS]
    alone, ours, theirs = interleaved(command, "switch",
                                      lambda pid: daemon(rig, [pid], "-e", "offcpu"), offcputime)
    added = [(b - a) * 1e9 for a, b in zip(alone, ours)]
    peer = [(b - a) * 1e9 for a, b in zip(alone, theirs)]
    show_spread("unprofiled", [a * 1e9 for a in alone], "ns")
    show_spread("offcpu adds", added, "ns")
    show_spread("offcputime adds", peer, "ns")
    show("offcpu / offcputime", statistics.median(added) / statistics.median(peer), "", 0.5)
