"""What `usage` costs with thousands of processes, beside atop; and what `memory` costs a fault."""
import json
import mmap
import statistics
import subprocess
from pathlib import Path

import meter
from rig import Rig, daemon, output, show, timed
from slowdown import show_mean

PROCESSES, THREADS_EACH = 5000, 4
WINDOWS = 10
ROUNDS, MIB_A_ROUND = 60, 32


def atop(rig: Rig, pid: int, samples: int) -> tuple[float, int]:
    """Its CPU time and its bytes. It sees only the PID namespace, and starts no accounting."""
    log = rig.work / f"atop-{samples}"
    spent = timed("env", "ATOPACCT=", "nsenter", "--target", pid, "--pid", "--mount",
                  "atop", "-w", log, 1, samples).cpu
    return spent, log.stat().st_size


def compacted_bytes(rig: Rig, store: Path) -> int:
    output(rig.aggprof, "compact", "--all", "--dir", store)
    return sum(path.stat().st_size for path in store.glob("*.aggprof"))


def many_processes(rig: Rig) -> None:
    script = (f"exec 3<&0; for i in $(seq {PROCESSES}); do "
              f"WAIT=1 {rig.workload('crowd')} {THREADS_EACH - 1} <&3 & done; wait")
    print(f"usage: a cut with {PROCESSES:,} idle processes of {THREADS_EACH} threads")
    with subprocess.Popen(["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c",
                           script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as crowd:
        assert crowd.stdout
        for _ in range(PROCESSES):
            crowd.stdout.readline()
        first = int(Path(f"/proc/{crowd.pid}/task/{crowd.pid}/children").read_text())
        with daemon(rig, [first], "-e", "usage", "--window", "1d") as running:
            running.cut()
            before = meter.read(running.pid)
            sizes = [running.cut().stat().st_size for _ in range(WINDOWS)]
            after = meter.read(running.pid)
            for _ in range(60 - WINDOWS - 2):
                running.cut()
        rows = json.loads(output(rig.aggprof, "usage", "-f", "json", running.store))["rows"]
        assert sum(row["threads"] for row in rows) == PROCESSES * THREADS_EACH + 1
        show("aggprof, CPU", (after.loop_ns - before.loop_ns) / WINDOWS / 1e6, "ms")
        show("aggprof, stored", statistics.mean(sizes), "bytes")
        show("aggprof, of 60 windows compacted", compacted_bytes(rig, running.store) / 60, "bytes")
        show("aggprof, resident set and maps", after.memory / 1e6, "MB")
        (short_cpu, short_bytes), (cpu, size) = (atop(rig, first, n) for n in (1, 1 + WINDOWS))
        show("atop, CPU", (cpu - short_cpu) / WINDOWS * 1e3, "ms")
        show("atop, stored", (size - short_bytes) / WINDOWS, "bytes")
        crowd.kill()


def faults(rig: Rig) -> None:
    def seconds() -> float:
        assert shell.stdin and shell.stdout
        shell.stdin.write(b"\n")
        return float(json.loads(shell.stdout.readline())["seconds"])

    script = f"while read -r _; do {rig.workload('grow')} touch 0 {MIB_A_ROUND}; done"
    count = 20 * MIB_A_ROUND * (1 << 20) // mmap.PAGESIZE
    print(f"memory: a loop that only touches pages and frees them, in {ROUNDS} interleaved rounds")
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as shell:
        alone, profiled = [seconds()], []
        for _ in range(ROUNDS):
            with daemon(rig, [shell.pid], "-e", "memory"):
                profiled.append(seconds())
            alone.append(seconds())
        with meter.bpf_statistics(), daemon(rig, [shell.pid], "-e", "memory") as running:
            before = meter.read(running.pid)
            seconds()
            spent, _ = meter.read(running.pid).spent_since(before, "allocate", "release")
    show("a page, unprofiled", statistics.mean(alone) / count * 1e9, "ns")
    show("the programs, with the cost of timing them", spent / count, "ns")
    show_mean("it is slowed by", [100 * (2 * slowed / (earlier + later) - 1) for
                                  earlier, slowed, later in zip(alone, profiled, alone[1:])],
              "%", 10)


def run(rig: Rig) -> None:
    many_processes(rig)
    faults(rig)
