"""Time off the CPU, against the workloads' own clocks."""
import signal
from pathlib import Path

import pytest

from harness import (IN_GUEST, aggprof, assert_close, assert_part_matches_clock, dump, finish,
                     functions, profile, record, summaries, totals, wait_for, workload)


def wait_until_asleep(pid):
    def states():
        return {(task / "stat").read_text().rpartition(")")[2].split()[0]
                for task in Path(f"/proc/{pid}/task").iterdir()}
    wait_for(lambda: states() == {"S"}, "the workload to sleep")


def assert_between_clocks(nanoseconds, off_cpu, wall, in_call=None):
    """
    A thread's CPU clock starts while it is still being woken, so wall time less that clock is too
    little. Wall time itself is too much, by the way into the kernel and back. It lacks
    preemptions outside the system call, so it bounds only the part `in_call`, if that is given.
    """
    assert 0.95 * off_cpu <= nanoseconds / 1e9, (nanoseconds, off_cpu)
    assert (in_call or nanoseconds) / 1e9 <= 1.005 * wall, (nanoseconds, in_call, wall)


@pytest.fixture
def deadlocked(held):
    process = held(workload("deadlock"))
    wait_until_asleep(process.pid)
    return process


@pytest.mark.slow
@pytest.mark.parametrize("name, how", [("offcpu", "sleep"), ("futex", "futex")])
def test_each_functions_time_matches_its_own_clock(out, name, how):
    measured = record(out, "-e", f"cpu,{name}", "--", workload("sleeps"), how, 4000, 2)
    inclusive = totals(out, "function", name=name, field="inclusive")
    in_call = totals(out, "function", "--syscall", f"*{how}", name=name, field="inclusive")
    for function in "short_a", "short_b", "long_one":
        assert in_call[function] > inclusive[function] / 2
        assert_between_clocks(inclusive[function], *measured[function], in_call[function])
    assert_between_clocks(profile(out, name=name)["max"], *measured["long_one"])
    assert totals(out, "caller", name=name).most_common(1)[0][0] == "pause_for"
    if name == "offcpu":
        both = profile(out)["total"] + profile(out, name=name)["total"]
        assert_part_matches_clock(profile(out), both, measured["wall"], 0.05)


@pytest.mark.slow
@pytest.mark.kernels(only="system")
def test_past_the_budget_waits_borrow_stacks_and_a_long_one_keeps_its_own(out):
    count = 1500 if IN_GUEST else 4000
    storm = f"taskset -c 0 {workload('pingpong')} 3 >/dev/null & exec taskset -c 0 \"$@\""
    measured = record(out, "-e", "offcpu,futex", "--", "sh", "-c", storm, "sh", workload("sleeps"),
                      "futex", count, 1)
    assert profile(out, name="offcpu")["degraded"]["no_walk"] > 1000
    assert profile(out, "--grep", "^long_one$", name="futex")["max"] > 1e9
    waits = {name: profile(out, "--grep", f"^{name}$", name="futex")
             for name in ("short_a", "short_b")}
    assert_close(waits["short_b"]["count"], count, 0.1)
    for name in [] if IN_GUEST else waits:  # an emulated walk takes about as long as a wait
        assert_between_clocks(waits[name]["total"], *measured[name])


def test_sleeping_and_waiting_for_a_cpu_are_told_apart(out):
    script = '"$0" 0.5 >/dev/null & "$0" 0.5 >/dev/null; wait; sleep 0.5'
    record(out, "-e", "offcpu,futex", "--", "taskset", "-c", 0, "sh", "-c", script,
           workload("split"))
    assert totals(out, "state", "--process", "split", name="offcpu")["runqueue"] > 0.8e9
    assert totals(out, "state", "--process", "sleep", name="offcpu")["sleep"] > 0.49e9
    assert profile(out, "--state", "sleep", "--process", "split", name="offcpu")["total"] < 0.1e9
    assert profile(out, name="futex")["total"] == 0


def test_a_filter_on_length_keeps_only_the_long_wait(out):
    record(out, "-e", "futex", "--filter", "weight >= 900ms",
           "--", workload("sleeps"), "futex", 100, 1)
    found = profile(out, name="futex")
    assert found["count"] == 1 and 190 <= found["filtered"] <= 200
    assert "long_one" in functions(found["rows"][0])


@pytest.mark.kernels(only="6.1")
def test_a_process_that_deadlocked_earlier_shows_both_threads_with_their_stacks(out, deadlocked):
    aggprof("record", "-o", out, "-e", "offcpu,futex", "-p", deadlocked.pid, "-d", "1s")
    for found in dump(out)["profiles"]:
        assert (found["count"], found["open"], found["min"], found["max"]) == (0, 2, None, None)
        assert_close(found["total"], 2 * found["covered"], 0.001)
        assert sorted(name for row in found["rows"] for name in functions(row)
                      if name in ("audit", "transfer")) == ["audit", "transfer"]
        assert all("do_futex" in functions(row) for row in found["rows"])


@pytest.mark.kernels(only="6.12")
def test_each_window_holds_its_share_of_a_long_wait_which_counts_once(store, deadlocked, spawn,
                                                                      capturing):
    worker = spawn(workload("counted"), 1)
    wait_until_asleep(worker.pid)
    daemon = capturing("daemon", "-e", "offcpu", "-p", f"{deadlocked.pid},{worker.pid}",
                       "--window", "300ms", "--dir", store, "--per-thread")

    def pass_windows(count):
        wanted = len(summaries(store)) + count
        wait_for(lambda: len(summaries(store)) >= wanted, "windows")

    pass_windows(1)
    worker.stdin.write("\n")  # it wakes, and blocks anew
    worker.stdin.flush()
    pass_windows(8)
    blocked = summaries(store)[-5:]
    finish(worker)
    finish(daemon, signal.SIGTERM)

    for path in blocked:
        found = profile(path, name="offcpu")
        assert (len(found["rows"]), found["count"], found["open"]) == (3, 0, 3)
        for row in found["rows"]:
            assert abs(row["total"] - found["covered"]) <= 2 and row["cgroup"].startswith("/")
            assert any(frame["file"].endswith("/libc.so.6") for frame in row["stack"])
    whole = profile(store, name="offcpu")
    assert whole["open"] == 2 and not any(whole["lost"].values())
    long = profile(store, "--pid", worker.pid, "--state", "sleep", "--grep", "pipe_read",
                   name="offcpu")
    assert long["count"] == 2 and long["max"] > profile(*blocked, name="offcpu")["covered"]
    assert abs(long["total"] - long["min"] - long["max"]) < 100


@pytest.mark.alone
@pytest.mark.kernels(only="system")
def test_starting_and_stopping_under_contention_invents_no_long_wait(out, spawn):
    fight = spawn(workload("fight"), "all", 600)
    for _ in range(1 if IN_GUEST else 3):
        record(out, "-e", "lock,offcpu,futex", "--per-thread", "-p", fight.pid, "-d", "300ms")
        for found in dump(out, "--by", "tid")["profiles"]:
            assert (found["max"] or 0) <= found["covered"]
            if found["name"] != "lock":  # where a spinning wait can lie inside a sleeping one
                assert 0 < max(row["total"] for row in found["rows"]) <= found["covered"] + 2
