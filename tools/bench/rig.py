"""What the benchmarks share: processes of their own, and a daemon to measure."""
import json
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any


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


@contextmanager
def running(*command: object) -> Iterator["subprocess.Popen[bytes]"]:
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def redis_under_load(rig: Rig) -> Iterator[list[int]]:
    """The reference load. Gives the PIDs of the server and of its client."""
    socket = rig.work / "redis"
    with running("redis-server", "--port", 0, "--unixsocket", socket, "--save", "",
                 "--dir", rig.work) as server:
        while not socket.exists() and server.poll() is None:
            time.sleep(0.05)
        with running("redis-benchmark", "-s", socket, "-l", "-q", "-r", 100000,
                     "-t", "set,get,incr") as client:
            yield [server.pid, client.pid]


class Daemon:
    """An aggprof daemon that cuts only when it is told to."""

    def __init__(self, process: "subprocess.Popen[bytes]", store: Path) -> None:
        self.process = process
        self.store = store

    def cut(self) -> Path:
        before = set(self.store.glob("*.aggprof"))
        self.process.send_signal(signal.SIGUSR1)
        while not (new := set(self.store.glob("*.aggprof")) - before):
            if self.process.poll() is not None:
                raise RuntimeError("the daemon has ended")
            time.sleep(0.01)
        time.sleep(0.1)  # for it to clean up and go back to sleep
        return new.pop()


@contextmanager
def daemon(rig: Rig, pids: list[int], *options: object) -> Iterator[Daemon]:
    store = rig.work / f"store-{time.monotonic_ns()}"
    with running(rig.aggprof, "daemon", "-p", ",".join(map(str, pids)), "--dir", store,
                 "--cache", rig.work / "cache", *options) as process:
        time.sleep(1.5)
        yield Daemon(process, store)


def show(name: str, value: float, unit: str, limit: float | None = None) -> None:
    verdict = "" if limit is None else f"{'within' if value <= limit else 'OVER'} {limit:g}"
    places = 0 if abs(value) >= 1000 else 2
    print(f"  {name:<46}{value:>10,.{places}f} {unit:<6}{verdict}".rstrip(), flush=True)
