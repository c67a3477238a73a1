"""The defaults, and waits under a budget beside a capture that counts the same ones exactly."""
import csv
import json
import os

import pytest

from harness import (AGGPROF, IN_GUEST, aggprof, assert_close, await_sleep, dump, functions,
                     one_message, profile, record, release, step, summaries, totals, usage,
                     workload)

LONG = 10_000_000
BUDGET = "0.5%"


def both_ways(directory, events, *command):
    """The files of two captures of one run. The outer one's times include the other's work."""
    estimated, exact = directory / "estimated.aggprof", directory / "exact.aggprof"
    record(estimated, "-e", events, "--budget", BUDGET, "--",
           AGGPROF, "record", "-q", "-o", exact, "-e", events, "--", *command)
    return estimated, exact


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    return both_ways(tmp_path_factory.mktemp("asks"), "offcpu", workload("asks"),
                     10_000 if IN_GUEST else 30_000)


@pytest.mark.xdist_group("asks")
@pytest.mark.kernels(only="6.1")
def test_estimates_of_short_waits_add_up_to_the_exact_figures(asked):
    estimated, exact = (profile(path, "--grep", "^(answer|ask_often)$", "--by", "caller",
                                name="offcpu") for path in asked)
    assert estimated["estimated"] and all(row["estimated"] for row in estimated["rows"][:2])
    assert "estimated" not in exact and not any("estimated" in row for row in exact["rows"])
    assert_close(estimated["total"], exact["total"], 0.15)
    assert_close(estimated["count"], exact["count"], 0.35)


@pytest.mark.xdist_group("asks")
@pytest.mark.kernels(only="6.1")
def test_a_rare_long_wait_in_the_same_system_call_is_exact_and_has_its_own_stack(asked):
    estimated, exact = (profile(path, "--grep", "^ask_rarely$", "--state", "sleep", name="offcpu")
                        for path in asked)
    long = [row for row in estimated["rows"] if row["max"] >= LONG]
    assert long and not any("estimated" in row for row in long)
    assert all(functions(row)[0] == "__schedule" and not row["truncated"] for row in long)
    # One may end at a switch that the kernel does not show, and so have no stack.
    assert sum(row["count"] for row in long) in (exact["count"], exact["count"] - 1)


@pytest.mark.alone
@pytest.mark.kernels(only="system")
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it takes two CPUs")
def test_long_waits_that_end_together_keep_their_stacks_and_short_ones_stay_sampled(out):
    rounds = 50
    record(out, "-e", "offcpu", "--budget", "0.05%", "--", workload("together"), rounds)
    brief, long = (profile(out, "--grep", f"^{name}$", "--state", "sleep", name="offcpu")
                   for name in ("wait_briefly_again", "wait_long"))
    assert 0.9 * 2 * rounds <= long["count"] <= 1.1 * 2 * rounds
    assert brief["rows"][0].get("estimated")


@pytest.mark.xdist_group("asks")
def test_text_and_csv_say_which_rows_are_estimates(asked):
    for path, estimated in zip(asked, (True, False)):
        text = aggprof("dump", path, "--by", "caller").stdout
        assert ("estimated (~)" in text) == estimated
        assert any("~" in line and "ask_often" in line for line in text.splitlines()) == estimated
        rows = csv.DictReader(aggprof("dump", path, "-f", "csv").stdout.splitlines())
        assert any(row["estimated"] == "true" for row in rows) == estimated


@pytest.mark.alone
@pytest.mark.kernels(only="system")
def test_estimates_of_lock_waits_add_up_to_the_exact_figures(tmp_path):
    paths = both_ways(tmp_path, "lock", workload("fight"), "pipe", 2)
    estimated, exact = (profile(path, "--process", "fight", name="lock") for path in paths)
    assert estimated["estimated"]
    assert_close(estimated["total"], exact["total"], 0.25)


def test_under_cron_a_wait_that_was_only_timed_shows_with_its_stack_while_it_lasts(pin, store,
                                                                                   held):
    count, places = 200, ["--pin", pin, "--dir", store]
    shell = held("sh", "-c", f"echo ready; read -r _; exec {workload('crowd')} {count} terminal")
    aggprof("start", "--pin", pin, "-e", "lock,offcpu", "--budget", "0.001%", "-p", shell.pid)
    step(shell)
    aggprof("collect", *places)
    aggprof("collect", *places)
    for name, threads in ("lock", count - 1), ("offcpu", count):
        found = profile(summaries(store)[-1], "--thread", "sleeper", name=name)
        assert (found["count"], found["open"]) == (0, threads)
        assert_close(found["total"], threads * found["covered"], 0.2)
        assert sum(row["open"] for row in found["rows"] if "sleep_once" in functions(row)) > 10
    release(shell)
    aggprof("stop", *places)
    assert profile(store, "--thread", "sleeper", name="offcpu")["open"] == 0


