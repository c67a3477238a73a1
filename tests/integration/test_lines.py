"""Source lines, inlined frames and missing names, added to stored summaries."""
import os
import re
import shutil

import pytest

from harness import (ROOT, aggprof, compile_c, dump, functions, hottest, one_message, profile,
                     record, run, totals, wait_for)

SOURCE = ROOT / "tests/sources/inlined.c"

pytestmark = pytest.mark.slow


def line_of(text):
    return [text in line for line in SOURCE.read_text().splitlines()].index(True) + 1


def assert_has_lines(*query, **options):
    row = dump(*query, "--lines", "-e", "cpu", **options)["profiles"][0]["rows"][0]
    assert [(frame["function"], frame["inlined"]) for frame in row["stack"][:4]] == [
        ("innermost", True), ("middle", True), ("outer", False), ("main", False)]
    assert {frame["source"] for frame in row["stack"][:4]} == {str(SOURCE)}
    lines = [frame["line"] for frame in row["stack"][:4]]
    assert lines[0] in (line_of("i < 100000"), line_of("* 31"))
    assert lines[1:] == [line_of("return innermost"), line_of("return middle"), line_of("= outer")]


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """A recording of a stripped program that is now gone, and a directory with its debug file."""
    work = tmp_path_factory.mktemp("shipped")
    program = compile_c(work / "app", "-g", "-O2", "-Wl,--build-id", SOURCE)
    (work / "debug/deep").mkdir(parents=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program,
        work / "debug/deep/symbols")
    run("strip", program)
    record(work / "out.aggprof", "--", program)
    program.unlink()
    return work / "out.aggprof", work / "debug"


@pytest.mark.parametrize("how", ["gcc -g", "gcc -gdwarf-4 -no-pie", "clang -g -fuse-ld=lld",
                                 "gcc -g -flto"])
def test_lines_and_inlined_frames_come_from_the_program_itself(out, tmp_path, how):
    compiler, *flags = how.split()
    record(out, "--", compile_c(tmp_path / "app", *flags, "-O2", "-Wl,--build-id", SOURCE,
                                compiler=compiler))
    assert_has_lines(out)
    assert "source" not in profile(out)["rows"][0]["stack"][0]


def test_a_debug_directory_gives_missing_names_to_every_query(shipped):
    out, debug = shipped
    assert hottest(out).startswith("app+0x") and hottest(out, "--debug-dir", debug) == "outer"
    assert profile(out, "--debug-dir", debug, "--grep", "^outer$")["count"] > 50
    assert_has_lines(out, "--debug-dir", debug)
    assert profile(out, "--lines", "--debug-dir", debug)["total"] == profile(out)["total"]
    sources = totals(out, "source", "--lines", "--debug-dir", debug)
    assert sources.most_common(1)[0][0] == str(SOURCE)
    text = aggprof("dump", out, "--lines", "--debug-dir", debug, "--by", "stack").stdout
    assert re.search(rf"\n +middle  {SOURCE}:{line_of('return innermost')} \(inlined\)\n", text)


def test_another_builds_debug_file_is_not_used(shipped, tmp_path):
    compile_c(tmp_path / "app", "-g", "-O1", "-Wl,--build-id", SOURCE)
    result = aggprof("dump", shipped[0], "--lines", "--debug-dir", tmp_path, "-f", "folded")
    assert "outer" not in result.stdout and re.search("no debug file matches .*app", result.stderr)


def test_names_that_dwz_has_moved_to_a_shared_file_are_found(out, tmp_path):
    (tmp_path / "debug").mkdir()
    programs = [compile_c(tmp_path / name, "-g", "-O2", f"-Wl,--build-id=0x{name * 4}", SOURCE)
                for name in ("aa", "bb")]
    run("dwz", "-m", tmp_path / "debug/shared", "-M", "/nowhere/shared", *programs)
    record(out, "--", programs[0])
    assert_has_lines(out, "--debug-dir", tmp_path / "debug")


def test_debuginfod_is_asked_only_when_it_is_named(shipped, tmp_path, spawn):
    out, debug = shipped
    port = 8002
    # It listens on every address, so it gets a network of its own that has only loopback.
    server = spawn("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
                   "debuginfod", "-F", "-p", port, "-d", ":memory:", debug)
    wait_for(lambda: not os.path.samefile(f"/proc/{server.pid}/ns/net", "/proc/self/ns/net"),
             "the network")
    inside = ["nsenter", f"--net=/proc/{server.pid}/ns/net"]
    env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1",
           "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", debug / "deep/symbols").stdout)[1]

    def is_served():
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        return not run(*inside, "debuginfod-find", "debuginfo", build_id, env=env,
                       status=None).returncode
    wait_for(is_served, "debuginfod")
    shutil.rmtree(tmp_path / "cache")
    assert "outer" not in aggprof("dump", out, prefix=inside, env=env).stdout
    assert not (tmp_path / "cache").exists()
    assert_has_lines(out, prefix=inside, env=env)


def test_a_waits_caller_gets_the_name_that_was_found(out, tmp_path):
    program = compile_c(tmp_path / "app", "-g", "-Wl,--build-id", ROOT / "tests/workloads/sleeps.c")
    shutil.copy(program, tmp_path / "full")
    run("strip", program)
    record(out, "-e", "offcpu", "--", program, "sleep", 10, 0.3)
    row = profile(out, "--lines", "--debug-dir", tmp_path, "--state", "sleep",
                  name="offcpu")["rows"][0]
    assert row["caller"] == "pause_for" and "long_one" in functions(row)


def test_lines_are_refused_as_a_key_unless_they_are_looked_up(shipped, tmp_path):
    one_message(aggprof("dump", shipped[0], "--by", "line", status=2), "add --lines")
    one_message(aggprof("dump", shipped[0], "--debug-dir", tmp_path / "no", status=2),
                "there is no")
