"""collect --start over a running capture."""
import os

import pytest

from harness import (RATE, aggprof, assert_matches_clock, finish, one_message, profile, release,
                     workload)

CALL = "syscalls:sys_enter_getppid"
BREAKPOINTS = ",".join(f"mem:{0x20000000000 + 8 * i:#x}/8:w" for i in range(16))

pytestmark = pytest.mark.xdist_group("breakpoints")  # all programs share a CPU's four


@pytest.mark.parametrize("options, status, phrase", [
    (["-e", BREAKPOINTS], 1, "breakpoint"), (["--max-memory", "64K"], 2, "--max-memory"),
    (["-p", 2**22 + 1], 1, "No such process")], ids=["breakpoints", "memory", "pid"])
@pytest.mark.parametrize("command", ["collect --start", "daemon"])
def test_a_capture_that_cannot_start_leaves_the_old_one_counting(pin, store, spawn, command,
                                                                 options, status, phrase):
    worker, places = spawn(workload("counted"), 500), ["--pin", pin, "--dir", store]
    aggprof("collect", "--start", *places, "-e", CALL, "-p", worker.pid)
    one_message(aggprof(*command.split(), *places, "-p", worker.pid, *options, status=status),
                phrase, "counts on")
    worker.stdin.write("\n")
    finish(worker)
    aggprof("stop", *places)
    assert profile(store, name=CALL)["count"] == 500


def test_a_capture_that_holds_every_breakpoint_can_be_replaced_by_another(pin, store, spawn):
    worker, places = spawn(workload("counted"), 500), ["--pin", pin, "--dir", store]
    events = BREAKPOINTS.split(",")
    for some in events[4:8], [events[0] + "/period=1,name=watched/", *events[1:4]]:
        aggprof("collect", "--start", *places, "-e", ",".join(some), "-p", worker.pid)
    worker.stdin.write("\n")
    finish(worker)
    aggprof("stop", *places)
    assert profile(store, name="watched")["count"] == 500


def test_a_change_of_the_window_alone_takes_effect(pin, store):
    def map_bytes_with(window):
        line = ["collect", "--start", "--pin", pin, "--dir", store, "-p", os.getpid(), "--window",
                window, "--metrics", store.parent / "metrics"]
        said = aggprof(*line).stderr
        assert aggprof(*line).stderr == ""
        return said, float((store.parent / "metrics").read_text().partition(
            "\naggprof_own_memory_bytes ")[2].split()[0])
    (_, small), (said, large) = map_bytes_with("1s"), map_bytes_with("1h")
    assert "replaced" in said and large > small + (4 << 20)


def test_a_service_that_is_down_is_counted_once_its_cgroup_exists(pin, store, cgroup, held):
    line = ["collect", "--start", "--pin", pin, "--dir", store, "-e", "cpu", "-F", RATE, "--cgroup",
            f"{cgroup.path}/late.service"]
    one_message(aggprof(*line), "does not exist now")
    measured = release(held(*cgroup.inside("late.service", workload("split"), 0.5)))
    assert aggprof(*line).stderr == ""
    assert_matches_clock(profile(store), measured["cpu"])
