"""What the benchmarks share: processes of their own, and a daemon to measure."""
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import meter

SOURCE = Path(__file__).resolve().parents[2]


@dataclass
class Rig:
    build: Path
    work: Path

    @property
    def aggprof(self) -> Path:
        return self.build / "aggprof"

    def workload(self, name: str) -> Path:
        return self.build / "workloads" / name

    def profile(self, *query: object, by: str = "truncated") -> dict[str, Any]:
        first: dict[str, Any] = json.loads(
            output(self.aggprof, "dump", "-f", "json", "--by", by, *query))["profiles"][0]
        return first


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=True,
                          errors="replace").stdout


@dataclass
class Timing:
    wall: float
    cpu: float
    peak_bytes: int
    output: str


def timed(*command: object) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE,
                               stderr=subprocess.DEVNULL, errors="replace")
    assert process.stdout
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command[:3]} failed")
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime,
                  usage.ru_maxrss * 1024, printed)


@contextmanager
def running(*command: object) -> Iterator["subprocess.Popen[bytes]"]:
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


class Daemon:
    """An aggprof daemon that cuts only when it is told to."""

    def __init__(self, process: "subprocess.Popen[bytes]", store: Path) -> None:
        self.process = process
        self.pid = process.pid
        self.store = store

    def cut(self) -> Path:
        return cut_together(self)[0]


def cut_together(*daemons: Daemon) -> list[Path]:
    """Returns each one's new file."""
    earlier = {path for each in daemons for path in each.store.glob("*.aggprof")}
    files = []
    for each in daemons:
        each.process.send_signal(signal.SIGUSR1)
    for each in daemons:
        while not (new := set(each.store.glob("*.aggprof")) - earlier):
            if each.process.poll() is not None:
                raise RuntimeError("the daemon has ended")
            time.sleep(0.01)
        meter.settle(each.pid)
        files.append(new.pop())
    return files


@contextmanager
def daemon(rig: Rig, pids: list[int], *options: object) -> Iterator[Daemon]:
    store = rig.work / f"store-{time.monotonic_ns()}"
    with running(rig.aggprof, "daemon", "-p", ",".join(map(str, pids)), "--dir", store,
                 "--cache", rig.work / "cache", *options) as process:
        meter.settle(process.pid)
        yield Daemon(process, store)


def show(name: str, value: float, unit: str, limit: float | None = None) -> None:
    verdict = "" if limit is None else f"{'within' if value <= limit else 'OVER'} {limit:g}"
    places = 0 if abs(value) >= 1000 else 2 if abs(value) >= 1 else 3
    print(f"  {name:<46}{value:>10,.{places}f} {unit:<6}{verdict}".rstrip(), flush=True)
