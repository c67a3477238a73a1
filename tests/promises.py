"""
What a release promises to scripts and to its stored summaries, read from the program itself.
Run as `promises.py DIRECTORY` when a release is made, to keep that with a small store of its own.
"""
import csv
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import AGGPROF, BUILD, aggprof, run, summaries

EVENTS = ["-e", "cpu,lock,offcpu,futex", "-e", "page-faults/period=50/", "--filter", "uid == root",
          "-e", "syscalls:sys_enter_getppid", "-e", "memory,usage", "--per-thread",
          "--per-lock"]
# Each line of its input starts a round, and it answers when that is done.
WORK = """while read -r _; do
    "$0/split" 0.2; "$0/fight" mmap 0.1; "$0/sleeps" futex 20 0.02; echo | "$0/counted" 200
    echo | "$0/grow" touch 8 1; /usr/bin/python3 -Sc 'for _ in range(3_000_000): pass'; echo done
done"""
QUERIES = [
    "dump STORE -f json", "dump STORE -f json --by function --sort inclusive",
    "dump STORE -f json -e cpu --by time,pid", "dump STORE -f json --by host,unit,pod,container",
    "dump STORE -f json --step 1d", "dump STORE -f json -e lock --by lock_type,lock,instance,owner",
    "dump STORE -f json -e offcpu --state sleep --by state,caller,tid",
    "dump STORE -f json --process split --grep ^sixty$ --by file,context,truncated",
    "dump STORE -f csv", "dump STORE -f csv --by function", "dump STORE -f folded",
    "dump STORE -f folded -e futex --by thread", "diff FIRST LAST -f json",
    "diff FIRST LAST -f json --normalize share --by process", "diff FIRST LAST -f csv",
    "diff FIRST LAST -f folded", "dump STORE -f json --by program,parent,syscall,idle,language",
    "dump STORE -f json --native --program python3 --by function",
    "dump STORE -f csv --exclude process=split --by namespace,pod_name,container_name",
    "usage STORE -f json", "usage STORE -f json --by time", "usage STORE -f csv --by program"]


def answers(directory, store, queries=QUERIES):
    _, first, last = summaries(directory / "store")
    places = {"STORE": store, "FIRST": first, "LAST": last}
    parsers = {"json": json.loads, "csv": lambda text: list(csv.DictReader(text.splitlines())),
               "folded": lambda text: sorted(text.splitlines())}
    return {query: parsers[query.split("-f ")[1].split()[0]](
        aggprof(*(places.get(word, word) for word in query.split())).stdout) for query in queries}


def commands():
    return re.findall(r"(?m)^  ([a-z]+)  ", aggprof("--help").stdout)


def options(command):
    """Each spelling that its help lists, and the name of its value or ""."""
    found = re.findall(r"(?m)^  (?:(-\w)(?:, )?|    )(--[a-z-]+)?(?: ([A-Z]+)\b)?",
                       aggprof(command, "--help").stdout.partition("Examples:")[0])
    return {spelling: value for *spellings, value in found for spelling in spellings if spelling}


def paths(value, path=""):
    """The path of each field in parsed JSON, with its type."""
    if isinstance(value, dict):
        return set().union(*(paths(each, f"{path}.{name}") for name, each in value.items()
                             if name not in ("degraded", "lost")))
    if isinstance(value, list):
        return set().union(*(paths(each, path + "[]") for each in value))
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return {path} if value is None else {path, f"{path}: {kind}"}


def capture(store, pin, windows, programs, *more):
    """Collects that many windows of every kind of profile."""
    work = subprocess.Popen(["sh", "-c", WORK, programs], stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, text=True, bufsize=1)
    with work:
        aggprof("start", "--pin", pin, *EVENTS, "-p", work.pid)
        for _ in range(windows):
            work.stdin.write("\n")
            next(line for line in work.stdout if line == "done\n")
            aggprof("collect", "--pin", pin, "--dir", store, *more)


def live_interface(store, pin, windows, programs=BUILD / "workloads"):
    """What needs a running capture."""
    with tempfile.NamedTemporaryFile("r") as metrics:
        capture(store, pin, windows, programs, "--metrics", metrics.name)
        text = Path(metrics.name).read_text()
    found = {name: sorted(paths(json.loads(aggprof(
        name, "-f", "json", "--pin", pin, "--dir", store).stdout))) for name in ("status", "check")}
    found["metrics"] = dict.fromkeys(re.findall(r"# TYPE (\w+ \w+)", text))
    for name, labels in re.findall(r"(?m)^(\w+)(?:{(.*)})? ", text):
        found["metrics"][f"{name} gauge"] = re.findall(r'(\w+)="', labels)
    aggprof("stop", "--pin", pin, "--dir", store)
    return found


def finding_fields(store):
    run(BUILD / "history", store, "2026-03-20T09:17Z", "1d", "1h", 7, "shift")
    return sorted(paths(json.loads(aggprof("explain", "-f", "json", store).stdout)))


def keep(directory):
    """In namespaces of its own, so that nothing of the machine that it runs on is kept."""
    store, pin = directory / "store", Path("/opt/bpf/pin")
    run("sh", "-ec", "hostname web1; mount -t tmpfs opt /opt; mkdir /opt/bpf; "
        "mount -t bpf bpf /opt/bpf; mount -t tracefs tracefs /sys/kernel/tracing; "
        "printf '%032d\\n' 1 >/opt/id; mount --bind /opt/id /etc/machine-id")
    os.environ.update(AGGPROF_CACHE="/opt/cache", AGGPROF_CONFIG="/dev/null", TZ="UTC")
    programs = shutil.copytree(BUILD / "workloads", "/opt/bin")
    promises = live_interface(store, pin, 5, programs)
    aggprof("compact", "--all", "--dir", store)
    capture("/opt/more", pin, 2, programs)
    aggprof("stop", "--pin", pin, "--dir", "/opt/last")
    for path in summaries("/opt/more"):
        shutil.copy(path, store)
    (store / ".limits").unlink()  # or the store would expire
    promises["explain"] = finding_fields("/opt/history")
    promises["options"] = {command: options(command) for command in commands()}
    (directory / "interface.json").write_text(json.dumps(promises, indent=1) + "\n")
    (directory / "answers.json.gz").write_bytes(
        gzip.compress(json.dumps(answers(directory, store)).encode(), mtime=0))


if __name__ == "__main__":
    if len(sys.argv) == 2:
        os.execvp("unshare", ["unshare", "--mount", "--uts", sys.executable, *sys.argv, AGGPROF])
    keep(Path(sys.argv[1]))
