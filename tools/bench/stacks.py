"""How many stacks are whole, what a deep one costs, and whether a large file holds up the cuts."""
import re
import shutil
import statistics
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

import loads
import meter
from rig import Rig, daemon, output, running, show

RATE = 199
# perf does not say whether a walk ended well, so its last frame must be in one of these.
OUTERMOST = re.compile(r"_start|__libc_start|main|_?_?clone|start_thread|_dl_start")
ROUNDS = 5
SECONDS = 4
LARGE_FUNCTIONS = 500_000


def ours_whole(rig: Rig, name: str) -> float:
    path = rig.work / "whole.aggprof"
    output(rig.aggprof, "record", "-q", "-e", "cpu", "-F", RATE, "-o", path, "--cache",
           rig.work / "cache", "--", *loads.command(rig, name))
    cpu = rig.profile(path, *(f"--process={each}" for each in loads.LOADS[name][1].split()))
    whole = sum(row["count"] for row in cpu["rows"] if not row["truncated"])
    return float(100 * whole / cpu["count"])


def perf_whole(rig: Rig, name: str, method: str) -> float:
    data = rig.work / "perf.data"
    output("perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", RATE, "--call-graph", method,
           "-o", data, "--", *loads.command(rig, name))
    samples = output("perf", "script", "-i", data, "--no-inline", "-F", "ip,sym", "--comms",
                     ",".join(loads.LOADS[name][1].split())).strip().split("\n\n")
    return 100 * statistics.mean(
        any(OUTERMOST.match(line.split()[-1]) for line in sample.strip().splitlines()[-3:])
        for sample in samples)


def whole(rig: Rig) -> None:
    print(f"whole stacks on stock packages under load, in percent\n  {'':<14}"
          "aggprof, cold cache   warm   perf -g   perf dwarf")
    for name in loads.LOADS:
        shutil.rmtree(rig.work / "cache", ignore_errors=True)
        print(f"  {name:<14}{ours_whole(rig, name):>19.1f}{ours_whole(rig, name):>7.1f}"
              f"{perf_whole(rig, name, 'fp'):>10.1f}{perf_whole(rig, name, 'dwarf'):>13.1f}",
              flush=True)


def sample_cost(rig: Rig, program: str, rate: int,
                profiler: Callable[[int], AbstractContextManager[int]]) -> float:
    """Every CPU is kept busy, so that each run of the program is a sample."""
    script = f"for i in $(seq $(nproc)); do {rig.workload('deep')} {SECONDS + 2.5} & done; wait"
    with running("sh", "-c", f"sleep 0.5; {script}") as load:
        with profiler(load.pid) as pid:
            before = meter.read(pid)
            time.sleep(SECONDS)
            spent, runs = meter.read(pid).spent_since(before, program)
        load.wait()
    return spent / runs / 1e3


def depth(rig: Rig, rate: int = 99) -> None:
    print(f"a sample of 36 frames at {rate} Hz: the median of {ROUNDS} interleaved rounds")
    with meter.bpf_statistics():
        rounds = [(sample_cost(rig, "sample", rate, lambda pid: meter.pid_of(
                       daemon(rig, [pid], "-e", "cpu", "-F", rate))),
                   sample_cost(rig, "stackid", rate, lambda pid: meter.pid_of(
                       running(rig.build / "bench/stackid", rig.build / "bench/stackid.o", pid,
                               rate))))
                  for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(each) for each in zip(*rounds))
    show("aggprof, unwound and counted", ours, "us")
    show("two bpf_get_stackid calls on frame pointers", theirs, "us")
    show("aggprof / those", ours / theirs, "", 1.5)


def large(rig: Rig) -> None:
    source, program = rig.work / "large.s", rig.work / "large"
    source.write_text("".join(
        f".type a_function_with_a_long_name_{i},@function\na_function_with_a_long_name_{i}:\n"
        ".cfi_startproc\npush %rbx\n.cfi_def_cfa_offset 16\n.skip 100,0x90\npop %rbx\n"
        f".cfi_def_cfa_offset 8\nret\n.cfi_endproc\n.size a_function_with_a_long_name_{i},103\n"
        for i in range(LARGE_FUNCTIONS)) + '.section .note.GNU-stack,""\n')
    output("gcc", "-O1", "-o", program, source, loads.SOURCE / "tests/workloads/split.c")
    print(f"a new binary of {program.stat().st_size / 1e6:.0f} MB, under 200 ms windows")
    with running("sh", "-c", f"sleep 3; exec {program} 4") as load:
        with daemon(rig, [load.pid], "-e", "cpu", "--window", "200ms") as started:
            load.wait()
    starts = sorted({row["time"] for row in rig.profile(started.store, by="time")["rows"]})
    late = [round(float(start[17:-1]) * 1000) % 200 for start in starts]
    cpu = rig.profile(started.store)
    show("the latest cut came late by", max(late), "ms", 20)
    show("its table was loaded after", cpu["degraded"]["no_unwind"] / 49, "s")


def run(rig: Rig) -> None:
    whole(rig)
    depth(rig)
    large(rig)
