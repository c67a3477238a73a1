"""How each profiler is attached to a running load, and how its result is read."""
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from loads import Load
from rig import Rig, output

# The others do not say whether a walk ended well, so one of its last frames must be one of these.
OUTERMOST = re.compile(r"_start|__libc_start|main\b|_*clone|start_thread|_dl_start")


@dataclass
class Result:
    events: int
    whole: int | None = None
    lost: int | None = None


@dataclass
class Run:
    """Everything that it prints or stores goes to `stored`."""
    rig: Rig
    pids: list[int]
    stored: Path
    rate: int
    cgroup: Path | None = None

    @property
    def pid_list(self) -> str:
        return ",".join(map(str, self.pids))


@dataclass
class Profiler:
    name: str
    command: Callable[[Run], list[object]]
    read: Callable[[Run, str], Result]  # gets what `naming` printed
    naming: Callable[[Run], list[object]] | None = None
    follows_children: bool = True

    def obstacle(self, load: Load) -> str | None:
        if load.name == "C build" and not self.follows_children:
            return "it follows no children, and the benchmark never profiles the whole machine"
        return None


def count_whole(stacks: Iterable[tuple[list[str], int]], lost: int | None) -> Result:
    """Each stack is its functions, outermost first, and its count."""
    counts = [(any(map(OUTERMOST.match, stack[:3])), count) for stack, count in stacks]
    return Result(sum(count for _, count in counts),
                  sum(count for whole, count in counts if whole), lost)


def aggprof(event: str) -> Profiler:
    def read(run: Run, _: str) -> Result:
        found = run.rig.profile(run.stored)
        return Result(found["count"], sum(row["count"] for row in found["rows"]
                                          if not row["truncated"]), sum(found["lost"].values()))
    return Profiler(f"aggprof -e {event}", lambda run: [
        run.rig.aggprof, "record", "-q", "-e", event, "-F", run.rate, "-p", run.pid_list, "-o",
        run.stored, "--cache", run.rig.work / "cache"], read)


def perf_lost(run: Run) -> int:
    by_event = output("perf", "report", "--stats", "-i", run.stored).split(" stats:")[2:]
    return sum(map(int, re.findall(r"LOST_SAMPLES events: *(\d+)", "".join(by_event))))


def perf_stacks(script: str) -> list[tuple[list[str], int]]:
    return [([line.split(maxsplit=1)[-1] for line in reversed(sample.strip().splitlines())], 1)
            for sample in script.strip().split("\n\n")]


def perf_record(method: str) -> Profiler:
    return Profiler(
        "perf record -g" if method == "fp" else f"perf record {method}",
        lambda run: ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", run.rate,
                     "--call-graph", method, "-o", run.stored, "-p", run.pid_list],
        lambda run, script: count_whole(perf_stacks(script), perf_lost(run)),
        lambda run: ["perf", "script", "-i", run.stored, "--no-inline", "-F", "ip,sym"])


def peer(run: Run, path: str) -> list[object]:
    """From the next Debian release, so it runs with that one's libraries."""
    root = run.rig.build / "roots/peers/usr"
    return [root / "lib64/ld-linux-x86-64.so.2", "--library-path", root / "lib/x86_64-linux-gnu",
            root / path]


def read_bpftrace(run: Run, _: str) -> Result:
    found = re.findall(r"^@\[(.*?)\]: (\d+)$", run.stored.read_text(), re.DOTALL | re.MULTILINE)
    return count_whole([(stack.split()[::-1], int(count)) for stack, count in found], None)


def read_profile(run: Run, _: str) -> Result:
    found = [(stack.split(";")[1:], int(count)) for stack, count in
             re.findall(r"^(.*) (\d+)$", run.stored.read_text(), re.MULTILINE)]
    return count_whole(found, sum(count for stack, count in found if "[Missed" in "".join(stack)))


PERF_LOCK = Profiler(
    "perf lock record",
    lambda run: ["perf", "lock", "record", "-q", "-N", "-o", run.stored, "-p", run.pid_list],
    lambda run, table: Result(sum(map(int, re.findall(r"^ *(\d+) ", table, re.MULTILINE))),
                              lost=perf_lost(run)),
    lambda run: ["sh", "-c", 'exec perf lock contention -i "$0" 2>&1', run.stored])
BPFTRACE = Profiler("bpftrace", lambda run: [
    *peer(run, "bin/bpftrace"), "-e", f'profile:hz:{run.rate} /cgroup == cgroupid("{run.cgroup}")/ '
    "{ @[comm, kstack, ustack] = count(); }"], read_bpftrace)
PROFILE = Profiler("libbpf-tools profile", lambda run: [
    *peer(run, "sbin/profile-libbpf"), "-f", "-F", run.rate, "-p", run.pid_list], read_profile,
    follows_children=False)
OFFCPUTIME = Profiler("libbpf-tools offcputime", lambda run: [
    *peer(run, "sbin/offcputime-libbpf"), "-p", run.pid_list], lambda run, _: Result(0),
    follows_children=False)
