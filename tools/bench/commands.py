"""What the commands that come and go take, with a warm cache."""
import statistics
import time

import loads
from rig import Rig, output, show, timed

ROUNDS = 11


def record(rig: Rig) -> None:
    print(f"recording `true`: the median of {ROUNDS} interleaved rounds")
    rounds = [(timed(rig.aggprof, "record", "-o", rig.work / "true.aggprof", "--cache",
                     rig.work / "cache", "--", "true").wall,
               timed("perf", "record", "-N", "-o", rig.work / "perf.data", "--", "true").wall)
              for _ in range(ROUNDS)]
    ours, theirs = (1e3 * statistics.median(each) for each in zip(*rounds))
    show("aggprof record", ours, "ms")
    show("perf record", theirs, "ms")
    show("aggprof / perf", ours / theirs, "", 1)


def collect(rig: Rig) -> None:
    print("collect, with as many of redis's samples as five minutes bring: the median of 5")
    mount, store = rig.work / "bpffs", rig.work / "store"
    mount.mkdir()
    output("mount", "-t", "bpf", "bpf", mount)
    places = ["--pin", mount / "pin", "--cache", rig.work / "cache"]
    spent = []
    try:
        with loads.started(rig, "redis") as load:
            output(rig.aggprof, "start", *places, "-p", ",".join(map(str, load.pids)),
                   "-F", 49 * 60, "--window", "5s")
            for _ in range(6):
                time.sleep(5)
                spent.append(timed(rig.aggprof, "collect", *places, "--dir", store).cpu)
    finally:
        output("umount", mount)
    show("CPU time", 1e3 * statistics.median(spent[1:]), "ms", 50)


def run(rig: Rig) -> None:
    record(rig)
    collect(rig)
