"""What is particular to the runtimes that compile functions, and move and free them."""
import re
from collections import Counter

import pytest

from harness import RATE, aggprof, functions, profile, record, totals, whole_share
from runtimes import each, share

pytestmark = pytest.mark.slow


def java(runtime):
    return runtime.plain and runtime.language == "java"


def node(runtime):
    return runtime.plain and runtime.language == "javascript"


def both(runtime):
    return java(runtime) or node(runtime)


def stacks(out, *selection):
    return [(row["count"], " ".join(functions(row))) for row in profile(out, *selection)["rows"]]


@each(java)
def test_methods_that_are_inlined_in_one_have_their_own_shares(runtime, attached, out):
    forced = runtime.with_options("", "-XX:CompileCommand=quiet", *(
        f"-XX:CompileCommand=inline,shop.Work::{name}" for name in "stir six three one".split()))
    attached(forced, "inlined", 1.5)
    chains = [each for each in runtime.chains(out) if "shop.Work.all" in each[1]]
    for name, part in ("six", 0.6), ("three", 0.3), ("one", 0.1):  # of the rounds
        expected = [runtime.function(each) for each in ("stir", name, "all", "inlined", "main")]
        assert share(chains, expected.__eq__) == pytest.approx(part, abs=0.05)


@each(java)
def test_a_method_that_is_deoptimized_on_the_stack_keeps_what_was_inlined(runtime, attached, out):
    apart = [f"-XX:CompileCommand=dontinline,shop.Work::{name}" for name in ("surprise", "assume")]
    attached(runtime.with_options("", "-Xbatch", "-XX:CompileCommand=quiet", *apart), "deoptimize",
             0.3)
    expected = [runtime.function(each) for each in "surprise middle assume deoptimize main".split()]
    assert share(runtime.burning(out), expected.__eq__) > 0.99


@each(both)
def test_native_code_that_calls_back_stands_between_its_caller_and_the_callback(runtime, attached,
                                                                                out):
    attached(runtime, "callback", 0.3)
    order = (r"compare .*JavaCalls::call_helper.* call_back .*qsort_r .*Java_shop_Work_sort "
             r"shop.Work.sort shop.Work.callback" if java(runtime) else
             r"compare sort toJSON (v8::internal|libnode).* callback")
    assert share(stacks(out, "--grep", "burn$"), re.compile(order).search) > 0.97
    assert whole_share(out, "--grep", "burn$") > 0.97


@each(java)
def test_frames_are_whole_although_the_jvms_constants_are_not_resident(runtime, attached, out):
    attached(runtime.with_options("", "-Xint"), "cold", 0.2)
    expected = [runtime.function(each) for each in ("descend", "descend", "main")]
    assert share(runtime.burning(out), expected.__eq__) > 0.99
    assert share(stacks(out), "[java]".__eq__) < 0.05


@each(java)
def test_a_lambda_has_the_same_name_in_every_run(runtime, attached, out):
    attached(runtime, "closure", 0.1)
    assert share(stacks(out, "--grep", "burn$"), lambda stack: "shop.Work.lambda$closure$0 "
                 "shop.Work$$Lambda.run shop.Work.closure" in stack) > 0.97


@each(lambda runtime: java(runtime) and runtime.version >= (21,))
@pytest.mark.parametrize("options", ["-Xmixed", "-Xcomp -XX:TieredStopAtLevel=1",
                                     "-XX:-UseCompressedOops", "-XX:-UseG1GC -XX:+UseZGC"])
def test_a_virtual_thread_has_its_frames_from_the_heap_and_its_carrier(runtime, attached, out,
                                                                       options):
    attached(runtime.with_options("", *options.split()), "virtual", 0.5)
    assert share(stacks(out, "--grep", "burn$"), re.compile(
        r"burn (shop.Work.dive ){21}shop.Work.lambda.*ForkJoinWorkerThread.run ").search) > 0.97
    assert whole_share(out, "--grep", "burn$") > 0.97


@each(node)
@pytest.mark.parametrize("filler", ["x", "合"], ids=["one byte", "two bytes"])
def test_functions_without_names_are_told_apart_by_their_lines(runtime, attached, out, filler,
                                                               monkeypatch):
    monkeypatch.setenv("FILLER", filler)
    attached(runtime.with_options("", "--min-semi-space-size=64", "--max-semi-space-size=64"),
             "anonymous", 0.4)
    found = Counter()
    for row in profile(out, "--grep", "^burn$")["rows"]:
        caller = row["stack"][functions(row).index("burn") + 1]
        found[caller["function"], caller["file"]] += row["count"]
    assert found.pop(("(anonymous)", "long.js"), 0) <= 8  # until its lines have been counted
    assert set(found) == {("(anonymous:1)", "long.js"), ("(anonymous:40002)", "long.js")}
    assert min(found.values()) > 0.4 * found.total()


@each(both)
def test_code_that_is_compiled_undone_moved_and_freed_never_gets_a_wrong_name(runtime, attached,
                                                                              out):
    small = (["-XX:ReservedCodeCacheSize=4m", "-Xmn2m", "-Xbatch", "-Xlog:disable",
              "-XX:-PrintWarnings"] if java(runtime) else
             ["--max-semi-space-size=1", "--stress-compaction", "--no-concurrent-recompilation"])
    attached(runtime.with_options("", *small), "churn", 2.5, "-e", "cpu", "-F", 4 * RATE,
             "--per-thread")
    seen = set()
    for row in profile(out, "--grep", r"[mM]ade\d{4}")["rows"]:
        numbers = set(re.findall(r"[mM]ade(\d{4})", " ".join(functions(row))))
        assert {f"job{each}" for each in numbers} == {row["thread"]}, row
        seen |= numbers
    assert len(seen) > 16  # twice as many as there are between two collections


@each(both)
def test_compiling_is_seen_as_such(runtime, out):
    eager = "-Xcomp" if java(runtime) else "--no-lazy"
    command = runtime.with_options("", eager, *["-XX:TieredStopAtLevel=1"] * java(runtime))
    for _ in "cold", "warm":
        record(out, "-e", "cpu", "--", *command.job("deep", 0.01))
    rows = {row["function"]: row for row in profile(out, "--by", "function")["rows"]}
    assert rows["[JIT compilation]"]["inclusive"] > 0.1 * profile(out)["total"]


@each(node)
def test_with_a_perf_map_each_function_shows_once_and_webassembly_has_its_name(runtime, attached,
                                                                               out, monkeypatch,
                                                                               tmp_path):
    monkeypatch.chdir(tmp_path)  # it leaves a log there
    attached(runtime.with_options("perf", "--perf-basic-prof"), "wasm", 0.5)
    row = profile(out)["rows"][0]
    assert row["stack"][0]["file"] == "[jit]" and re.search("spin|wasm-func", functions(row)[0])
    assert [frame["function"] for frame in row["stack"] if "work.js" in frame["function"]
            or frame["file"] == runtime.source] == ["wasm", "(anonymous:1)"]
    assert not row["truncated"]


@each(both)
def test_text_leads_with_the_languages_function_and_advises_no_flag(runtime, attached, out):
    attached(runtime, "split", 0.3)
    text = aggprof("dump", out, "-n", 1).stdout
    assert f"{runtime.function('burn')} ({runtime.script.name})" in text
    assert "perf map" not in text and "frame pointers" not in text
    assert totals(out, "language").most_common(1)[0][0] == runtime.language
