"""Real frameworks in their real servers, under load."""
import json
import os
import re
import signal
import socket
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from harness import BUILD, ROOT, aggprof, finish, profile, record, run, wait_for
from runtimes import share

SCRIPTS = ROOT / "tests/scripts"
PY_SPY = BUILD / "runtimes/py-spy/bin/py-spy"


@pytest.fixture
def serve(spawn):
    """Starts a server and its load. Each `{}` in their command lines is a port on loopback."""
    started = []

    def start(server, load="wrk -t1 -c2 -d1h http://127.0.0.1:{}/"):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        started.append(spawn("sh", "-c", server.replace("{}", str(port)), start_new_session=True,
                             cwd=SCRIPTS, env={"PYTHONDONTWRITEBYTECODE": "1"}))
        wait_for(lambda: not socket.socket().connect_ex(("127.0.0.1", port)), "the server")
        started.append(spawn("sh", "-c", load.replace("{}", str(port)), start_new_session=True))
        return started[0].pid
    yield start
    for process in started:
        os.killpg(process.pid, signal.SIGKILL)


def assert_whole_and_named(out):
    print(aggprof("dump", out, "-n", 8).stdout)
    rows = profile(out)["rows"]
    frames = [(row["count"], frame) for row in rows for frame in row["stack"]]
    whole = share([(row["count"], row) for row in rows], lambda row: not row["truncated"] and not [
        frame for frame in row["stack"] if frame["file"] == f"[{frame.get('language')}]"])
    named = share(frames, lambda frame: frame["file"] not in (
        "[unknown]", f"[{frame.get('language')}]"))
    print(f"{whole:.1%} whole, and {named:.2%} of frames neither unknown nor placeholders")
    assert whole >= 0.97 and named >= 0.98


def assert_whole(out, pid, view, outermost):
    def busy():
        record(out, "-e", "cpu", "-p", pid, "-d", "1s")
        return profile(out, "--grep", f"{view}$")["count"] > 200
    wait_for(busy, "the load")
    record(out, "-e", "cpu", "-p", pid, "-d", "5s")
    assert_whole_and_named(out)
    chains = [(row["count"], [frame["function"] for frame in row["stack"] if "language" in frame])
              for row in profile(out, "--grep", f"{view}$")["rows"]]
    assert share(chains, lambda chain: outermost in chain[-1]) >= 0.97


def assert_same_top_ten(ours, theirs, least, tolerance):
    top = [{key for key, _ in each.most_common(10)} for each in (ours, theirs)]
    print(f"{len(top[0] & top[1])} of the top ten are the same")
    shares = {key: [each[key] / each.total() for each in (ours, theirs)]
              for key in sorted(top[0] | top[1], key=ours.__getitem__, reverse=True)}
    for key, (our, their) in shares.items():
        print(f"{our:7.1%}{their:7.1%}  {key}")
    assert len(top[0] & top[1]) >= least
    assert all(abs(our - their) <= tolerance for our, their in shares.values())


GUNICORN = "exec gunicorn --bind 127.0.0.1:{} --workers 1 shop"


def test_django_under_gunicorn(serve, out):
    assert_whole(out, serve(GUNICORN), "catalogue", "<module>")


def test_twig_under_php_fpm(serve, out, tmp_path):
    (tmp_path / "conf").write_text(f"error_log = {tmp_path}/log\n[shop]\npm = static\n"
                                   "pm.max_children = 2\nlisten = 127.0.0.1:${PORT}\n")
    pid = serve(f"PORT={{}} exec php-fpm8.2 -FRy {tmp_path}/conf -dopcache.jit_buffer_size=8M "
                "-dopcache.jit=tracing",
                f"while :; do SCRIPT_FILENAME={SCRIPTS}/shop.php REQUEST_METHOD=GET "
                "cgi-fcgi -bind -connect 127.0.0.1:{} </dev/null >/dev/null; done")
    assert_whole(out, pid, "catalogue", "{main}")


def test_sinatra_under_puma(serve, out):
    pid = serve("exec puma -q -e production -b tcp://127.0.0.1:{} shop.ru")
    assert_whole(out, pid, "Shop#catalogue", "Puma::ThreadPool#spawn_thread")


@pytest.mark.skipif(not PY_SPY.exists(), reason="tools/runtimes.sh could not install py-spy")
def test_djangos_top_ten_functions_are_py_spys(serve, capturing, out, tmp_path):
    master = serve(GUNICORN)
    assert_whole(out, master, "catalogue", "<module>")
    worker, = Path(f"/proc/{master}/task/{master}/children").read_text().split()
    recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-F", 999, "-p", worker)
    run(PY_SPY, "record", "-p", worker, "-d", 30, "-r", 250, "-f", "raw", "--nolineno", "-o",
        tmp_path / "raw")
    finish(recorder, signal.SIGINT)
    ours, theirs = Counter(), Counter()
    for row in profile(out, "--grep", "^catalogue$")["rows"]:
        leaf = next(frame for frame in row["stack"] if "language" in frame)
        ours[leaf["function"].rpartition(".")[2], Path(leaf["file"]).name] += row["count"]
    for line in (tmp_path / "raw").read_text().splitlines():
        stack, _, count = line.rpartition(" ")
        name, _, file = stack.rpartition(";")[2].partition(" (")
        theirs[name, Path(file[:-1]).name] += int(count) * ("catalogue (" in stack)
    assert_same_top_ten(ours, theirs, 8, 0.02)


