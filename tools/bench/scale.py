"""Whether a sample costs more when there is ten times as much of something, and what a cut of a
large machine's tables takes."""
import shutil
import subprocess
from pathlib import Path

import meter
from rig import Rig, daemon, show

SECONDS = 6
# At the default rate and window, with every CPU busy.
SAMPLES_PER_CPU = 49 * 60


def passes(rig: Rig, script: str, *options: object) -> tuple[meter.Reading, meter.Reading, Path]:
    """Runs the script twice under one daemon. Gives readings around the second, and its file."""
    with subprocess.Popen(["sh", "-c", f"while read -r _; do ({script}) >/dev/null; echo; done"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as shell:
        assert shell.stdin and shell.stdout
        with daemon(rig, [shell.pid], "--window", "1d", *options) as running:
            for _ in range(2):
                before = meter.read(running.pid)
                shell.stdin.write(b"\n")
                shell.stdout.readline()
                window = running.cut()
            return before, meter.read(running.pid), window


def sample_cost(rig: Rig, script: str, rate: int = 999) -> float:
    with meter.bpf_statistics():
        before, after, window = passes(rig, script, "-e", "cpu", "-F", rate)
    spent = after.spent_since(before, "sample")[0] + after.loop_ns - before.loop_ns
    return float(spent / rig.profile(window)["count"] / 1e3)


def tenfold(rig: Rig) -> None:
    def stacks(count: int) -> str:
        return f"{rig.workload('stacks')} {count} {SECONDS / count}"

    def processes(count: int, program: object) -> str:
        return f"for i in $(seq {count}); do {program} {SECONDS / count}; done"

    for i in range(1, 301):
        shutil.copy(rig.workload("split"), rig.work / f"copy{i}")
    print("CPU per sample, in the kernel and the loop together, once all files are known")
    for name, costs in {
        "99 and 990 Hz": (sample_cost(rig, stacks(300), rate) for rate in (99, 990)),
        "300 and 3,000 stacks": (sample_cost(rig, stacks(count)) for count in (300, 3000)),
        "30 and 300 processes": (sample_cost(rig, processes(count, rig.workload("split")))
                                 for count in (30, 300)),
        "30 and 300 binaries": (sample_cost(rig, processes(count, rig.work / "copy$i"))
                                for count in (30, 300)),
    }.items():
        less, more = costs
        show(f"{name}: {less:.1f} and {more:.1f} us", more / less, "times", 2)


def large_cut(rig: Rig, cpus: int) -> None:
    """
    Every sample is in a row of its own, and each CPU brings as many stacks as redis does. The
    memory is more than the default, so that no early cut splits the window.
    """
    rows = cpus * SAMPLES_PER_CPU
    script = f"{rig.workload('rows')} {rows} {cpus * 1000}"
    before, after, window = passes(
        rig, script, "-e", "syscalls:sys_enter_getppid", "--max-memory", f"{64 + 6 * cpus}M",
        "--max-rows", rows * 3 // 2)
    found = rig.profile(window)
    print(f"| {cpus} | {found['count']:,} | {sum(found['degraded'].values()):,} | "
          f"{(after.loop_ns - before.loop_ns) / 1e6:,.0f} | {after.map_bytes / 1e6:.0f} | "
          f"{after.peak_bytes / 1e6:.0f} | {window.stat().st_size / 1e3:,.0f} |", flush=True)


def run(rig: Rig) -> None:
    tenfold(rig)
    print("a cut of tables as full as a window can make them\n"
          "| CPUs | rows | degraded | loop ms | maps MB | peak resident MB | file kB |\n"
          + "|---" * 7 + "|")
    for cpus in 2, 16, 64, 256:
        large_cut(rig, cpus)
