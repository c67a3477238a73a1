"""Measures a running profiler by its parts: time in its BPF programs, its own CPU, its memory."""
import ctypes
import glob
import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

SYS_BPF = 321
BPF_ENABLE_STATS = 32
CPUCLOCK_SCHED = 2  # of all a process's threads, as clock_getcpuclockid has it


@contextmanager
def bpf_statistics() -> Iterator[None]:
    """The kernel times BPF programs for as long as this lasts. It sets no sysctl."""
    libc = ctypes.CDLL(None, use_errno=True)
    fd = libc.syscall(SYS_BPF, BPF_ENABLE_STATS, ctypes.byref(ctypes.c_uint32(0)), 4)
    if fd < 0:
        raise OSError(ctypes.get_errno(), "cannot switch on BPF statistics")
    try:
        yield
    finally:
        os.close(fd)


def fields(path: Path) -> dict[str, str]:
    return {name: value.strip() for name, _, value in
            (line.partition(":") for line in path.read_text().splitlines())}


@dataclass
class Reading:
    programs: dict[str, tuple[int, int]]  # by name: nanoseconds and runs
    loop_ns: int
    resident_bytes: int
    peak_bytes: int
    map_bytes: int

    @property
    def memory(self) -> int:
        return self.resident_bytes + self.map_bytes

    def spent_since(self, earlier: "Reading", *names: str) -> tuple[int, int]:
        """Nanoseconds and runs of the named programs together."""
        return (sum(self.programs[name][0] - earlier.programs[name][0] for name in names),
                sum(self.programs[name][1] - earlier.programs[name][1] for name in names))


@cache
def program_name(number: int) -> str:
    bpftool = [*sorted(glob.glob("/usr/lib/linux-tools/*/bpftool")), "/usr/sbin/bpftool"][0]
    shown = subprocess.check_output([bpftool, "-j", "prog", "show", "id", str(number)])
    return str(json.loads(shown)["name"]).removeprefix("aggprof_")


def cpu_ns(pid: int) -> int:
    """With the children that have ended, which the kernel counts only in ticks."""
    children = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    return (time.clock_gettime_ns(~pid << 3 | CPUCLOCK_SCHED)
            + sum(map(int, children)) * 10**9 // os.sysconf("SC_CLK_TCK"))


def has_busy_child(pid: int) -> bool:
    states = subprocess.run(["ps", "-o", "state=", "--ppid", str(pid)], capture_output=True).stdout
    return b"R" in states


def settle(pid: int) -> None:
    """Waits until a profiler has finished what it was doing, and is more or less asleep."""
    spent = -10**9
    for _ in range(300):
        if (now := cpu_ns(pid)) - spent <= 3 * 10**6 and not has_busy_child(pid):
            return
        spent = now
        time.sleep(0.4)
    raise RuntimeError(f"process {pid} is still busy after two minutes")


@contextmanager
def settled(started: AbstractContextManager[Any]) -> Iterator[Any]:
    with started as process:
        settle(process.pid)
        yield process


def read(pid: int) -> Reading:
    process = Path(f"/proc/{pid}")
    objects = [fields(path) for path in (process / "fdinfo").iterdir()]
    programs = {item["prog_id"]: item for item in objects if "run_time_ns" in item}
    maps = {item["map_id"]: int(item["memlock"]) for item in objects if "map_type" in item}
    status = fields(process / "status")
    return Reading(
        programs={program_name(int(number)): (int(item["run_time_ns"]), int(item["run_cnt"]))
                  for number, item in programs.items()},
        loop_ns=cpu_ns(pid),
        resident_bytes=int(status["VmRSS"].split()[0]) * 1024,
        peak_bytes=int(status["VmHWM"].split()[0]) * 1024,
        map_bytes=sum(maps.values()))
