"""What takes the whole machine."""
import signal
import time
from pathlib import Path

import pytest

from harness import (RATE, aggprof, cut, finish, functions, let_run, profile, record, totals,
                     wait_for, workload)

pytestmark = pytest.mark.kernels(only="6.12")


@pytest.mark.kernels(only="6.1")
def test_a_high_rate_while_threads_are_created_in_a_tight_loop_locks_nothing_up(out):
    script = '"$0" 1500 >/dev/null & "$0" 1500 >/dev/null; wait'
    record(out, "-a", "-F", 2999, "--", "sh", "-c", script, workload("threads"))
    cpu = profile(out, "--process", "threads")
    assert any("kernel_clone" in functions(row) for row in cpu["rows"])


def test_true_idle_time_is_not_counted(out):
    record(out, "-a", "--", "sleep", 2)
    cpu = profile(out, "--process", "swapper/*")
    assert cpu["total"] < 0.1 * cpu["covered"]


def test_softirq_work_on_an_otherwise_idle_cpu_is_counted(store, spawn, capturing):
    def receiving():
        let_run(sender, 1)
        cut(daemon, store)
        found = profile(store, "--process", "swapper/1", "--grep", "net_rx_action")
        return found["count"] >= 10 and found

    daemon = capturing("daemon", "-e", "cpu", "-F", 499, "--window", "1d", "--dir", store)
    steering = Path("/sys/class/net/lo/queues/rx-0/rps_cpus")
    steering.write_text("2")  # CPU 1 receives what CPU 0 sends
    try:
        sender = spawn("taskset", "-c", 0, workload("packets"), 1000)
        rows = wait_for(receiving, "ten samples of it")["rows"]
    finally:
        steering.write_text("0")
    assert {row["pid"] for row in rows} == {None}


def test_a_whole_machine_daemon_gives_pids_only_to_processes_that_last(store, spawn, capturing):
    def run_briefly():
        began, process = time.monotonic(), spawn(workload("split"), 0.05)
        finish(process)
        return time.monotonic() - began < 1 and process.pid

    daemon = capturing("daemon", "-F", RATE, "--window", "1s", "--dir", store)
    lasting = spawn(workload("stacks"), 0, 0, 2)
    finish(lasting)
    brief = {wait_for(run_briefly, "a run of under a second") for _ in range(5)}
    finish(daemon, signal.SIGTERM)
    pids = set(totals(store, "pid", "--process", "split"))
    assert None in pids and not brief & pids
    assert set(totals(store, "pid", "--process", "stacks")) == {None, lasting.pid}


@pytest.mark.kernels(only="6.1")
def test_hidden_kernel_addresses_cost_only_the_kernels_names(out, tmp_path, set_sysctl):
    set_sysctl("kptr_restrict", 2)
    result = aggprof("record", "-q", "-o", out, "--cache", tmp_path / "cache", "sh", "-c",
                     f"head -c 20M /dev/urandom >/dev/null; {workload('split')} 0.3")
    assert "kptr_restrict" in result.stderr
    assert totals(out, "function", "--context", "kernel").most_common(1)[0][0] == "[unknown]"
    assert "sixty" in totals(out, "function")
