"""Only what was asked for is counted, and all of that."""
import signal

import pytest

from harness import (RATE, aggprof, dump, finish, one_message, profile, record, release, totals,
                     workload)


@pytest.fixture
def bystander(spawn):
    return spawn(workload("stacks"), 0, 0, 600)


@pytest.mark.kernels(only="system")
def test_a_command_brings_its_descendants_even_orphans_and_nobody_else(out, bystander):
    script = f"({workload('split')} 0.3 &) | cat >/dev/null; {workload('threads')} 2 0.1"
    record(out, "-e", "cpu", "--", "sh", "-c", script)
    processes = totals(out, "process")
    assert processes["split"] > 0.2e9 and processes["threads"] > 0.1e9
    assert set(processes) <= {"sh", "cat", "split", "threads"}


@pytest.mark.kernels(only="system")
def test_a_pid_brings_the_children_it_has_and_those_it_gets(out, held, capturing, bystander):
    script = f"{workload('split')} 0.3; unset WAIT; {workload('threads')} 1 0.3"
    shell = held("sh", "-c", script)
    recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-F", RATE, "-p", shell.pid)
    release(shell)
    finish(recorder)
    processes = totals(out, "process")
    assert processes["split"] > 0.2e9 and processes["threads"] > 0.2e9
    assert set(processes) <= {"sh", "split", "threads"}


def test_a_recording_lasts_until_the_last_of_its_processes_ends(out, held, capturing):
    first, second = held(workload("split"), 0.2), held(workload("split"), 0.2)
    recorder = capturing("record", "-q", "-o", out, "-F", RATE, "-p", f"{first.pid}, {second.pid}")
    release(second)
    release(first)
    finish(recorder)
    assert set(totals(out, "pid")) - {None} == {first.pid, second.pid}


def test_with_a_pid_a_command_only_sets_the_duration(out, bystander):
    record(out, "-p", bystander.pid, "--", workload("split"), 0.3)
    assert set(totals(out, "pid")) == {bystander.pid}


@pytest.mark.kernels(only="system")
def test_a_cgroup_includes_those_below_it_and_survives_being_made_anew(out, cgroup, spawn,
                                                                       capturing):
    (cgroup.directory / "service").mkdir()
    spawn(*cgroup.inside("service2", workload("stacks"), 0, 0, 600))
    recorder = capturing("record", "-q", "-o", out, "-F", RATE,
                         "--cgroup", cgroup.path + "/service")
    finish(spawn(*cgroup.inside("service/below", workload("split"), 0.3)))
    cgroup.remove("service")
    finish(spawn(*cgroup.inside("service", workload("threads"), 1, 0.3)))
    finish(recorder, signal.SIGINT)

    rows = profile(out, "--by", "cgroup,process")["rows"]
    assert {(row["cgroup"], row["process"]) for row in rows if row["process"] != "sh"} == {
        (cgroup.path + "/service/below", "split"), (cgroup.path + "/service", "threads")}


def test_a_cgroup_may_be_given_by_its_directory(out, cgroup):
    record(out, "--cgroup", f"{cgroup.directory}/",
           "--", *cgroup.inside("", workload("split"), 0.2))
    assert set(totals(out, "cgroup")) == {cgroup.path}


def test_a_cgroup_that_does_not_exist_is_refused(out, cgroup):
    result = aggprof("record", "-o", out, "--cgroup", cgroup.path + "/typo", status=1)
    one_message(result, "cannot find the cgroup", "/proc/PID/cgroup")


def test_threads_are_named_and_kept_apart_only_on_request(out):
    record(out, "--", workload("threads"), 3, 0.1)
    assert {"worker-0", "worker-1", "worker-2"} <= set(totals(out, "thread"))
    assert set(totals(out, "process")) == {"threads"} and set(totals(out, "tid")) == {None}

    record(out, "--per-thread", "--", workload("threads"), 3, 0.1)
    rows = dump(out, "--by", "tid", "--thread", "worker-*")["profiles"][0]["rows"]
    assert len([row for row in rows if row["tid"]]) == 3
