"""What a daemon with the defaults costs on redis under redis-benchmark, once it is running."""
import os
import time
from pathlib import Path

import loads
import meter
from rig import Rig, daemon, show

WINDOW = 60


def sleeps(pid: int) -> int:
    return int(meter.fields(Path(f"/proc/{pid}/status"))["voluntary_ctxt_switches"])


def measure(rig: Rig, name: str) -> None:
    print(f"{name}, over one {WINDOW} s window")
    with loads.started(rig, name) as load, daemon(rig, load.pids) as running:
        # Starting on the clock's multiple makes the next window a whole one.
        time.sleep(WINDOW - time.time() % WINDOW + 1)
        earlier = set(running.store.iterdir())
        before, slept = meter.read(running.pid), sleeps(running.pid)
        time.sleep(WINDOW - 3)
        woken = sleeps(running.pid) - slept
        time.sleep(3)
        after = meter.read(running.pid)
        files = set(running.store.iterdir()) - earlier

    cpu, lock = rig.profile(*files), rig.profile("-e", "lock", *files)
    whole = sum(row["count"] for row in cpu["rows"] if not row["truncated"])
    sampling, _ = after.spent_since(before, "sample")
    locking, _ = after.spent_since(before, "contend", "acquire")
    loop = after.loop_ns - before.loop_ns
    percent = WINDOW * 1e7 * (os.cpu_count() or 1)
    show("cpu: in the kernel, per sample", sampling / cpu["count"] / 1e3, "us")
    show("whole stacks", 100 * whole / cpu["count"], "%")
    show("lock: waits per second", lock["count"] / WINDOW, "")
    show("lock: of those, walked", (lock["count"] - lock["degraded"]["no_walk"]) / WINDOW, "")
    show("lock: in the kernel, per wait", locking / max(lock["count"], 1) / 1e3, "us")
    show("loop and its children, per window", loop / 1e6, "ms", 25)
    show("wake-ups between cuts", woken, "", 0)
    show("cpu and the loop, as a share of the machine", (sampling + loop) / percent, "%")
    show("those and lock", (sampling + loop + locking) / percent, "%", 0.1)
    show("resident set and maps", after.memory / 1e6, "MB", 32)


def run(rig: Rig) -> None:
    with meter.bpf_statistics():
        measure(rig, "redis")
        measure(rig, "redis by socket")
