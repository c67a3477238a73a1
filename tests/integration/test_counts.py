"""The numbers add up: against the workload's own clocks, and when tables fill."""
import signal

import pytest

from harness import (IN_GUEST, RATE, assert_close, assert_matches_clock,
                     assert_part_matches_clock, dump, finish, functions, profile,
                     record, release, totals, workload)

pytestmark = pytest.mark.slow


def assert_split(path, measured):
    cpu = profile(path)
    inclusive = totals(path, "function", field="inclusive")
    assert_matches_clock(cpu, measured["cpu"])
    tolerance = 0.05 if IN_GUEST else 0.03  # a guest takes a fifth of the samples
    for name, share in ("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1):
        assert abs(inclusive[name] / cpu["total"] - share) <= tolerance, inclusive
    # The kernel adds up counts and weights apart, and each weight is the timer's period.
    [period] = {row["total"] / row["count"] for row in cpu["rows"]}
    assert_close(period, 1e9 / RATE, 0.01)


@pytest.mark.kernels(only="6.12")
def test_shares_and_total_match_the_programs_own_clock(out):
    assert_split(out, record(out, "-e", "cpu", "--", workload("split"), 3))
    assert functions(profile(out)["rows"][0])[:2] == ["sixty", "main"]


def test_a_daemons_short_windows_add_up_to_the_programs_own_clock(held, capturing, store):
    split = held(workload("split"), 3)
    daemon = capturing("daemon", "-p", split.pid, "-F", RATE, "--window", "200ms", "--dir", store)
    measured = release(split)
    finish(daemon, signal.SIGTERM)
    assert dump(store)["windows"] >= 5
    assert_split(store, measured)


def test_a_hot_stack_keeps_its_frames_and_weight_after_twenty_thousand_others(out):
    measured = record(out, "-F", 8000, "--", workload("stacks"), 20000, 0.0002, 1)
    rows = profile(out, "--by", "stack")["rows"]
    paths = {tuple(name for name in functions(row) if name in ("left", "right")) for row in rows}
    assert len(paths) > 18000
    assert functions(rows[0])[:2] == ["hot", "main"]
    assert_part_matches_clock(profile(out), profile(out, "--grep", "^hot$")["total"],
                              measured["hot"], 0.05)
    assert not any(profile(out)["degraded"].values())


@pytest.mark.kernels(only="system")
def test_a_small_row_table_loses_detail_but_no_count(out, tmp_path):
    command = ["--", workload("stacks"), 1000, 0.002]
    large = tmp_path / "large.aggprof"
    small_clock = record(out, "-e", "cpu", "--max-rows", 64, *command)["cpu"]
    large_clock = record(large, "-e", "cpu", *command)["cpu"]
    cpu = profile(out)
    assert_matches_clock(cpu, small_clock)
    assert_matches_clock(profile(large), large_clock)

    stackless = [row for row in cpu["rows"] if not row["stack"]]
    assert cpu["degraded"]["no_stack"] == sum(row["count"] for row in stackless) > 0
    assert {row["process"] for row in stackless} == {"stacks"}
    assert not any(profile(large)["degraded"].values())


def test_when_the_reserved_rows_fill_too_events_go_to_the_last_slot(out):
    measured = record(out, "-F", 4999, "--max-rows", 16, "--", workload("threads"), 1500, 0.001)
    cpu = profile(out)
    assert_matches_clock(cpu, measured["cpu"])
    assert cpu["degraded"]["no_process"] == totals(out, "process", field="count")["[unknown]"] > 0


def test_a_filling_table_is_cut_early_and_keeps_its_detail(out):
    record(out, "-F", 199, "--max-rows", 512, "--", workload("stacks"), 1000, 0.005)
    assert dump(out)["windows"] >= 2
    assert not any(profile(out)["degraded"].values())


def test_processes_shorter_than_a_period_are_sampled_in_proportion(out, tmp_path):
    loop = f"for i in $(seq 600); do {workload('split')} 0.003 >/dev/null; done; times >$0"
    record(out, "-F", 199, "--", "bash", "-c", loop, tmp_path / "times")
    seconds = sum(float(word[2:-1]) for word in (tmp_path / "times").read_text().split())
    assert_part_matches_clock(profile(out), profile(out)["total"], seconds, 0.15)
