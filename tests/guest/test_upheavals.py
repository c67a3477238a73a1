"""What happens to a machine in a year: CPUs come and go, clocks step, and rules are tightened."""
import json
import signal
import time
from pathlib import Path

import pytest

import forge
from harness import (AGGPROF, RATE, aggprof, assert_part_matches_clock, checks, cut, dump, finish,
                     hottest, one_message, profile, run, summaries, workload)

pytestmark = pytest.mark.kernels(only="6.12")
DAY = 86400


@pytest.fixture
def second_cpu():
    switch = Path("/sys/devices/system/cpu/cpu1/online")
    yield lambda online: switch.write_text(str(int(online)))
    switch.write_text("1")


@pytest.fixture
def step_clock():
    offset = time.time() - time.monotonic()
    yield lambda seconds: time.clock_settime(time.CLOCK_REALTIME, time.time() + seconds)
    time.clock_settime(time.CLOCK_REALTIME, time.monotonic() + offset)


def test_a_cpu_that_comes_online_is_sampled_from_the_next_window(second_cpu, store, pin, capturing,
                                                                 spawn):
    def assert_sampled(end_window):
        end_window()
        measured = json.loads(finish(spawn("taskset", "-c", 1, workload("split"), 0.5)))
        window = end_window()
        sampled = profile(window, "--process", "split", "--grep", "^main$")["total"]
        assert_part_matches_clock(profile(window), sampled, measured["cpu"], 0.2)

    def collect():
        aggprof("collect", "--pin", pin, "--dir", store)
        return summaries(store)[-1]

    second_cpu(False)
    daemon = capturing("daemon", "-e", "cpu", "-F", RATE, "--dir", store, "--pin", pin,
                       "--window", "1d")
    second_cpu(True)
    assert_sampled(lambda: cut(daemon, store))
    daemon.kill()
    daemon.wait()
    second_cpu(False)
    second_cpu(True)
    assert_sampled(collect)


def test_clock_steps_leave_durations_right_and_the_history_whole(step_clock, store, pin, spawn):
    line = ["collect", "--start", "--pin", pin, "--dir", store, "-e", "cpu", "-p",
            spawn("sleep", "1d").pid]
    began = time.monotonic()
    aggprof(*line)
    started = time.monotonic()
    for step in 0, -3600, 365 * DAY, 0:
        step_clock(step)
        last = time.monotonic()
        aggprof(*line)
    assert dump(store)["windows"] == 4
    assert last - started <= profile(store)["covered"] / 1e9 <= time.monotonic() - began


@pytest.mark.kernels(only="6.1")
def test_a_clock_that_is_years_ahead_does_not_empty_the_store(step_clock, store, pin, spawn,
                                                              capturing):
    def kept():
        return profile(store, "--process", "app")["count"]

    for days, samples in (40, 1), (20, 2), (1, 4):
        forge.write_to_store(store, forge.window(int(time.time()) - days * DAY, forge.row(samples)))
    places = ["--pin", pin, "--dir", store, "--max-age", "30d"]
    daemon = capturing("daemon", *places, "-e", "cpu", "-p", spawn("sleep", "1d").pid)
    cut(daemon, store)
    assert kept() == 2 + 4  # so the limit is at work

    step_clock(3 * 365 * DAY)
    cut(daemon, store)
    finish(daemon, signal.SIGTERM)
    assert kept() == 2 + 4

    step_clock(5 * 365 * DAY)  # with no process to see it, as at a boot
    aggprof("collect", *places)
    aggprof("stop", *places)
    assert kept() == 2 + 4 and dump(store)["windows"] >= 2 + 5


def test_a_tiny_memlock_limit_does_not_matter(out):
    run("prlimit", "--memlock=4096", "setpriv", "--bounding-set=-sys_resource,-ipc_lock", AGGPROF,
        "record", "-o", out, "-e", "cpu", "-F", RATE, workload("split"), 0.3)
    assert hottest(out) == "sixty"


@pytest.mark.kernels(only="6.1")
def test_without_sys_admin_a_paranoid_kernel_is_named_as_the_cause(out, set_sysctl):
    line = ["record", "-o", out, "-e", "cpu", "-d", "10ms"]
    without = ["setpriv", "--bounding-set=-sys_admin"]
    set_sysctl("perf_event_paranoid", 3)
    result = aggprof(*line, prefix=without, status=None)
    if result.returncode:  # Debian's 6.12 takes CAP_PERFMON
        one_message(result, "perf_event_paranoid is 3", "CAP_SYS_ADMIN")
        set_sysctl("perf_event_paranoid", 2)
        aggprof(*line, prefix=without)
    assert dump(out)["windows"] == 1


@pytest.mark.last
def test_lockdown_for_integrity_changes_nothing_and_for_confidentiality_is_named(out):
    lockdown = Path("/sys/kernel/security/lockdown")
    line = ["record", "-o", out, "-F", RATE, workload("split"), 0.3]
    lockdown.write_text("integrity")
    assert "aggprof:" not in aggprof(*line).stderr and hottest(out) == "sixty"
    lockdown.write_text("confidentiality")
    one_message(aggprof(*line, status=125), "lockdown=integrity")
    assert checks(aggprof("check", "-f", "json", status=1))["lockdown"]["status"] == "failed"
