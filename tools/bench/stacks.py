"""How many stacks are whole, what a deep one costs, and whether a large file holds up the cuts."""
import os
import shutil
import statistics
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import loads
import meter
from profilers import PROFILE, Run, count_whole, perf_stacks
from rig import SOURCE, Rig, daemon, output, running, show

RATE = 199
ROUNDS = 5
SECONDS = 4
LARGE_FUNCTIONS = 500_000
SOURCE_FILES = 8, 80
CPP_SOURCE = """#include <algorithm>
#include <map>
#include <sstream>
#include <vector>
int size(std::map<std::string, std::vector<int>> all) {
    std::ostringstream text;
    for (auto &each : all) {
        std::sort(each.second.begin(), each.second.end());
        text << each.first;
    }
    all["x"].push_back(1);
    return text.str().size();
}"""


def ours_whole(rig: Rig, name: str) -> float:
    path = rig.work / "whole.aggprof"
    output(rig.aggprof, "record", "-q", "-e", "cpu", "-F", RATE, "-o", path, "--cache",
           rig.work / "cache", "--", *loads.command(rig, name, 5))
    cpu = rig.profile(path, *(f"--process={each}" for each in loads.KINDS[name].programs.split()))
    whole = sum(row["count"] for row in cpu["rows"] if not row["truncated"])
    return float(100 * whole / cpu["count"])


def perf_whole(rig: Rig, name: str, method: str) -> float:
    data = rig.work / "perf.data"
    output("perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", RATE, "--call-graph", method,
           "-o", data, "--", *loads.command(rig, name, 5))
    result = count_whole(perf_stacks(output(
        "perf", "script", "-i", data, "--no-inline", "-F", "ip,sym", "--comms",
        ",".join(loads.KINDS[name].programs.split()))), None)
    return 100 * (result.whole or 0) / result.events


def whole(rig: Rig) -> None:
    print(f"whole stacks on stock packages under load, in percent\n  {'':<14}"
          "aggprof, cold cache   warm   perf -g   perf dwarf")
    for name in "redis", "postgres", "nginx", "sqlite3", "python3", "C build":
        shutil.rmtree(rig.work / "cache", ignore_errors=True)
        print(f"  {name:<14}{ours_whole(rig, name):>19.1f}{ours_whole(rig, name):>7.1f}"
              f"{perf_whole(rig, name, 'fp'):>10.1f}{perf_whole(rig, name, 'dwarf'):>13.1f}",
              flush=True)


def cold_build(rig: Rig) -> None:
    """The compiler's samples are truncated until it has been indexed, however long the build."""
    for i in range(SOURCE_FILES[-1]):
        (rig.work / f"part{i}.cpp").write_text(CPP_SOURCE)
    for count in SOURCE_FILES:
        path = rig.work / "build.aggprof"
        shutil.rmtree(rig.work / "cache", ignore_errors=True)
        output(rig.aggprof, "record", "-q", "-e", "cpu", "-F", 999, "-o", path, "--cache",
               rig.work / "cache", "--", "make", "-sBC", rig.work, f"-j{os.cpu_count()}",
               "CXXFLAGS=-O2", *(f"part{i}.o" for i in range(count)))
        cpu = rig.profile(path)
        show(f"a cold C++ build of {cpu['total'] / 1e9:.0f} CPU seconds is whole",
             100 * sum(row["count"] for row in cpu["rows"] if not row["truncated"]) / cpu["count"],
             "%")


def sample_cost(rig: Rig, program: str,
                profiler: Callable[[list[int]], AbstractContextManager[Any]]) -> float:
    """Every CPU is kept busy, so that each run of the program is a sample."""
    with ExitStack() as started:
        pids = [started.enter_context(running(rig.workload("deep"), 100)).pid
                for _ in range(os.cpu_count() or 1)]
        pid = started.enter_context(meter.settled(profiler(pids))).pid
        before = meter.read(pid)
        time.sleep(SECONDS)
        spent, runs = meter.read(pid).spent_since(before, program)
    return spent / runs / 1e3


def depth(rig: Rig, rate: int, name: str, program: str, limit: float,
          command: Callable[[list[int]], list[object]]) -> None:
    print(f"a sample of 36 frames at {rate} Hz: the median of {ROUNDS} interleaved rounds")
    options = "-e", "cpu", "-F", rate
    with meter.bpf_statistics():
        rounds = [(sample_cost(rig, "sample", lambda pids: daemon(rig, pids, *options)),
                   sample_cost(rig, program, lambda pids: running(*command(pids))))
                  for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(each) for each in zip(*rounds))
    show("aggprof, unwound and counted", ours, "us")
    show(f"{name}, on frame pointers", theirs, "us")
    show("aggprof / that", ours / theirs, "", limit)


def depths(rig: Rig) -> None:
    stackid = rig.build / "bench/stackid"
    depth(rig, 99, "two bpf_get_stackid calls", "stackid", 1.5,
          lambda pids: [stackid, f"{stackid}.o", pids[0], 99])
    for rate in 49, 999:
        depth(rig, rate, PROFILE.name, "do_perf_event", 1,
              lambda pids: PROFILE.command(Run(rig, pids, rig.work, rate)))


def large(rig: Rig) -> None:
    source, program = rig.work / "large.s", rig.work / "large"
    text = (
        f".type a_function_with_a_long_name_{i},@function\na_function_with_a_long_name_{i}:\n"
        ".cfi_startproc\npush %rbx\n.cfi_def_cfa_offset 16\n.skip 100,0x90\npop %rbx\n"
        f".cfi_def_cfa_offset 8\nret\n.cfi_endproc\n.size a_function_with_a_long_name_{i},103\n"
        for i in range(LARGE_FUNCTIONS))
    with source.open("w") as file:  # piece by piece, as children inherit our peak of memory
        file.writelines(text)
        file.write('.section .note.GNU-stack,""\n')
    output("gcc", "-O1", "-o", program, source, SOURCE / "tests/workloads/split.c")
    print(f"a new binary of {program.stat().st_size / 1e6:.0f} MB, under 200 ms windows")
    store = rig.work / "store"
    # With such windows it is never asleep, so the load only gives it time to start.
    with (running("sh", "-c", f"sleep 5; exec {program} 4") as load,
          running(rig.aggprof, "daemon", "-p", load.pid, "--dir", store, "--cache",
                  rig.work / "cache", "-e", "cpu", "--window", "200ms")):
        load.wait()
    starts = sorted({row["time"] for row in rig.profile(store, by="time")["rows"]})
    late = [round(float(start[17:-1]) * 1000) % 200 for start in starts]
    cpu = rig.profile(store)
    show("the latest cut came late by", max(late), "ms", 20)
    show("its table was loaded after", cpu["degraded"]["no_unwind"] / 49, "s")


def run(rig: Rig) -> None:
    whole(rig)
    cold_build(rig)
    large(rig)
