"""Every language shows its own functions."""
import json
import re
import sys
from collections import Counter

import pytest

import runtimes
from harness import (IN_GUEST, RATE, ROOT, aggprof, cut, functions, profile, record, run, totals,
                     wait_for, whole_share)
from runtimes import INTERPRETED, each, share

METHODS = {"python": ["Cart.sixty", "Cart.thirty", "Cart.ten"],
           "php": ["Cart::sixty", "Cart::thirty", "Cart::ten"],
           "ruby": ["Cart#sixty", "Discounts#thirty", "Cart.ten"],
           "java": ["shop.Cart.sixty", "shop.Cart.thirty", "shop.Cart.ten"],
           "javascript": ["sixty", "thirty", "ten"]}
OUTERMOST = {"python": "<module>", "php": "{main}", "ruby": "<main>", "java": "shop.Work.main",
             "javascript": "(anonymous:1)"}


def plain(runtime):
    return runtime.plain


@pytest.mark.slow
@each(guests={"php-8.2-tracing": "system", "ruby-3.1": "6.12"})
def test_shares_match_the_programs_own_clock_and_chains_are_whole(runtime, attached, out):
    measured = attached(runtime, "split", 1.5)
    chains, names = runtime.chains(out), METHODS[runtime.language]
    if runtime.version < (3, 11) and runtime.language == "python":
        names = list(measured)  # these have no qualified names
    working = [(count, chain) for count, chain in chains if runtime.function("split") in chain]
    missed = profile(out)["lost"]["missed"]
    # An emulator's pauses count on the workload's clock, and may all fall in one function.
    margin = 0.03 + IN_GUEST * missed / sum(count for count, _ in working)
    for name, seconds in zip(names, measured.values()):
        assert share(working, lambda chain: name in chain) == pytest.approx(
            seconds / sum(measured.values()), abs=margin)
    assert share(runtime.burning(out), lambda chain: chain[0] in names and chain[1:] == [
        runtime.function("split"), OUTERMOST[runtime.language]]) > 0.99
    in_script = sum(count for count, chain in chains if chain[-1:] == [OUTERMOST[runtime.language]])
    assert in_script + missed > 0.9 * sum(measured.values()) * RATE
    assert whole_share(out, "--grep", "burn$") >= 0.97
    frames = [frame for row in profile(out)["rows"] for frame in row["stack"]]
    assert {frame["language"] for frame in frames if "language" in frame} == {runtime.language}
    assert any(frame["file"] == "[jit]" for frame in frames) or not runtime.jit
    assert not [frame for frame in frames if frame["function"].startswith("py::")]


# PHP 8.0 stays in its compiled code for this job.
@each(lambda runtime: runtime.name.endswith("tracing") and runtime.version >= (8, 1))
def test_stacks_are_whole_while_php_leaves_a_trace(runtime, attached, out):
    attached(runtime.with_options("exits", "-dopcache.jit_hot_side_exit=0"), "branch", 0.3)
    rows = [(row["count"], row) for row in profile(out, "--grep", "^branch$")["rows"]]
    leaving = [(count, row) for count, row in rows if row["stack"][0]["file"] != "[jit]"]
    assert sum(count for count, _ in leaving) > 0.3 * sum(count for count, _ in rows)
    assert share(leaving, lambda row: not row["truncated"]) >= 0.97


@each(lambda runtime: runtime.jit and not runtime.name.endswith("function"))
def test_stacks_are_whole_while_a_jit_has_its_code_open_for_writing(runtime, attached, out):
    attached(runtime, "split", 0.05, "-e", "syscalls:sys_exit_mprotect")
    assert whole_share(out, "--grep", "burn$", name="syscalls:sys_exit_mprotect") == 1


def chains_of(runtime):
    """For each job, what calls `burn`, up to the job's own function."""
    local = "callback.<locals>.compare" if runtime.version >= (3, 11) else "compare"
    closure = "{closure}" if runtime.version < (8, 4) else "{closure:closure():"
    return {"größe": ["𠀀", "合計", "größe"], **{
        "python": dict(callback=[local, "callback"], coroutine=["handle", "serve"],
                       generator=["produce", "delegate", "generator"]),
        "php": dict(callback=["compare", "callback"], closure=[closure, "closure"],
                    generator=["produce"]),
        "ruby": dict(callback=["compare", "block in Object#callback", "callback"],
                     closure=["block (2 levels) in Object#closure", "block in Object#closure"],
                     generator=["produce", "block in Object#generator"]),
        "java": dict(callback=["compare", "sort", "callback"],
                     closure=["lambda$closure$0", "closure"]),
        "javascript": dict(callback=["compare", "toJSON", "callback"],
                           coroutine=["handle", "serve"],
                           generator=["produce", "delegate", "generator"],
                           inferred=["shop.orders.settleAllAccounts", "inferred"]),
    }[runtime.language]}


@pytest.mark.slow
@pytest.mark.parametrize("runtime, job", [
    pytest.param(runtime, job, id=f"{runtime.name}-{job}")
    for runtime in runtimes.ALL for job in chains_of(runtime)])
