"""Real frameworks in their real servers, under load."""
import os
import signal
import socket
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


def assert_whole(out, pid, view, outermost):
    def busy():
        record(out, "-e", "cpu", "-p", pid, "-d", "1s")
        return profile(out, "--grep", f"{view}$")["count"] > 200
    wait_for(busy, "the load")
    record(out, "-e", "cpu", "-p", pid, "-d", "5s")
    print(aggprof("dump", out, "-n", 8).stdout)
    rows = profile(out)["rows"]
    assert share([(row["count"], row) for row in rows], lambda row: not row["truncated"] and not [
        frame for frame in row["stack"] if frame["file"] == f"[{frame.get('language')}]"]) >= 0.97
    chains = [(row["count"], [frame["function"] for frame in row["stack"] if "language" in frame])
              for row in profile(out, "--grep", f"{view}$")["rows"]]
    assert share(chains, lambda chain: outermost in chain[-1]) >= 0.97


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
    top = [{key for key, _ in each.most_common(10)} for each in (ours, theirs)]
    print(f"{len(top[0] & top[1])} of the top ten are the same")
    for key in sorted(top[0] | top[1], key=ours.get, reverse=True):
        shares = [each[key] / each.total() for each in (ours, theirs)]
        print(f"{shares[0]:7.1%}{shares[1]:7.1%}  {key[0]} ({key[1]})")
        assert shares[0] == pytest.approx(shares[1], abs=0.02)
    assert len(top[0] & top[1]) >= 8
