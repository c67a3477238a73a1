"""A window that is too large for one segment of a file is still written, with its total."""
from harness import (aggprof, assert_matches_clock, dump, profile, record, release, summaries,
                     workload)

CAPTURE = ["-e", "cpu", "-F", 10000, "--max-memory", "576M"]
SECONDS = 6


def assert_whole(path, measured):
    assert path.read_bytes().count(b"AGGPROF\0") > 1
    found = profile(path, "--by", "truncated")
    assert_matches_clock(found, measured["cpu"])
    # The pinned table holds about 58,000 of these stacks, and there may be 60,000.
    assert found["degraded"]["no_stack"] < 0.05 * found["count"]


def test_it_is_collected(pin, store, held):
    process = held(workload("distinct"), SECONDS)
    aggprof("start", "--pin", pin, *CAPTURE, "-p", process.pid)
    measured = release(process)
    aggprof("collect", "--pin", pin, "--dir", store)
    assert_whole(summaries(store)[0], measured)
    aggprof("stop", "--pin", pin, "--dir", store)
    aggprof("compact", "--all", "--dir", store)
    assert dump(store, "--by", "pid")["windows"] == 2


def test_it_is_recorded(out):
    assert_whole(out, record(out, *CAPTURE, "--max-rows", 500000, workload("distinct"), SECONDS))