def test_callbacks_generators_closures_and_names_outside_ascii(runtime, attached, out, job):
    attached(runtime, job, 0.2)
    expected = [name if " " in name else runtime.function(name)
                for name in chains_of(runtime)[job]]
    assert share(runtime.burning(out), lambda chain: len(chain) >= len(expected) and all(
        map(str.startswith, chain, expected))) > 0.99


@pytest.mark.slow
@each(lambda runtime: runtime.language == "python")
def test_a_library_that_calls_back_stands_between_its_caller_and_the_callback(runtime, attached,
                                                                              out):
    attached(runtime, "callback", 0.3)
    rows = profile(out, "--grep", "^burn$")["rows"]
    chains = [(row["count"], [name.rpartition(".")[2] for name in functions(row)]) for row in rows]
    assert share(chains, lambda chain: re.search(
        r"burn .*compare .*\bqsort\w* .*callback .*<module> .*_start", " ".join(chain))) > 0.97


@each(lambda runtime: runtime.language in ("php", "ruby"))
def test_a_builtin_that_calls_back_stands_between_two_calls_of_the_loop(runtime, attached, out):
    attached(runtime, "callback", 0.3)
    builtin = {"php": "array_map", "ruby": "Array#sort"}[runtime.language]
    rows = profile(out, "--grep", "burn$")["rows"]
    chains = [(row["count"], "".join(
        "B" if frame["function"] == builtin else "L" if "language" in frame else "n"
        for frame in row["stack"])) for row in rows]
    assert share(chains, lambda chain: re.search("LLn+BLL+n", chain)) > 0.97, chains[0]


@each(lambda runtime: runtime.language != "php")
def test_each_thread_has_its_own_frames(runtime, attached, out):
    attached(runtime, "threads", 0.2, "-e", "cpu", "-F", RATE, "--per-thread")
    threads = [set(totals(out, "tid", "--grep", f"^{runtime.function(name)}$"))
               for name in ("first", "second")]
    assert [len(each) for each in threads] == [1, 1] and threads[0] != threads[1]
    assert share(runtime.burning(out), lambda chain: chain[0].endswith(("first", "second"))) == 1


@each(plain)
def test_a_stack_of_150_functions_is_whole(runtime, attached, out):
    attached(runtime, "deep", 0.2)
    assert share(runtime.burning(out),
                 lambda chain: chain.count(runtime.function("descend")) == 151) > 0.99
    assert whole_share(out, "--grep", "burn$") > 0.97


@pytest.mark.slow
@each(plain, guests={"python-3.11": "system"})
def test_functions_that_sleep_alike_are_apart_also_past_the_budget(runtime, attached, out):
    rounds = 5 * RATE
    if runtime.language == "javascript":  # or it would inline them
        runtime = runtime.with_options("", *runtime.unoptimized)
    attached(runtime, "naps", rounds, "-e", "offcpu")
    counts = Counter()
    for count, chain in runtime.chains(out, "--state", "sleep", name="offcpu"):
        counts[tuple(chain[:2])] += count
    nap = runtime.function("nap")
    caller = "jdk.internal.misc.Unsafe.park" if runtime.language == "java" else nap
    slept = totals(out, "caller", "--state", "sleep", name="offcpu", field="count")[caller]
    assert slept > rounds and profile(out, name="offcpu")["degraded"]["no_walk"] > rounds / 10
    others = 0 if runtime.language in INTERPRETED else 10  # waits for the runtime's own threads
    assert counts[nap, runtime.function("seldom")] <= rounds + others
    assert counts[nap, runtime.function("often")] <= 3 * rounds + others
    assert counts[nap, runtime.function("seldom")] / slept == pytest.approx(0.25, abs=0.03)


@each(plain, guests={"python-3.11": "6.1"})
def test_a_thread_that_was_asleep_before_the_capture_has_its_functions(runtime, held, out):
    process = held(*runtime.job("split", 1))

    def stuck():
        record(out, "-e", "offcpu", "-p", process.pid, "-d", "100ms")
        return [chain for _, chain in runtime.chains(out, name="offcpu") if chain]
    assert wait_for(stuck, "its sleep")[0] == [runtime.function("await_start"),
                                               OUTERMOST[runtime.language]]


@each(plain)
def test_a_deep_wait_keeps_its_functions_from_window_to_window(runtime, spawn, capturing, store):
    process = spawn(*runtime.job("stuck", 60))
    daemon = capturing("daemon", "-e", "offcpu", "-p", process.pid, "--dir", store,
                       "--window", "1d")
    assert process.stdout.readline() == "ready\n"

    def depths():
        chains = runtime.chains(cut(daemon, store), "--state", "sleep", name="offcpu")
        return [chain.count(runtime.function("sink")) for _, chain in chains if chain]
    wait_for(lambda: depths() == [61], "its sleep")
    assert [depths(), depths()] == [[61], [61]]


