"""What a daemon costs on redis under redis-benchmark, once it is running."""
import time

import meter
from rig import Rig, daemon, redis_under_load, show

WINDOW = 60


def measure(rig: Rig, pids: list[int], rate: int) -> None:
    print(f"redis at {rate} Hz, over one {WINDOW} s window")
    with daemon(rig, pids, "-F", rate, "--window", WINDOW) as running:
        # Starting on the clock's multiple makes the next window a whole one.
        time.sleep(WINDOW - time.time() % WINDOW + 1)
        earlier = set(running.store.iterdir())
        before = meter.read(running.process.pid)
        time.sleep(WINDOW)
        after = meter.read(running.process.pid)
        files = set(running.store.iterdir()) - earlier

    cpu = rig.profile(*files)
    samples = cpu["count"]
    whole = sum(row["count"] for row in cpu["rows"] if not row["truncated"])
    sampling, _ = after.spent_since(before, "sample")
    locking, runs = after.spent_since(before, "contend", "acquire")
    loop = after.loop_ns - before.loop_ns
    show("cpu: in the kernel, per sample", sampling / samples / 1e3, "us", 20)
    show("lock: waits per second", runs / 2 / WINDOW, "")
    show("lock: in the kernel, per wait", locking / max(runs / 2, 1) / 1e3, "us")
    show("loop and its children, per window", loop / 1e6, "ms", 50)
    show("cpu and the loop, as a share of one CPU", (sampling + loop) / WINDOW / 1e7, "%")
    show("lock, as a share of one CPU", locking / WINDOW / 1e7, "%")
    show("resident set", after.resident_bytes / 1e6, "MB")
    show("resident set and maps", (after.resident_bytes + after.map_bytes) / 1e6, "MB", 48)
    show("whole stacks", 100 * whole / samples, "%")
    show("disk, per sample", sum(path.stat().st_size for path in files) / samples, "bytes")


def run(rig: Rig) -> None:
    with meter.bpf_statistics(), redis_under_load(rig) as pids:
        measure(rig, pids, 99)
