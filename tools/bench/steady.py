"""What a daemon with the defaults costs in all, once it is running."""
import os
import shutil
import tempfile
import time
from pathlib import Path

import loads
import meter
from rig import Rig, daemon, output, show

WINDOW = 60


def sleeps(pid: int) -> int:
    return int(meter.fields(Path(f"/proc/{pid}/status"))["voluntary_ctxt_switches"])


def measure(rig: Rig, name: str, windows: int = 1) -> None:
    print(f"{name}, over the last of {windows} whole {WINDOW} s windows")
    with loads.started(rig, name) as load, daemon(rig, load.pids) as running:
        # Starting on the clock's multiple makes the next window a whole one.
        time.sleep(WINDOW - time.time() % WINDOW + 3)
        earlier = set(running.store.glob("*.aggprof"))
        time.sleep(WINDOW * (windows - 1))
        before, slept = meter.read(running.pid), sleeps(running.pid)
        time.sleep(WINDOW - 5)
        woken = sleeps(running.pid) - slept
        time.sleep(5)
        after = meter.read(running.pid)
        files = set(running.store.glob("*.aggprof")) - earlier

    cpu = rig.profile(max(files))
    programs, _ = after.spent_since(before, *before.programs)
    loop = after.loop_ns - before.loop_ns
    percent = WINDOW * 1e7 * (os.cpu_count() or 1)
    if cpu["count"]:
        show("cpu: in the kernel, per sample",
             after.spent_since(before, "sample")[0] / cpu["count"] / 1e3, "us")
        show("whole stacks", 100 * sum(row["count"] for row in cpu["rows"]
                                       if not row["truncated"]) / cpu["count"], "%")
    for profile in "lock", "offcpu":
        show(f"{profile}: waits per second",
             rig.profile("-e", profile, max(files))["count"] / WINDOW, "")
    show("loop and its children, per window", loop / 1e6, "ms")
    show("wake-ups between cuts", woken, "")
    show("programs and loop, as a share of the machine", (programs + loop) / percent, "%")
    show("resident set and maps", after.memory / 1e6, "MB", 40)
    if windows > 1:
        stored(rig, running.store, files)


def stored(rig: Rig, store: Path, files: set[Path]) -> None:
    """An hour's file has one dictionary, so what a further window adds is what counts."""
    def compacted(some: list[Path]) -> int:
        copy = Path(tempfile.mkdtemp(dir=rig.work))
        for path in some:
            shutil.copy(path, copy)
        output(rig.aggprof, "compact", "--all", "--dir", copy)
        return sum(path.stat().st_size for path in copy.glob("*.aggprof"))

    samples = rig.profile(*files)["count"]
    show("all five, stored, per sample of cpu",
         sum(path.stat().st_size for path in files) / samples, "bytes")
    show(f"the same once {len(files)} windows are compacted", compacted(sorted(files)) / samples,
         "bytes")
    show("what the last of them adds to that",
         (compacted(sorted(files)) - compacted(sorted(files)[:-1]))
         / rig.profile(max(files))["count"], "bytes", 1)


def run(rig: Rig) -> None:
    with meter.bpf_statistics():
        measure(rig, "redis by socket", 2)
        measure(rig, "five services", 2)
        measure(rig, "5,000 sleepers")