@each(lambda runtime: runtime.plain and runtime.language != "java")
def test_code_that_is_made_and_freed_never_gets_an_earlier_name(runtime, attached, out, tmp_path,
                                                                monkeypatch):
    monkeypatch.setenv("TMPDIR", "/tmp" if "contained" in runtime.name else str(tmp_path))
    call = "syscalls:sys_enter_" + ("getrusage" if runtime.language == "php" else "getppid")
    attached(runtime, "regenerate", 300, "-e", call)
    found = Counter()
    for row in profile(out, name=call)["rows"]:
        for frame in row["stack"]:
            if number := re.search(r"(?:^|/)file(\d{4})$", frame["file"]):
                assert runtime.language == "php" or frame["function"].endswith(f"made{number[1]}")
                found[int(number[1])] += row["count"]
    assert found == dict.fromkeys(range(300), 1)


@each(lambda runtime: runtime.plain and runtime.language in INTERPRETED
      and "contained" not in runtime.name)
def test_a_runtime_that_is_still_being_loaded_has_no_functions_and_lacks_none(runtime, out):
    """Its state cannot be read then, as those pages have yet to be touched."""
    record(out, "-e", "faults/period=1/", "--", *runtime.job("split", 0.01))
    loading = [row["stack"] for row in profile(out, name="faults")["rows"] if not row["truncated"]
               and not any(frame["function"] == "__libc_start_main" for frame in row["stack"])]
    assert loading and not any("language" in frame for stack in loading for frame in stack)


@pytest.mark.slow
@each(plain)
def test_garbage_collection_is_seen_as_such(runtime, attached, out):
    attached(runtime, "collect", 0.8)
    rows = {row["function"]: row for row in profile(out, "--by", "function")["rows"]}
    assert rows["[garbage collection]"]["inclusive"] > 0.6 * profile(out)["total"]


@pytest.mark.slow
@each(plain)
def test_under_cron_a_script_that_runs_between_two_collects_is_named(runtime, pin, store, spawn,
                                                                     out, tmp_path):
    cache = ["--cache", tmp_path / "cache"]
    record(out, "-e", "cpu", *cache, "--", *runtime.job("split", 0.1))
    starter = spawn("sh", "-c", 'read _; exec "$@"', "sh", *runtime.job("größe", 0.3))
    aggprof("start", "--pin", pin, *cache, "-e", "cpu", "-F", RATE, "-p", starter.pid)
    aggprof("collect", "--pin", pin, *cache, "--dir", store)
    starter.communicate("\n")
    aggprof("stop", "--pin", pin, *cache, "--dir", store)
    samples = sum(count for count, chain in runtime.chains(store)
                  if runtime.function("合計") in chain)
    assert samples > 0.8 * 0.3 * RATE - profile(store)["lost"]["missed"]


@each(lambda runtime: runtime.plain and runtime.language in INTERPRETED
      and "contained" not in runtime.name)
def test_the_committed_layout_is_what_the_runtime_itself_gives(runtime):
    line = run(sys.executable, ROOT / "tools/layouts.py", runtime.command[0]).stdout.strip()
    source = (ROOT / f"userspace/elf/runtimes/{runtime.language}.c").read_text()
    assert re.sub(r"\s", "", line) in re.sub(r"\s", "", source)


@pytest.mark.slow
@each(plain)
def test_check_lists_the_runtimes_that_are_running(runtime, held):
    held(*runtime.job("split", 1))
    found = json.loads(aggprof("check", "-f", "json").stdout)["runtimes"]
    version = ".".join(map(str, runtime.version))
    assert {(runtime.language, version, True)} <= {
        (each["language"], each["version"], each["supported"]) for each in found}
    assert re.search(f"{runtime.language} {version} +supported", aggprof("check").stdout)


def test_every_view_leads_with_the_languages_functions_unless_native_is_given(attached, out,
                                                                              tmp_path):
    python = runtimes.Runtime("", "python", (3, 11), ["/usr/bin/python3", "-S"])
    attached(python, "split", 0.3)
    loop = "_PyEval_EvalFrameDefault"
    for line in ("dump", "dump --by stack", "dump -f folded", "dump -f csv", "dump -f html",
                 "dump -f json --by function", f"diff {out}", f"diff {out} -f json"):
        charged, native = (aggprof(*line.split(), out, *more).stdout for more in ([], ["--native"]))
        hot = [text.partition("burn")[0] for text in (charged, native)]
        assert "burn" in charged and loop in native, line
        assert loop not in (charged if "html" in line else hot[0]), line
    aggprof("dump", out, "-o", tmp_path / "a.pprof")
    table = run("go", "tool", "pprof", "-top", tmp_path / "a.pprof").stdout
    assert re.search(r"cum%\n.* burn\n", table)
    assert "burn (work.py)" in aggprof("dump", out, "-n", 1).stdout
    assert totals(out, "file").most_common(1)[0][0] == str(python.script)
    assert totals(out, "language").most_common(1)[0][0] == "python"
    assert loop in functions(profile(out)["rows"][0]) and profile(out, "--grep", loop)["count"]