TOMCAT = "-cp /usr/share/java/tomcat10-embed-core.jar:/usr/share/java/tomcat10-annotations-api.jar"
TSC = ["/usr/share/nodejs/typescript/lib/tsc.js", "--allowJs", "--target", "es5"]
JDK_SOURCES = BUILD / "runtimes/openjdk-11/lib/jvm/lib/src.zip"


def java_leaves(out):
    """JFR takes no sample in native code."""
    found = Counter()
    for row in profile(out)["rows"]:
        found.update({frame["function"]: row["count"] for frame in row["stack"][:1]
                      if "language" in frame})
    return found


def javascript_leaves(out):
    """While a function is in an inline cache's builtin, Node's profiler blames its caller."""
    found = Counter()
    for row in profile(out)["rows"]:
        leaf = row["stack"][0]
        own = [frame["function"] for frame in row["stack"] if frame["file"] == TSC[0]]
        if leaf["file"] == TSC[0] or leaf["function"].startswith("Builtins_"):
            in_cache = bool(re.match(r"Builtins_\w*IC", leaf["function"]))
            found.update(dict.fromkeys(own[in_cache:][:1], row["count"]))
    return found


def flight_settings(path):
    return ["settings=none", "+jdk.ExecutionSample#enabled=true", "+jdk.ExecutionSample#period=2ms",
            f"filename={path}"]


def flight_recorded(path):
    text = run("jfr", "print", "--stack-depth", 1, "--events", "ExecutionSample", path).stdout
    return Counter(part.split("(")[0].strip() for part in text.split("stackTrace = [")[1:])


def test_tomcat(serve, out, tmp_path):
    pid = serve(f"exec java -Djava.io.tmpdir={tmp_path} {TOMCAT} Shop.java {{}}")
    assert_whole(out, pid, "Shop.catalogue", "java.lang.Thread.run")


def test_tomcats_top_ten_methods_are_the_flight_recorders(serve, out, tmp_path):
    pid = serve(f"exec java -Djava.io.tmpdir={tmp_path} {TOMCAT} Shop.java {{}}")
    record(out, "-e", "cpu", "-p", pid, "-d", "20s")  # until it is warm
    run("jcmd", pid, "JFR.start", *flight_settings(tmp_path / "a.jfr"))
    record(out, "-e", "cpu", "-p", pid, "-d", "20s")
    run("jcmd", pid, "JFR.stop", "name=1")
    assert_same_top_ten(java_leaves(out), flight_recorded(tmp_path / "a.jfr"), 7, 0.04)


@pytest.mark.skipif(not JDK_SOURCES.exists(), reason="tools/runtimes.sh could not install a JDK")
def test_javac_on_the_jdks_xml_library_and_beside_the_flight_recorder(out, tmp_path):
    with zipfile.ZipFile(JDK_SOURCES) as archive:
        names = [name for name in archive.namelist() if name.startswith("java.xml/")
                 and name.endswith(".java") and "module-info" not in name]
        archive.extractall(tmp_path, names)
    recorder = "-J-XX:StartFlightRecording:" + ",".join(flight_settings(tmp_path / "a.jfr"))
    aggprof("record", "-o", out, "-e", "cpu", "-F", 999, "--", "javac", recorder, "-nowarn", "-d",
            tmp_path / "classes", "--patch-module", f"java.xml={tmp_path}/java.xml",
            "--add-exports", "java.base/jdk.internal.misc=java.xml",
            *(tmp_path / name for name in names))
    assert_whole_and_named(out)
    assert_same_top_ten(java_leaves(out), flight_recorded(tmp_path / "a.jfr"), 5, 0.02)


def test_nodes_http_server(serve, out):
    assert_whole(out, serve("exec node shop.js {}"), r"anonymous:12\)",
                 "parserOnHeadersComplete")


@pytest.mark.parametrize("options, least, tolerance", [([], 4, 0.06),
                                                       (["--no-turbo-inlining"], 7, 0.02)])
def test_the_typescript_compiler_on_itself_and_beside_nodes_own_profiler(out, tmp_path, options,
                                                                         least, tolerance):
    record(out, "-e", "cpu", "--", "node", *options, "--cpu-prof", "--cpu-prof-dir",
           tmp_path, *TSC, "--outDir", tmp_path / "out", TSC[0])
    assert_whole_and_named(out)
    nodes = json.loads(next(tmp_path.glob("*.cpuprofile")).read_text())["nodes"]
    theirs = Counter()
    for node in nodes:
        frame = node["callFrame"]
        if frame["url"].endswith(TSC[0]):
            theirs[frame["functionName"] or f"(anonymous:{frame['lineNumber'] + 1})"] += node[
                "hitCount"]
    assert_same_top_ten(javascript_leaves(out), theirs, least, tolerance)
