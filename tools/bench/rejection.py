"""What an event costs in the kernel if a filter rejects it, beside one that is kept."""
import subprocess

import meter
from rig import Rig, daemon, show

EVENTS = 20000
BATCHES = 25


def cost(rig: Rig, event: str, test: str) -> float:
    with subprocess.Popen([rig.workload("counted"), str(EVENTS)], stdin=subprocess.PIPE) as worker:
        with (meter.bpf_statistics(),
              daemon(rig, [worker.pid], "-e", event, "--filter", test) as running):
            before = meter.read(running.pid)
            worker.communicate(b"\n" * BATCHES)
            after = meter.read(running.pid)
    nanoseconds, runs = after.spent_since(before, "sample")
    return nanoseconds / runs


def run(rig: Rig) -> None:
    print(f"{EVENTS * BATCHES} page faults, each through a filter of one test")
    rounds = [[cost(rig, "page-faults/period=1/", test) for test in ("cpu == 9999", "cpu != 9999")]
              for _ in range(3)]
    rejected, kept = (sorted(each)[1] for each in zip(*rounds))
    show("rejected", rejected, "ns")
    show("kept", kept, "ns")
    show("rejected / kept", rejected / kept, "", 0.2)
