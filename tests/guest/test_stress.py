"""Everything at once. The guest's run fails if its kernel logs a warning or a lockup."""
import os
import signal
import time

from harness import AGGPROF, dump, finish, profile, record, run, summaries, wait_for, workload

SECONDS = int(os.environ.get("STRESS_SECONDS", 5))


def test_every_profile_with_every_cpu_contending_and_cuts_back_to_back(store, spawn):
    events = "cpu/freq=499/,lock,offcpu,futex,faults/period=10/,lock:contention_end,cs/period=10/"
    daemon = spawn(AGGPROF, "daemon", "-e", events, "--window", "10ms", "--dir", store,
                   "--max-size", "2M")
    wait_for(lambda: summaries(store), "the first window")
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        fighters = [spawn(workload("fight"), kind, 5, 3) for kind in ("all", "signal", "pipe")]
        for fighter in fighters:
            finish(fighter)
    finish(daemon, signal.SIGTERM)

    found = {each["name"]: each for each in dump(store, "--by", "process")["profiles"]}
    assert len(found) == 7 and all(each["count"] for each in found.values())
    assert all("recursion" in each["lost"] for each in found.values())
    # The kernel skips the tracepoint's program whenever another is running, but not the lock's.
    assert found["lock"]["count"] + sum(found["lock"]["lost"].values()) >= (
        0.95 * found["lock:contention_end"]["count"])


def test_a_thread_id_that_is_reused_ten_seconds_later_inherits_no_wait(out):
    script = """
        sleep 0.2 & first=$!; wait
        sleep 10
        echo $((first - 1)) >/proc/sys/kernel/ns_last_pid
        "$0" 0.2 >/dev/null & [ $! = $first ] && wait"""
    record(out, "-e", "offcpu,lock", "--", "bash", "-c", script, workload("split"))
    again = profile(out, "--process", "split", name="offcpu")
    assert again["total"] < 5e9 and (again["max"] or 0) < 5e9
    assert profile(out, "--process", "sleep", name="offcpu")["max"] > 9.9e9


def test_run_queue_locks_are_named_without_symbols(out, set_sysctl):
    def contended():
        run(AGGPROF, "record", "-q", "-o", out, "-a", "-e", "lock", "--cache", out.parent / "cache",
            "sh", "-c", '"$0" 2 & "$0" 2 & "$0" 2; wait', workload("pingpong"))
        return profile(out, "--lock", "rq_lock", name="lock")["rows"]

    set_sysctl("kptr_restrict", 2)
    rows = wait_for(contended, "two CPUs to meet at a run queue")
    assert {row["lock_type"] for row in rows} == {"spinlock"}
