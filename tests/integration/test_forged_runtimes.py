"""A runtime whose state is corrupt, or whose version is unknown, gives no wrong name."""
import json
import os

import pytest

from harness import RATE, ROOT, aggprof, compile_c, finish, functions, profile, release

SUPPORTED = {"python": 11, "php": 2, "ruby": 1}
FAULTS = ["circle", "function", "name", "huge", "short", "type"]

pytestmark = pytest.mark.slow


@pytest.fixture
def forged(tmp_path, held, capturing, out):
    """Records one process for each fault. Returns each one's chains of language frames."""
    def recorded(language, minor, faults):
        program = compile_c(tmp_path / "forged", f"-D{language.upper()}={minor}", "-rdynamic",
                            ROOT / "tests/sources/forged.c")
        processes = {fault: held(program, fault, 0.1) for fault in faults}
        running = json.loads(aggprof("check", "-f", "json").stdout)["runtimes"]
        recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-F", RATE, "-p",
                             ",".join(str(each.pid) for each in processes.values()))
        for process in processes.values():
            release(process)
        finish(recorder)
        rows = profile(out, "--grep", "^(_PyEval_EvalFrameDefault|execute_ex|rb_vm_exec)$")["rows"]
        assert not any(row["truncated"] for row in rows)
        return next(each for each in running if each["file"] == str(program)), {
            fault: {tuple(frame["function"] for frame in row["stack"] if "language" in frame)
                    for row in rows if row["pid"] == process.pid}
            for fault, process in processes.items()}
    return recorded


@pytest.mark.parametrize("language", SUPPORTED)
def test_corrupt_state_gives_a_placeholder_and_is_counted(forged, out, language):
    placeholder = f"[{language}]"
    expected = {"none": {("inner", "outer")}, **dict.fromkeys(FAULTS, {("inner", placeholder)})}
    if language != "ruby":
        expected["circle"] = {(placeholder,)}
    if language == "python":
        expected["threads"] = {(placeholder,)}
    assert forged(language, SUPPORTED[language], expected)[1] == expected
    found = profile(out)
    assert found["degraded"]["no_language"] == sum(
        row["count"] for row in found["rows"] if placeholder in functions(row))
    assert "lack some of a language's functions" in aggprof("dump", out).stdout


@pytest.mark.parametrize("language, version", [("python", "3.99"), ("php", "8.99"),
                                               ("ruby", "3.99")])
def test_an_unknown_version_keeps_its_native_stack_and_is_named(forged, out, language, version):
    listed, chains = forged(language, 99, ["none"])
    assert chains == {"none": {(f"[{language}]",)}}
    assert (listed["version"], listed["supported"]) == (version, False)
    text = aggprof("dump", out, "-n", 1).stdout
    assert f"[{language} {version}]" in text and "cannot read this version" in text
    assert any(loop in text for loop in ("_PyEval_EvalFrameDefault", "execute_ex", "rb_vm_exec"))


def test_an_unknown_node_has_a_placeholder_and_keeps_its_perf_map(tmp_path, held, capturing, out,
                                                                  monkeypatch):
    (tmp_path / "node.c").write_text('const char *_ZN4node5StartEiPPc(void) '
                                     '{ return "node.js/v99.1.0"; }')
    monkeypatch.setenv("MAP", "1")
    process = held(compile_c(tmp_path / "node", "-D_GNU_SOURCE", tmp_path / "node.c",
                             ROOT / "tests/workloads/jit.c"), 0.3)
    recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-F", RATE, "-p", process.pid)
    process.communicate("\n")
    finish(recorder)
    os.unlink(f"/tmp/perf-{process.pid}.map")
    found = profile(out)
    assert functions(found["rows"][0])[:4] == ["generated loop", "[javascript]", "trampoline",
                                               "interpret"]
    assert found["degraded"]["no_language"] > 0.9 * found["count"]
    assert "[javascript 99]" in aggprof("dump", out).stdout
