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
    kernel, loop = after.program_ns - before.program_ns, after.loop_ns - before.loop_ns
    show("kernel programs, per sample", kernel / samples / 1e3, "us", 20)
    show("loop and its children, per window", loop / 1e6, "ms", 50)
    show("both, as a share of one CPU", (kernel + loop) / WINDOW / 1e7, "%")
    show("resident set", after.resident_bytes / 1e6, "MB")
    show("resident set and maps", (after.resident_bytes + after.map_bytes) / 1e6, "MB", 48)
    show("whole stacks", 100 * whole / samples, "%")
    show("disk, per sample", sum(path.stat().st_size for path in files) / samples, "bytes")


def run(rig: Rig) -> None:
    with meter.bpf_statistics(), redis_under_load(rig) as pids:
        measure(rig, pids, 99)
