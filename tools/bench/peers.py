"""aggprof beside the tools that people would otherwise use, in turn on the same running loads."""
import os
import signal
import statistics
import subprocess
from dataclasses import dataclass

import loads
import meter
from profilers import (BPFTRACE, OFFCPUTIME, PERF_LOCK, PROFILE, Profiler, Result, Run, aggprof,
                       perf_record)
from rig import Rig, show, timed

RATE = 999
ROUNDS = int(os.environ.get("ROUNDS", 3))
SECONDS = 4
CPU = [aggprof("cpu"), perf_record("fp"), perf_record("dwarf"), BPFTRACE, PROFILE]
LOCK = [aggprof("lock"), PERF_LOCK]
OFFCPU = [aggprof("offcpu"), OFFCPUTIME]
MATRIX = {"redis": CPU + LOCK + OFFCPU, "postgres": CPU + LOCK + OFFCPU, "C build": CPU,
          "mmap fight": LOCK, "ping-pong": OFFCPU}


@dataclass
class Trial:
    result: Result
    kernel_ns: int  # 0 for perf, whose work there is not timed
    user_ns: float
    memory: int
    stored: int
    rate: float
    unprofiled: float = 0

    @property
    def slowdown(self) -> float:
        return 100 * (1 - self.rate / self.unprofiled)


def attempt(rig: Rig, profiler: Profiler, load: loads.Load, seconds: float) -> Trial:
    """The load is frozen while a profiler starts and stops, and the start is not counted."""
    run = Run(rig, load.pids, rig.work / "stored", RATE, load.cgroup)
    with run.stored.open("w") as stored, (rig.work / "errors").open("w+") as errors:
        process = subprocess.Popen([str(word) for word in profiler.command(run)], stdout=stored,
                                   stderr=errors)
        try:
            meter.settle(process.pid)
            if process.poll() is not None:
                errors.seek(0)
                raise RuntimeError(errors.read().strip().rpartition("\n")[2])
            before = meter.read(process.pid)
            rate = load.rate(seconds)
            after = meter.read(process.pid)
        finally:
            process.send_signal(signal.SIGINT)
        usage = os.wait4(process.pid, 0)[2]
    naming = timed(*profiler.naming(run)) if profiler.naming else None
    return Trial(profiler.read(run, naming.output if naming else ""),
                 after.spent_since(before, *after.programs)[0],
                 (usage.ru_utime + usage.ru_stime + (naming.cpu if naming else 0)) * 1e9
                 - before.loop_ns, after.memory, run.stored.stat().st_size, rate)


def compare(rig: Rig, name: str) -> dict[str, list[Trial]]:
    trials: dict[str, list[Trial]] = {}
    with loads.started(rig, name) as load:
        able = []
        for profiler in MATRIX[name]:
            try:
                if obstacle := profiler.obstacle(load):
                    raise RuntimeError(obstacle)
                attempt(rig, profiler, load, 0.5)  # which also fills its caches
                able.append(profiler)
            except (OSError, RuntimeError) as reason:
                print(f"  {profiler.name} cannot run: {reason}")
        earlier = load.rate(SECONDS / 2)
        for profiler in able * ROUNDS:
            with meter.bpf_statistics():
                trial = attempt(rig, profiler, load, SECONDS)
            later = load.rate(SECONDS / 2)
            trial.unprofiled, earlier = (earlier + later) / 2, later
            trials.setdefault(profiler.name, []).append(trial)
    return trials


def events(trials: list[Trial]) -> int:
    return sum(trial.result.events for trial in trials)


def kernel(trials: list[Trial]) -> float:
    return sum(trial.kernel_ns for trial in trials) / 1e3


def user(trials: list[Trial]) -> float:
    return sum(trial.user_ns for trial in trials) / 1e3


def row(name: str, trials: list[Trial]) -> str:
    def each(amount: float, places: int) -> str:
        return f"{amount / count:,.{places}f}" if count and amount else "-"

    count, slowdowns = events(trials), [trial.slowdown for trial in trials]
    results = [trial.result for trial in trials]
    return " | ".join([
        "", name, f"{count / len(trials) / SECONDS:,.0f}" if count else "-",
        each(kernel(trials), 2), each(user(trials), 2),
        f"{statistics.median(slowdowns):.0f} ({min(slowdowns):.0f} to {max(slowdowns):.0f})",
        f"{statistics.median(trial.memory for trial in trials) / 1e6:.0f}",
        each(sum(trial.stored for trial in trials), 1),
        "-" if results[0].whole is None or not count else
        f"{100 * sum(result.whole or 0 for result in results) / count:.1f}",
        "-" if results[0].lost is None else f"{sum(result.lost or 0 for result in results):,}",
        ""]).strip()


def chart(trials: dict[str, list[Trial]]) -> None:
    print("microseconds of CPU per sample on redis: # in BPF programs, = in the profiler's process")
    for name in (each.name for each in CPU if each.name in trials):
        parts = [part(trials[name]) / events(trials[name]) for part in (kernel, user)]
        bar = "#" * round(parts[0] / 2) + "=" * round(parts[1] / 2)
        print(f"  {name:<22}{bar} {sum(parts):.1f}")


def judge(name: str, trials: dict[str, list[Trial]]) -> None:
    def ratio(ours: str, theirs: str) -> float:
        return (kernel(trials[ours]) + user(trials[ours])) / user(trials[theirs])

    if {CPU[0].name, CPU[2].name} <= set(trials) and name == "redis":
        chart(trials)
        show("per sample, all of cpu / perf dwarf's process", ratio(CPU[0].name, CPU[2].name)
             * events(trials[CPU[2].name]) / events(trials[CPU[0].name]), "", 0.2)
    if {each.name for each in LOCK} <= set(trials):
        show("all of lock / perf lock's processes", ratio(LOCK[0].name, LOCK[1].name), "", 0.25)


def run(rig: Rig) -> None:
    for name in MATRIX:
        print(f"{name}: {ROUNDS} interleaved rounds of {SECONDS} s, with timers at {RATE} Hz")
        trials = compare(rig, name)
        print("| profiler | events/s | kernel µs | user µs | slowdown % | MB | bytes | whole % "
              "| lost |\n" + "|---" * 9 + "|")
        print("\n".join(row(profiler, each) for profiler, each in trials.items()), flush=True)
        judge(name, trials)
