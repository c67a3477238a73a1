"""Contention on the kernel's locks, beside perf's view of the same run."""
import json
import re
from collections import Counter

import pytest

from harness import (IN_GUEST, aggprof, assert_close, dump, functions, profile, record, run, tool,
                     totals, wait_for, workload)

TRACING_OR_LOCKING = re.compile(
    r"bpf_|trace|rwsem|^_*down_|_raw_|spin_lock|mutex_lock|slowpath|unknown")

pytestmark = pytest.mark.alone


def fight(kind, seconds=1.5, threads=4):
    return ["--", workload("fight"), kind, seconds, threads]


def locks(path, *arguments):
    return profile(path, *arguments, name="lock")


def record_contention(path, *arguments, waits=100):
    """Threads contend only while they really run at once, which a busy machine may deny them."""
    def enough():
        record(path, *arguments)
        return locks(path, "--process", "fight", "--by", "process")["count"] > waits
    wait_for(enough, "contention")


def can(name):
    found = json.loads(aggprof("check", "-f", "json").stdout)["checks"]
    return next(check["ok"] for check in found if check["name"] == name)


@pytest.mark.kernels(only="6.1")
def test_by_default_a_fight_over_mmap_shows_mmap_lock_and_who_wanted_it(out):
    record_contention(out, *fight("mmap"))
    assert [each["name"] for each in dump(out)["profiles"]] == ["cpu", "lock"]
    rows = locks(out, "--lock", "mmap_lock", "--by", "lock_type,caller")["rows"]
    assert {("rwsem:W", "vm_mmap_pgoff"), ("rwsem:R", "__mm_populate")} <= {
        (row["lock_type"], row["caller"]) for row in rows}
    assert not [name for name in totals(out, "caller", name="lock")
                if name and TRACING_OR_LOCKING.search(name)]

    for row in (row for row in locks(out)["rows"] if not row["open"]):
        assert row["min"] * row["count"] <= row["total"] <= row["max"] * row["count"]
    row = locks(out, "--grep", "vm_mmap_pgoff", "--lock", "mmap_lock")["rows"][0]
    assert "fighter" in functions(row) and not re.search("bpf|trace|unknown", functions(row)[0])
    assert re.search(r"waits +total +max +average +lock_type +lock +caller\n.*mmap_lock",
                     aggprof("dump", out, "-e", "lock").stdout.replace(" open ", " "))


@pytest.mark.kernels(only="system")
def test_the_number_and_length_of_waits_agree_with_perfs_records(out, tmp_path):
    data = tmp_path / "perf.data"
    record_contention(out, "-e", "lock", "--", tool("perf"), "record", "-q", "-N", "-m", "32M",
                      "-o", data, "-e", "lock:contention_begin,lock:contention_end",
                      *fight("mmap", 1))
    lines = run(tool("perf"), "script", "-i", data, "--ns", "-F", "tid,time,event,trace").stdout
    began, count, total = {}, 0, 0
    events = re.findall(r"(\d+) +([\d.]+): +lock:contention_(\w+): (\w+)", lines)
    for tid, time, edge, lock in events:
        if edge == "begin":
            began.setdefault((tid, lock), float(time))
        elif (tid, lock) in began:
            count, total = count + 1, total + float(time) - began.pop((tid, lock))
    ours = locks(out, "--process", "fight")
    assert_close(ours["count"], count, 0.05)
    assert_close(ours["total"] / 1e9, total, 0.1)


@pytest.mark.kernels(only="system")
def test_a_contended_mutex_is_counted_once_and_has_its_owner(out):
    record_contention(out, "-e", "lock,lock:contention_end", *fight("pipe"))
    found = locks(out, "--grep", "pipe_(read|write)", "--by", "lock_type,owner")["rows"]
    assert ("mutex", "fight") in {(row["lock_type"], row["owner"]) for row in found}
    assert_close(locks(out)["count"], profile(out, name="lock:contention_end")["count"], 0.05)


def test_a_fight_over_signals_shows_the_siglock(out):
    record_contention(out, "-e", "lock", *fight("signal"))
    rows = locks(out, "--lock", "siglock", "--by", "lock_type,caller")["rows"]
    assert {row["lock_type"] for row in rows} == {"spinlock"}
    assert "do_sigaction" in {row["caller"] for row in rows}


def test_a_lock_in_a_slab_object_is_named_after_its_cache(out):
    if not can("slab_locks"):
        pytest.skip("this kernel cannot name slab caches")
    record_contention(out, "-e", "lock", "--filter", "lock == &dentry || lock == &files_cache",
                      *fight("dentry"), waits=0)
    names = totals(out, "lock", name="lock")
    assert names and set(names) <= {"&dentry", "&files_cache"}


@pytest.mark.kernels(only="system")
def test_a_static_lock_is_named_by_its_symbol_or_check_says_why_not(out):
    options = ["-e", "lock", "--filter", "lock == tasklist_lock"]
    if not can("static_locks"):
        assert not IN_GUEST
        assert "KALLSYMS_ALL" in aggprof("record", "-o", out, *options, "true", status=2).stderr
        return
    record_contention(out, *options, *fight("proc", 2), waits=0)
    assert set(totals(out, "lock", name="lock")) == {"tasklist_lock"}


@pytest.mark.kernels(only="system")
def test_filters_on_waits_keep_just_what_they_describe(out):
    record_contention(out, "-e", "lock", "--filter",
                      "lock_type == RWSEM, lock == mmap_lock, weight > 20us", *fight("mmap"))
    kept = locks(out)
    assert kept["min"] > 20_000 and {row["lock"] for row in kept["rows"]} == {"mmap_lock"}
    assert {row["lock_type"] for row in kept["rows"]} == {"rwsem:R", "rwsem:W"}

    record_contention(out, "-e", "lock:contention_end", "-e", "lock", "--filter",
                      "lock_type == rwsem:R || weight > 100s", *fight("mmap"))
    kept = locks(out)
    assert {row["lock_type"] for row in kept["rows"]} == {"rwsem:R"}
    assert_close(kept["count"] + kept["filtered"],
                 profile(out, name="lock:contention_end")["count"], 0.05)


def test_instances_of_a_lock_are_kept_apart_only_on_request(out):
    twice = ["--", "sh", "-c",
             '"$0" mmap 0.5 >/dev/null; "$0" mmap 0.5 & "$0" mmap 0.5 >/dev/null; '
             "wait", workload("fight")]
    record(out, "-e", "lock", *twice)
    assert set(totals(out, "instance", name="lock")) == {None}
    record(out, "-e", "lock", "--per-lock", *twice)
    rows = locks(out, "--lock", "mmap_lock", "--process", "fight", "--by", "pid,instance")["rows"]
    assert set(Counter(row["pid"] for row in rows if row["pid"]).values()) == {1}
    assert len({row["instance"] for row in rows}) >= 2


def test_a_term_that_a_default_profile_lacks_is_refused_with_the_event_to_add(out):
    result = aggprof("record", "-o", out, "--filter", "weight > 1ms", "true", status=2)
    assert "the event cpu has no weight" in result.stderr and "-e lock" in result.stderr
