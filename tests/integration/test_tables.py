"""The kernel's tables stay exact when they are crowded, raced for, or left in mid-sweep."""
import json
import os
import signal

import pytest

from harness import (AGGPROF, IN_GUEST, aggprof, dump, functions, profile, record, release, run,
                     summaries, tool, workload)

CALL = "syscalls:sys_enter_getppid"
CROWD = 1000 if IN_GUEST else 10_000  # an emulated machine takes minutes over so many

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("crowds")]  # there may be 32,768 PIDs


def sleepers(name, *arguments):
    state = ["--state", "sleep"] if name == "offcpu" else []
    return profile(*arguments, "--thread", "sleeper", *state, name=name)


def assert_all_counted(found, count):
    """Some hosts pass over one switch in 10,000. Two in a row for one task show as `no_end`."""
    unseen = 0 if IN_GUEST else min(found["lost"]["no_end"], count // 1000)
    assert count - unseen <= found["count"] <= count
    assert (found["open"], found["lost"]["no_room"]) == (0, 0)


@pytest.mark.parametrize("options", [
    "-e offcpu --max-memory 512M", "-e futex --max-memory 512M",
    pytest.param("-e offcpu,futex", marks=pytest.mark.kernels(only="system")),
    "-e offcpu --max-memory 512M --per-thread --max-rows 400000"])
def test_ten_thousand_new_threads_that_sleep_at_once_are_all_counted(out, options):
    assert record(out, *options.split(), "--", workload("crowd"), CROWD)["woken"] == CROWD
    for name in options.split()[1].split(","):
        assert_all_counted(sleepers(name, out, "--by", "thread"), CROWD)


@pytest.mark.parametrize("count, options", [(CROWD, []), (25_000, ["--max-memory", "512M"])])
def test_a_convoy_of_new_threads_on_one_kernel_mutex_is_counted_in_full(out, count, options):
    record(out, "-e", "lock", *options, "--", workload("crowd"), count, "terminal")
    found = sleepers("lock", out, "--by", "lock_type")
    [mutex] = [row for row in found["rows"] if row["lock_type"] == "mutex"]
    # Where a program can be preempted, the kernel skips its other runs on that CPU meanwhile.
    skipped = min(found["lost"]["recursion"] + found["lost"]["no_end"], count // 10)
    # One reader has the terminal's mutex, and the others wait for it. Few meet a second one.
    assert count - 1 - skipped <= mutex["count"] <= 1.01 * count, found["lost"]
    assert (found["open"], found["lost"]["no_room"]) == (0, 0)


def test_raising_max_memory_makes_room_for_more_sleepers_than_the_default_has(out):
    count = 25_000
    record(out, "-e", "futex", "--max-memory", "512M", "--", workload("crowd"), count)
    assert_all_counted(sleepers("futex", out, "--by", "thread"), count)


def test_sleepers_that_find_no_room_are_counted_as_lost(out):
    record(out, "-e", "futex", "--max-memory", "5M", "--", workload("crowd"), CROWD)
    found = sleepers("futex", out, "--by", "thread")
    assert 0 < found["count"] < CROWD
    assert 0 <= CROWD - found["count"] - found["lost"]["no_room"] <= found["lost"]["no_end"]


@pytest.mark.alone
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it takes two CPUs")
@pytest.mark.parametrize("stacks, calls", [(1000, 1), (200, 200), (4, 20_000)],
                         ids=["to make it", "to add to it", "until it is split by CPU"])
def test_two_cpus_that_race_for_one_row_both_count(out, stacks, calls):
    record(out, "-e", CALL, "--", workload("race"), stacks, calls)
    found = profile(out, "--by", "process,stack", name=CALL)
    paths = {"".join(name[0] for name in functions(row) if name in ("left", "right")): row["count"]
             for row in found["rows"] if row["process"] == "race"}
    assert paths == {f"{path:012b}".replace("0", "l").replace("1", "r"): 2 * calls
                     for path in range(stacks)}
    assert found["count"] == 2 * stacks * calls and not any(found["degraded"].values())


def sweep_steps(collect, log):
    """Which of its bpf calls each run a step of the sweep."""
    run("strace", "-o", log, "-e", "trace=bpf", *collect)
    calls = [line for line in log.read_text().splitlines() if line.startswith("bpf(")]
    return [nth for nth, call in enumerate(calls, 1) if call.startswith("bpf(BPF_PROG_TEST_RUN")]


def test_a_cut_killed_in_the_middle_of_its_sweep_charges_each_wait_once(pin, store, held, tmp_path):
    count, log = 300, tmp_path / "calls"
    crowd = held(workload("crowd"), count)
    places = ["--pin", pin, "--dir", store]
    collect = [AGGPROF, "collect", *places]
    aggprof("start", "--pin", pin, "-e", "futex", "--per-thread", "-p", crowd.pid)

    def kill_in_sweep(share):
        run(*collect)  # so that the next two have the same to do
        steps = sweep_steps(collect, log)
        run("strace", "-o", log, "-e", "trace=bpf", "-e",
            f"inject=bpf:signal=KILL:when={steps[int(share * len(steps))]}", *collect,
            status=-signal.SIGKILL)
        assert 1 < log.read_text().count("BPF_PROG_TEST_RUN") < len(steps)

    for share in 0.1, 0.5, 0.9:
        kill_in_sweep(share)
    run(*collect)
    for window in summaries(store):
        found = sleepers("futex", window, "--by", "tid")
        assert (len(found["rows"]), found["count"], found["open"]) == (count, 0, count)
        assert all(abs(row["total"] - found["covered"]) <= 2 for row in found["rows"])

    kill_in_sweep(0.5)
    release(crowd)  # half of the waits end on a side that the sweep has not moved them from
    aggprof("stop", *places)
    found = sleepers("futex", store, "--by", "tid")
    assert len(found["rows"]) == count and not any(found["lost"].values())
    for row in found["rows"]:
        assert (row["count"], row["open"]) == (1, 0) and abs(row["total"] - row["max"]) < 100
    assert all("sleep_once" in functions(row) for row in sleepers("futex", store)["rows"])


def test_each_capture_hashes_the_same_event_to_other_values(pin, spawn, store):
    def used(place, table, field):
        slots = json.loads(run(tool("bpftool"), "-j", "map", "dump", "pinned",
                               place / f"aggprof_map_{table}").stdout)
        return {slot["formatted"]["value"][field] for slot in slots} - {0}

    worker = spawn(workload("counted"), 1)
    places = pin, pin.with_name("other")
    for place in places:
        aggprof("start", "--pin", place, "-e", CALL, "--max-rows", 64, "-p", worker.pid)
    worker.communicate("\n")

    for table, field in ("rows", "hash"), ("label_slots", "hash"):
        first, second = (used(place, table, field) for place in places)
        assert len(first) == len(second) == 1 and first != second
    # The stack, the program and the cgroup. The IDs of files are for the index cache, so they last.
    first, second = (used(place, "blob_slots", "id") for place in places)
    assert len(first - second) == len(second - first) == 3 and first & second
    for place in places:
        aggprof("stop", "--pin", place, "--dir", store)
    [row] = dump(store)["profiles"][0]["rows"]
    assert row["count"] == 2