def test_once_a_storm_is_over_every_wait_is_counted_again(out):
    script = f"{workload('asks')} 10000; sleep 2.5; {workload('sleeps')} sleep 5 0"
    record(out, "-e", "offcpu", "--budget", BUDGET, "--", "taskset", "-c", 0, "sh", "-c", script)
    assert profile(out, "--process", "asks", "--by", "process", name="offcpu")["rows"][0][
        "estimated"]
    rows = profile(out, "--process", "sleeps", "--by", "process", name="offcpu")["rows"]
    assert rows[0]["count"] >= 10 and "estimated" not in rows[0]


@pytest.mark.kernels(only="system")
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it takes two CPUs")
def test_a_sleeper_that_is_moved_to_another_cpu_is_not_taken_to_wait_for_it(out):
    measured = record(out, "-e", "offcpu", "--budget", "10%", "--", workload("moved_asleep"), 20)
    states = totals(out, "state", "--grep", "^sleep_ahead$", name="offcpu")
    assert states["sleep"] > 0.85e9 * measured["slept"]


@pytest.fixture
def by_default(pin, held, tmp_path):
    def capture(name, script, *options):
        shell = held("sh", "-c", f"echo ready; read -r _; unset WAIT; {script} >&2; echo {{}}")
        aggprof("start", "--pin", pin, "-p", shell.pid, *options)
        release(shell)
        aggprof("stop", "--pin", pin, "--dir", tmp_path / name)
        return tmp_path / name
    return capture


def test_a_capture_that_is_left_on_takes_five_profiles_within_a_budget(by_default):
    store = by_default("store", f"{workload('asks')} 10000", "--filter", "comm != nothing")
    found = dump(store)["profiles"]
    assert [each["name"] for each in found] == ["cpu", "lock", "offcpu", "memory"]
    assert all(each["filter"] for each in found) and found[2]["estimated"]
    assert "asks" in {row["process"] for row in usage(store)["rows"]}

    cost = json.loads(aggprof("status", "-f", "json", "--dir", store).stdout)["cost"]
    assert cost["programs_cpus"] > 0
    assert ("about" in aggprof("status", "--dir", store).stdout.split("cost")[-1]) == cost[
        "estimated"]


def test_with_no_budget_or_with_named_events_every_wait_is_counted(by_default, out):
    script = f"{workload('asks')} 5000"
    for i, options in enumerate((["--budget", " None "], ["-e", "offcpu"])):
        assert "estimated" not in profile(by_default(str(i), script, *options), name="offcpu")
    record(out, "--", "true")
    assert [each["name"] for each in dump(out)["profiles"]] == ["cpu", "lock"]


def test_a_gate_judges_memory_and_a_default_offcpu_only_when_asked(by_default):
    naps = "for i in $(seq {}); do sleep 0.01; done; dd if=/dev/zero bs={}M count=1 status=none"
    stores = by_default("base", naps.format(2, 1)), by_default("new", naps.format(100, 100))
    gate = "diff", "--normalize", "none", "--fail-above", "300%", "--process", "[sd][ld]*", *stores
    for name in "offcpu", "memory":
        assert f"{name} has regressed" in aggprof(*gate, "-e", name, status=4).stderr
    verdict = aggprof(*gate, status=None).stderr
    assert "offcpu has" not in verdict and "memory has" not in verdict


def test_defaults_that_do_not_fit_are_left_out_by_name(pin, store, held):
    sleeper = held(workload("deadlock"))
    await_sleep(sleeper)
    least = float(aggprof("start", "--pin", pin, "-e", "cpu", "--max-memory", "1M", "-p",
                          sleeper.pid, status=2).stderr.split("at least ")[1].split()[0])
    said = aggprof("start", "--pin", pin, "--max-memory", f"{1.35 * least:.2f}M", "-p",
                   sleeper.pid).stderr
    aggprof("stop", "--pin", pin, "--dir", store)
    taken = [each["name"] for each in dump(store)["profiles"]]
    assert taken[0] == "cpu" and len(taken) < 4
    for name in "lock", "offcpu", "memory":
        assert (f"without the {name} profile" in said) == (name not in taken)


@pytest.mark.parametrize("value, phrase", [("0.1", "such as 0.1%"), ("0,1%", "such as 0.1%"),
                                           ("0%", "none"), ("101%", "100%"), ("", "none")])
def test_a_budget_that_is_unclear_is_refused(out, value, phrase):
    one_message(aggprof("record", "-o", out, "--budget", value, "true", status=2), "--budget",
                phrase)
