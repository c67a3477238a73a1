"""Everything at once. The guest's run fails if its kernel logs a warning or a lockup."""
import os
import signal
import time

import pytest

from harness import AGGPROF, dump, finish, profile, record, run, summaries, wait_for, workload

SECONDS = int(os.environ.get("STRESS_SECONDS", 3))


def test_every_profile_with_every_cpu_contending_and_cuts_back_to_back(store, spawn):
    events = "cpu/freq=499/,lock,offcpu,futex,faults/period=10/,lock:contention_end,cs/period=10/"
    daemon = spawn(AGGPROF, "daemon", "-e", events, "-e", "memory/period=32768/,usage",
                   "--window", "10ms", "--dir", store, "--max-size", "2M")
    wait_for(lambda: summaries(store), "the first window")
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        fighters = [spawn(workload("fight"), kind, 3, 3) for kind in ("all", "signal", "pipe")]
        for fighter in fighters:
            finish(fighter)
    finish(daemon, signal.SIGTERM)

    found = {each["name"]: each for each in dump(store, "--by", "process")["profiles"]}
    assert len(found) == 8 and all(each["count"] for each in found.values())
    cpu, lock, ends = found["cpu"], found["lock"], found["lock:contention_end"]
    # Ticks do land in the other programs, and each tick is a sample or a loss at most once.
    assert cpu["lost"]["recursion"] > 0
    ticks = cpu["count"] + sum(cpu["lost"].values())
    assert ticks * cpu["total"] / cpu["count"] <= 1.05 * os.cpu_count() * cpu["covered"]
    # The kernel skips the tracepoint's program whenever another is running, but not the lock's.
    assert lock["count"] >= 0.95 * ends["count"]
    assert ends["count"] + ends["lost"]["recursion"] >= 0.9 * lock["count"]
    for name in "lock", "offcpu", "futex":
        assert sum(found[name]["lost"].values()) <= 0.01 * found[name]["count"], found[name]["lost"]


@pytest.mark.kernels(only="6.1")
def test_a_thread_id_that_is_reused_later_inherits_no_wait(out):
    script = """
        sleep 0.2 & first=$!; wait
        sleep 2
        echo $((first - 1)) >/proc/sys/kernel/ns_last_pid
        began=$EPOCHREALTIME
        "$0" 0.2 >/dev/null & [ $! = $first ] && wait && echo "[$began, $EPOCHREALTIME]"
        """
    began, ended = record(out, "-e", "offcpu,lock", "--", "bash", "-c", script, workload("split"))
    again = profile(out, "--process", "split", name="offcpu")
    assert max(again["total"], again["max"] or 0) < (ended - began) * 1e9
    assert profile(out, "--process", "sleep", name="offcpu")["max"] > 1.9e9
    assert not again["lost"]["no_end"]


@pytest.mark.kernels(only="6.12")
def test_run_queue_locks_are_named_without_symbols(out, set_sysctl):
    def contended():
        run(AGGPROF, "record", "-q", "-o", out, "-a", "-e", "lock", "--cache", out.parent / "cache",
            workload("fight"), "runqueue", 1)
        return profile(out, "--lock", "rq_lock", name="lock")["rows"]

    set_sysctl("kptr_restrict", 2)
    rows = wait_for(contended, "two CPUs to meet at a run queue")
    assert {row["lock_type"] for row in rows} == {"spinlock"}
