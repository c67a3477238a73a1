"""Runs aggprof as a user would, and reads what it prints."""
import json
import os
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path
from signal import SIGUSR1

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("AGGPROF_BUILD", "build")
AGGPROF = BUILD / "aggprof"
IN_GUEST = "AGGPROF_TEST_GUEST" in os.environ
KERNEL = tuple(int(part) for part in os.uname().release.split("-")[0].split(".")[:2])
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
MIB = 1 << 20
# An emulated timer interrupt is so slow that a higher rate would mostly measure itself.
RATE = 199 if IN_GUEST else 999
PATIENCE = int(os.environ.get("PATIENCE", 120))


def workload(name):
    return BUILD / "workloads" / name


def tool(name):
    """Ubuntu's perf and bpftool on the PATH work only for its own running kernel."""
    found = sorted(Path("/usr/lib/linux-tools").glob(f"*/{name}"))
    return found[-1] if found else shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")


def run(*command, status=0, env=None, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, timeout=PATIENCE,
                            errors="surrogateescape", env={**os.environ, **(env or {})}, **options)
    assert status is None or result.returncode == status, (command, result.returncode,
                                                           result.stderr)
    return result


def aggprof(*arguments, prefix=(), **options):
    return run(*prefix, AGGPROF, *arguments, **options)


def dump(*arguments, **options):
    return json.loads(aggprof("dump", "-f", "json", *arguments, **options).stdout)


def profile(*arguments, name="cpu"):
    return dump("-e", name, *arguments)["profiles"][0]


def usage(*arguments, **options):
    return json.loads(aggprof("usage", "-f", "json", *arguments, **options).stdout)


def record(path, *arguments):
    """Returns the last line of JSON that the command printed, if any."""
    output = aggprof("record", "-q", "-o", path, "-F", RATE, *arguments).stdout.splitlines()
    return json.loads(output[-1]) if output else None


def totals(path, key, *arguments, name="cpu", field="total"):
    rows = profile(path, "--by", key, *arguments, name=name)["rows"]
    return Counter({row[key]: row[field] for row in rows})


def hottest(path, *selection):
    return totals(path, "function", *selection).most_common(1)[0][0]


def whole_share(path, *selection, name="cpu"):
    counts = totals(path, "truncated", *selection, name=name, field="count")
    return counts[False] / sum(counts.values())


def functions(row):
    return [frame["function"] for frame in row["stack"]]


def assert_close(value, expected, tolerance):
    assert abs(value - expected) <= tolerance * expected, (value, expected)


def missed_time(cpu):
    """The time of the ticks that a paused virtual CPU missed. Little else may be lost."""
    missed, period = cpu["lost"]["missed"], cpu["total"] / cpu["count"]
    assert sum(cpu["lost"].values()) - missed <= 1 + 0.02 * cpu["count"], cpu["lost"]
    assert missed <= (4 if IN_GUEST else 0.25) * cpu["count"], (cpu["lost"], cpu["count"])
    return missed * period


def assert_matches_clock(cpu, seconds):
    """A guest's CPU clocks go on through its pauses. A host's may not, if it accounts for them."""
    total, missed = cpu["total"], missed_time(cpu)
    assert 0.95 * total <= seconds * 1e9 <= 1.05 * (total + missed), (total, missed, seconds)
    assert not IN_GUEST or 0.9 * (total + missed) <= seconds * 1e9, (total, missed, seconds)


def assert_part_matches_clock(cpu, nanoseconds, seconds, tolerance):
    """For a part of a profile, to which any of its missed ticks may belong."""
    missed = missed_time(cpu)
    assert (1 - tolerance) * nanoseconds <= seconds * 1e9 <= (1 + tolerance) * (
        nanoseconds + missed), (nanoseconds, missed, seconds)


def one_message(result, *phrases):
    lines = result.stderr.splitlines()
    assert len(lines) == 1 and lines[0].startswith("aggprof: ") and not result.stdout, result
    assert all(phrase in lines[0] for phrase in phrases), lines[0]


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def summaries(store):
    return sorted(Path(store).glob("*.aggprof"))


def let_run(process, seconds):
    """Waits until its main thread has had that much more CPU time."""
    def used():
        return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9
    goal = used() + seconds
    wait_for(lambda: used() >= goal, "the workload to run")


def cut(daemon, store):
    """Returns the file of the window that it ends."""
    before = set(summaries(store))
    daemon.send_signal(SIGUSR1)
    return wait_for(lambda: set(summaries(store)) - before, "a window").pop()


def load_modules(*names):
    if IN_GUEST:
        run("modprobe", "-a", "-d", os.environ["AGGPROF_TEST_GUEST"] + "/root", *names)


def process_status(text):
    return {name: value.strip() for name, _, value in
            (line.partition(":") for line in text.splitlines())}


def held_objects(pid):
    """The BPF programs, maps and links that a process holds, as (kind, ID)."""
    found = set()
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        try:
            fields = process_status(info.read_text())
        except OSError:
            continue
        found |= {(kind, fields[f"{kind}_id"]) for kind in ("prog", "map", "link")
                  if f"{kind}_id" in fields}
    return found


def kernel_objects():
    """All that there are, in the same form."""
    return {(kind, str(item["id"])) for kind in ("prog", "map", "link") for item in
            json.loads(run(tool("bpftool"), "-j", kind, status=None).stdout) if "id" in item}


def sysctl(name):
    return Path("/proc/sys/kernel", name)


def checks(result):
    return {check["name"]: check for check in json.loads(result.stdout)["checks"]}


def wait_until_capturing(process):
    """It drops its privileges, starts the events, and only then waits for wake-ups."""
    def waiting():
        assert process.poll() is None, process.communicate()
        call = Path(f"/proc/{process.pid}/syscall").read_text().split()
        ppoll = "271"
        return call[0] == ppoll and int(call[2], 16) > 1
    wait_for(waiting, "aggprof to start")


def finish(process, signal=None, status=0):
    if signal:
        process.send_signal(signal)
    output, errors = process.communicate(timeout=PATIENCE)
    assert process.returncode == status, (process.returncode, errors)
    return output


def release(process):
    """Lets a workload that was started with `held` run, and returns its measurements."""
    process.stdin.write("\n")
    process.stdin.flush()
    return json.loads(finish(process).splitlines()[-1])


def step(process):
    """Lets such a workload run until it says again that it is ready."""
    process.stdin.write("\n")
    process.stdin.flush()
    while (line := process.stdout.readline()) != "ready\n":
        assert line, process.communicate()


def await_sleep(*processes):
    """The kernel shows a thread's system call only while that thread is off the CPU."""
    def asleep(process):
        return all((task / "syscall").read_text()[0].isdigit() and ") S " in (
            task / "stat").read_text() for task in Path(f"/proc/{process.pid}/task").iterdir())
    wait_for(lambda: all(map(asleep, processes)), "the workload to sleep")


def compile_c(output, *arguments, compiler="gcc"):
    run(compiler, "-D_GNU_SOURCE", "-O1", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls",
        "-o", output, *arguments)
    return output


def in_private_mounts(script, *command):
    """A command line that runs `command` after `script`, in a mount namespace of its own."""
    return ["unshare", "--mount", "sh", "-ec", script + '\nexec "$@"', "sh", *command]
