"""What changed, and whether it matters."""
import csv
import json
import re

import pytest

import forge
from forge import PERIOD, at, row, sleeps, window
from harness import aggprof, compile_c, one_message, record, ROOT, run, workload

START = at("2026-03-01T10:00")


def diff(*arguments, **options):
    return json.loads(aggprof("diff", "-f", "json", *arguments, **options).stdout)


def rows(*arguments, key="function"):
    return {each[key]: each for each in diff(*arguments)["profiles"][0]["rows"]}


def spread(hot, total=3000):
    return [row(hot, "hot main"), *(row((total - hot) // 30, f"f{i} main") for i in range(30))]


@pytest.fixture
def files(tmp_path):
    return (forge.write(tmp_path / "base.aggprof", window(START, *spread(300))),
            forge.write(tmp_path / "new.aggprof", window(START + 60, *spread(450))))


@pytest.mark.parametrize("how, base, new", [("time", 300 * PERIOD / 60, 450 * PERIOD / 60),
                                            ("share", 0.1, 0.15),
                                            ("none", 300 * PERIOD, 450 * PERIOD)])
def test_a_function_that_went_from_10_to_15_percent_is_flagged_alone(files, how, base, new):
    result = diff(*files, "--normalize", how)
    first, *others = result["profiles"][0]["rows"]
    assert (first["function"], first["significant"], result["normalize"]) == ("hot", True, how)
    assert [first["base"], first["new"], first["delta"]] == pytest.approx([base, new, new - base])
    assert len(others) == 30 and not any(each["significant"] for each in others)
    assert not result["profiles"][0]["significant"]


def test_every_format_has_the_change(files):
    assert "yes          hot\n" in aggprof("diff", *files).stdout
    assert "app;main;hot 300 450\n" in aggprof("diff", *files, "-f", "folded").stdout
    first = next(csv.DictReader(aggprof("diff", *files, "-f", "csv").stdout.splitlines()))
    assert (first["function"], float(first["delta"]), first["significant"]) == (
        "hot", 150 * PERIOD / 60, "true")
    one_message(aggprof("diff", *files, "-f", "pprof", status=2), "-diff_base")


@pytest.mark.parametrize("limit, status", [("4%", 4), (" 4 % ", 4), ("4", 4), ("6%", 0)])
@pytest.mark.parametrize("form", ["text", "folded"])
def test_the_gate_fails_on_significant_growth_above_its_limit(files, limit, status, form):
    result = aggprof("diff", *files, "--fail-above", limit, "-f", form, status=status)
    assert ("hot grew by" in result.stderr) == bool(status) and "hot" in result.stdout
    aggprof("diff", *reversed(files), "--fail-above", limit)


def test_the_gate_notices_growth_that_is_spread_thin_and_never_passes_on_nothing(files, tmp_path):
    more = forge.write(tmp_path / "more.aggprof", window(START, *spread(330, 3450)))
    grown = aggprof("diff", files[0], more, "--fail-above", "5%", status=4)
    assert "the total grew" in grown.stderr
    assert "no profile in common" in aggprof("diff", *files, "-e", "cpo", "--fail-above", "5%",
                                             status=1).stderr


@pytest.mark.parametrize("selection", ["--process nosuch", "--grep nosuch", "--pid 7",
                                       "--process app --context kernel"])
def test_the_gate_does_not_pass_when_nothing_is_selected(files, selection):
    result = aggprof("diff", *files, *selection.split(), "--fail-above", "5%", status=1)
    assert "cannot tell whether there is a regression" in result.stderr


@pytest.mark.slow
def test_the_gate_does_not_pass_a_command_that_crashed_but_does_one_that_is_faster(tmp_path):
    paths = {name: tmp_path / f"{name}.aggprof" for name in ("base", "faster", "crashed", "failed")}
    for name, script in dict(base='"$0" 0.4', faster='"$0" 0.1', crashed="kill -SEGV $$",
                             failed='"$0" 0.1; exit 3').items():
        aggprof("record", "-q", "-F", 999, "-o", paths[name], "sh", "-c", script,
                workload("split"), status=None, cwd=tmp_path)
    assert aggprof("diff", paths["base"], paths["faster"], "--fail-above", "5%").stderr == ""
    for name, status in ("crashed", 139), ("failed", 3):
        result = aggprof("diff", paths["base"], paths[name], "--fail-above", "5%", status=1)
        assert f"new side's command failed, with the status {status}" in result.stderr


def test_the_gate_passes_when_a_function_is_gone(files, tmp_path):
    gone = forge.write(tmp_path / "gone.aggprof", window(START, *spread(300)[1:]))
    aggprof("diff", files[0], gone, "--grep", "^hot$", "--fail-above", "5%")


def test_inclusive_totals_of_waits_are_compared(tmp_path):
    paths = [forge.write(tmp_path / f"{count}.aggprof", window(
        START, sleeps(count, count * 10**7, 10**7, stack="sleep fetch main"), name="offcpu"))
        for count in (100, 400)]
    fetch = rows(*paths, "--sort", "inclusive", "--normalize", "none")["fetch"]
    assert (fetch["base"], fetch["new"], fetch["significant"]) == (10**9, 4 * 10**9, True)
    assert re.search(r"\+300%.*fetch", aggprof("diff", *paths, "--sort", "inclusive").stdout)


@pytest.mark.parametrize("arguments, phrase", [
    ("--fail-above 0.05", "5% or 0.05%"), ("--fail-above much", "not a percentage"),
    ("--normalize shares", "did you mean share"), ("--by time", "no time in common"),
    ("a b c", "two paths"), ("--base-since 1h --base-until 2h", "ends before it starts")])
def test_wrong_usage_is_explained(arguments, phrase):
    one_message(aggprof("diff", *arguments.split(), status=2), phrase)


def test_a_range_is_compared_with_the_one_before_unless_another_is_named(store):
    for hour in range(4):
        forge.write_to_store(store, window(START + 3600 * hour, row(10 ** hour), seconds=3600))

    def counts(*ranges):
        whole = diff("--dir", store, *ranges)["profiles"][0]
        return whole["base_count"], whole["count"]
    assert counts() == (100, 1000)
    assert counts("--since", "2026-03-01 12:00") == (11, 1100)
    assert counts("--until", "2026-03-01 12:00") == (1, 10)
    assert counts("--base-since", "2026-03-01 10:00") == (1, 1000)
    assert counts("--base-until", "2026-03-01 12:00", "--base-since", "2026-03-01") == (11, 1000)
    assert diff(store, "--since", "2020-01-01", "--until", "2020-01-02")["profiles"] == []


def test_windows_of_unequal_length_and_inclusive_totals_compare_fairly(tmp_path):
    base = forge.write(tmp_path / "a.aggprof", window(START, row(400, "leaf old main"), seconds=60))
    new = forge.write(tmp_path / "b.aggprof", window(START, row(800, "leaf new main"), seconds=120))
    assert {name: each["delta"] for name, each in rows(base, new).items()} == {"leaf": 0}
    assert {name for name, each in rows(base, new, "--sort", "inclusive").items()
            if each["significant"]} == {"old", "new"}


@pytest.mark.slow
def test_two_recordings_compare_as_totals_even_at_different_rates(tmp_path):
    base, new = tmp_path / "base.aggprof", tmp_path / "new.aggprof"
    record(base, "-e", "cpu/freq=499/", "--", workload("split"), 0.5)
    record(new, "-e", "cpu", "--", workload("split"), 1.5)
    result = diff(base, new, "--fail-above", "50%", status=4)
    assert result["normalize"] == "none" and rows(base, new)["sixty"]["significant"]
    assert result["profiles"][0]["new"] == pytest.approx(3 * result["profiles"][0]["base"], rel=0.2)


def test_unnamed_code_of_a_rebuilt_file_is_compared_as_one(tmp_path):
    paths = []
    for level in "-O0", "-O1":
        (tmp_path / level).mkdir()
        program = compile_c(tmp_path / level / "app", level, "-Wl,--build-id",
                            ROOT / "tests/workloads/split.c")
        run("strip", program)
        paths.append(tmp_path / f"build{level}.aggprof")
        record(paths[-1], "-e", "cpu", "--", program, 0.3)
    merged = rows(*paths)
    assert [name for name in merged if name.startswith("app+")] == ["app+0x?"]
    assert merged["app+0x?"]["base"] and merged["app+0x?"]["new"]
    assert len([name for name in rows(paths[0], paths[0]) if name.startswith("app+")]) >= 3
