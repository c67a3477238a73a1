import ctypes
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import (AGGPROF, BUILD, IN_GUEST, RATE, finish, release, run, sysctl, wait_for,
                     wait_until_capturing)

CLONE_NEWNS = 0x20000
GUESTS = "6.1", "6.12"
# A guest that is booted again goes on where it was.
PASSED = Path("/run/exchange/passed")


def pytest_addoption(parser):
    parser.addoption("--share-of", metavar="KERNEL", choices=GUESTS,
                     help="leave out the tests that `make test` does not run in that guest")


def guests_in_make_test(item):
    marker = item.get_closest_marker("kernels")
    only = marker.kwargs.get("only") if marker else "system"
    assert only in (None, "system", *GUESTS), item
    assert only != "system" or item.path.parent.name != "guest", f"{item} would not run in CI"
    return [guest for guest in GUESTS if only in (None, guest)]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    items.sort(key=lambda item: bool(item.get_closest_marker("last")))
    for item in items:
        if item.path.parent.name == "guest":
            if not item.get_closest_marker("kernels"):
                item.add_marker("kernels")
            if not IN_GUEST:
                item.add_marker(pytest.mark.skip(reason="it needs a whole machine: use make guest"))
    if guest := config.getoption("share_of"):
        config.hook.pytest_deselected(
            items=[item for item in items if guest not in guests_in_make_test(item)])
        items[:] = [item for item in items if guest in guests_in_make_test(item)]
    if IN_GUEST and PASSED.exists():
        items[:] = [item for item in items if item.nodeid not in PASSED.read_text().splitlines()]


def pytest_runtest_logreport(report):
    if IN_GUEST and report.when == "call" and report.passed:
        with PASSED.open("a") as passed:
            print(report.nodeid, file=passed)


@pytest.fixture(scope="session", autouse=True)
def private_defaults(tmp_path_factory):
    if os.geteuid():
        pytest.exit("these tests load BPF programs; run them with sudo", 1)
    os.environ.update(AGGPROF_CACHE=str(tmp_path_factory.mktemp("cache")), TZ="UTC",
                      AGGPROF_CONFIG="/dev/null",
                      AGGPROF_DIR=str(tmp_path_factory.mktemp("default") / "store"))
    for name in "SUDO_UID", "SUDO_GID", "NO_COLOR", "DEBUGINFOD_URLS":
        os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def private_tracefs(private_defaults):
    """Moves the whole test run into a mount namespace of its own, where tracefs is mounted."""
    assert not ctypes.CDLL(None).unshare(CLONE_NEWNS)
    run("mount", "--make-rprivate", "/")
    if not os.path.exists("/sys/kernel/tracing/events"):
        run("mount", "-t", "tracefs", "tracefs", "/sys/kernel/tracing")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.aggprof"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def on_disk(tmp_path):
    """A file's path. What is written to tmpfs, which is all that a guest has, is not for a disk."""
    if run("stat", "-f", "-c", "%T", tmp_path).stdout.strip() == "tmpfs" and not IN_GUEST:
        with tempfile.TemporaryDirectory(dir=BUILD) as name:
            yield Path(name, "data")
    else:
        yield tmp_path / "data"


@pytest.fixture
def pin():
    """A place in a bpffs of the test's own, which takes all that is pinned there with it."""
    with tempfile.TemporaryDirectory() as mount:
        run("mount", "-t", "bpf", "bpf", mount)
        yield Path(mount, "pin")
        run("umount", "--lazy", mount)


@pytest.fixture
def set_sysctl():
    """For guests only. Everything is put back when the test ends."""
    assert IN_GUEST
    before = {}

    def change(name, value):
        before.setdefault(name, sysctl(name).read_text())
        sysctl(name).write_text(str(value))
    yield change
    for name, value in before.items():
        sysctl(name).write_text(value)


@pytest.fixture
def public():
    """A directory that anyone may use, with a copy of aggprof in it."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        shutil.copy(AGGPROF, name)
        yield Path(name)


@pytest.fixture
def spawn():
    """Starts processes that are ended with the test."""
    started = []

    def start(*command, env=None, **options):
        started.append(subprocess.Popen(
            [str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}, **options))
        return started[-1]
    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def held(spawn):
    """Starts a workload that waits to be released."""
    def start(*command):
        process = spawn(*command, env={"WAIT": "1"})
        assert process.stdout.readline() == "ready\n"
        return process
    return start


@pytest.fixture
def capturing(spawn):
    """Starts aggprof, and returns once it is counting."""
    def start(*arguments, prefix=(), **options):
        process = spawn(*prefix, AGGPROF, *arguments, **options)
        wait_until_capturing(process)
        return process
    return start


class Cgroup:
    def __init__(self, directory, mount):
        self.directory = directory
        self.path = "/" + str(directory.relative_to(mount))

    def inside(self, child, *command):
        (self.directory / child).mkdir(parents=True, exist_ok=True)
        return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', self.directory / child,
                *command]

    def remove(self, child=""):
        for directory, _, _ in os.walk(self.directory / child, topdown=False):
            events = Path(directory, "cgroup.events")
            wait_for(lambda: "populated 0" in events.read_text(), "the cgroup to empty")
            os.rmdir(directory)


@pytest.fixture
def cgroup():
    """A cgroup of the test's own."""
    mounts = run("findmnt", "-n", "-t", "cgroup2", "-o", "TARGET", status=None).stdout.split()
    if not mounts:
        pytest.skip("cgroup2 is not mounted")
    own = Cgroup(Path(tempfile.mkdtemp(prefix="aggprof-test-", dir=mounts[0])), mounts[0])
    yield own
    (own.directory / "cgroup.kill").write_text("1")
    own.remove()


@pytest.fixture
def redis(spawn, tmp_path):
    """Debian's redis-server under redis-benchmark."""
    socket = tmp_path / "redis"
    server = spawn("redis-server", "--port", 0, "--unixsocket", socket, "--save", "",
                   "--dir", tmp_path)
    wait_for(socket.exists, "redis")
    spawn("sh", "-c", 'exec redis-benchmark -s "$0" -l -q -P 8 -r 10000 -n 20000 -t set,get '
          ">/dev/null", socket)
    return server


@pytest.fixture
def attached(held, capturing, out):
    """Records a runtime's job, in a process that was running before."""
    def job(runtime, name, amount, *options):
        process = held(*runtime.job(name, amount))
        recorder = capturing("record", "-q", "-o", out, "-p", process.pid,
                             *(options or ["-e", "cpu", "-F", RATE]))
        measured = release(process)
        finish(recorder)
        if "perf" in runtime.name:
            Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)
        return measured
    return job
