"""What takes the whole machine."""
import signal
from pathlib import Path

from harness import (RATE, aggprof, finish, functions, profile, record, run, summaries, totals,
                     wait_for, workload)


def test_a_high_rate_while_threads_are_created_in_a_tight_loop_locks_nothing_up(out):
    script = '"$0" 1500 >/dev/null & "$0" 1500 >/dev/null; wait'
    record(out, "-a", "-F", 2999, "--", "sh", "-c", script, workload("threads"))
    cpu = profile(out, "--process", "threads")
    assert cpu["count"] > 100
    assert any("kernel_clone" in functions(row) for row in cpu["rows"])


def test_true_idle_time_is_not_counted(out):
    record(out, "-a", "--", "sleep", 3)
    cpu = profile(out, "--process", "swapper/*")
    assert cpu["total"] < 0.1 * cpu["covered"]


def test_softirq_work_on_an_otherwise_idle_cpu_is_counted(out):
    steering = Path("/sys/class/net/lo/queues/rx-0/rps_cpus")
    steering.write_text("2")  # CPU 1 receives what CPU 0 sends
    try:
        record(out, "-a", "-F", 499, "--", "taskset", "-c", 0, workload("packets"), 3)
    finally:
        steering.write_text("0")
    receiving = profile(out, "--process", "swapper/1", "--grep", "net_rx_action")
    assert receiving["count"] >= 10
    assert {row["pid"] for row in receiving["rows"]} == {None}


def test_a_whole_machine_daemon_gives_pids_only_to_processes_that_last(store, spawn, capturing):
    daemon = capturing("daemon", "-F", RATE, "--window", "1s", "--dir", store)
    lasting = spawn(workload("stacks"), 0, 0, 3)
    for _ in range(5):
        run(workload("split"), 0.05)
    finish(lasting)
    wait_for(lambda: summaries(store), "a window")
    finish(daemon, signal.SIGTERM)
    assert set(totals(store, "pid", "--process", "split")) == {None}
    assert set(totals(store, "pid", "--process", "stacks")) == {None, lasting.pid}


def test_hidden_kernel_addresses_cost_only_the_kernels_names(out, tmp_path, set_sysctl):
    set_sysctl("kptr_restrict", 2)
    result = aggprof("record", "-q", "-o", out, "--cache", tmp_path / "cache", "sh", "-c",
                     f"head -c 20M /dev/urandom >/dev/null; {workload('split')} 0.3")
    assert "kptr_restrict" in result.stderr
    assert totals(out, "function", "--context", "kernel").most_common(1)[0][0] == "[unknown]"
    assert "sixty" in totals(out, "function")
