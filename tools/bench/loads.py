"""Stock programs under load. Each is a shell script that runs for about so many seconds."""
import glob
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rig import SOURCE, Rig, output

FOREVER = 100_000
QUERY = """create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n
    limit 1500000) insert into t select i * 7919 % 1000003, hex(randomblob(12)) from n;
    create index i on t(a); select count(distinct b) from t; select sum(a) from t group by a % 1"""
SCRIPT = """import json, re
while True:
    text = json.dumps([dict(n=i, s=str(i) * 3) for i in range(2000)])
    sorted(json.loads(text), key=lambda each: each['s']), re.findall(r'\\d+', text)"""


@dataclass
class Load:
    """One that is running, in a cgroup of its own."""
    name: str
    work: Path
    cgroup: Path

    @property
    def pids(self) -> list[int]:
        return [int(pid) for pid in (self.cgroup / "cgroup.procs").read_text().split()]

    def freeze(self, frozen: bool) -> None:
        (self.cgroup / "cgroup.freeze").write_text(str(int(frozen)))

    def rate(self, seconds: float) -> float:
        """Lets it run for so long, and returns the work that it did per second."""
        self.freeze(False)
        before, began = KINDS[self.name].progress(self), time.monotonic()
        time.sleep(seconds)
        done = (KINDS[self.name].progress(self) - before) / (time.monotonic() - began)
        self.freeze(True)
        return done


def postgres_program(name: str) -> list[str]:
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
            sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))[-1]]


def redis(rig: Rig, work: Path, seconds: int, client: str = "") -> str:
    return f"""redis-server --unixsocket {work}/redis --save '' --dir {work} & sleep 0.5
        timeout {seconds} redis-benchmark {client} -l -q -r 100000 -t set,get,incr; kill $!; wait"""


def redis_by_socket(rig: Rig, work: Path, seconds: int) -> str:
    return redis(rig, work, seconds, f"-s {work}/redis")


def commands_served(load: Load) -> int:
    report = output("redis-cli", "-s", load.work / "redis", "info", "stats")
    return int(re.findall(r"total_commands_processed:(\d+)", report)[0])


def postgres(rig: Rig, work: Path, seconds: int) -> str:
    initdb, server, pgbench = (" ".join(postgres_program(name))
                               for name in ("initdb", "postgres", "pgbench"))
    return f"""rm -rf data; {initdb} -N data
        {server} -D data -k {work} -c fsync=off -c dynamic_shared_memory_type=sysv & sleep 1
        {pgbench} -h {work} -q -i -s 2 postgres
        {pgbench} -h {work} -c 2 -T {seconds} postgres; kill -INT $!; wait"""


def transactions(load: Load) -> int:
    return int(output("env", "-C", load.work, *postgres_program("psql"), "-h", load.work, "-Atc",
                      "select txid_current()", "postgres"))


def nginx(rig: Rig, work: Path, seconds: int) -> str:
    (work / "index.html").write_text("aggprof " * 1000)
    (work / "nginx.conf").write_text(f"""daemon off; pid {work}/pid; events {{}}
        http {{ access_log off; gzip on; server {{ listen 127.0.0.1:80; root {work}; }} }}""")
    return f"""/usr/sbin/nginx -e stderr -c {work}/nginx.conf & sleep 0.5
        wrk -t 1 -d {seconds} -H "Accept-Encoding: gzip" http://127.0.0.1/; kill $!; wait"""


def tomcat(rig: Rig, work: Path, seconds: int) -> str:
    jars = ":".join(f"/usr/share/java/tomcat10-{name}.jar"
                    for name in ("embed-core", "annotations-api"))
    return f"""java -Djava.io.tmpdir={work} -cp {jars} {SOURCE}/tests/scripts/Shop.java 80 & sleep 5
        wrk -t 1 -c 4 -d {seconds} http://127.0.0.1/; kill $!; wait"""


def django(rig: Rig, work: Path, seconds: int) -> str:
    return f"""PYTHONDONTWRITEBYTECODE=1 gunicorn --chdir {SOURCE}/tests/scripts -b 127.0.0.1:80 \
        --workers {os.cpu_count()} shop & sleep 3
        wrk -t 1 -c 4 -d {seconds} http://127.0.0.1/; kill $!; wait"""


def services(rig: Rig, work: Path, seconds: int) -> str:
    """Each has a network of its own."""
    return "".join(f"{shlex.join(command(rig, name, seconds))} &\n"
                   for name in ("redis", "postgres", "nginx", "tomcat", "django")) + "wait"


def sleepers(rig: Rig, work: Path, seconds: int) -> str:
    return f"sleep {seconds} | WAIT=1 {rig.workload('crowd')} 5000"


def asks(rig: Rig, work: Path, seconds: int) -> str:
    return f"timeout {seconds} sh -c 'while {rig.workload('asks')} 100000; do :; done'"


def sqlite(rig: Rig, work: Path, seconds: int) -> str:
    return f"sqlite3 :memory: '{QUERY}'"


def python(rig: Rig, work: Path, seconds: int) -> str:
    (work / "script.py").write_text(SCRIPT)
    return f"timeout {seconds} /usr/bin/python3 script.py"


def build(rig: Rig, work: Path, seconds: int) -> str:
    flags = "-O2 -c -o /dev/null -D_GNU_SOURCE -Iinclude -Iuserspace " + output(
        "pkg-config", "--cflags", "glib-2.0").strip()
    return f"""cd {SOURCE}; : >{work}/built
        while ls userspace/base/*.c userspace/summary/*.c; do :; done |
        timeout {seconds} xargs -P {os.cpu_count()} -n 1 \
        sh -c 'gcc {flags} $0; echo >>{work}/built'"""


def fight(rig: Rig, work: Path, seconds: int) -> str:
    return f"exec {rig.workload('fight')} mmap {min(seconds, 4000)}"


def pingpong(rig: Rig, work: Path, seconds: int) -> str:
    return f"exec taskset -c 0 {rig.workload('pingpong')} {seconds}"


def faults(load: Load) -> int:
    return int(Path(f"/proc/{load.pids[0]}/stat").read_text().split()[9])


def writes(load: Load) -> int:
    """In the ping-pong, there is one for each context switch."""
    return int(Path(f"/proc/{load.pids[0]}/io").read_text().split()[7])


@dataclass
class Kind:
    script: Callable[[Rig, Path, int], str]
    programs: str  # the processes that are not just its client
    progress: Callable[[Load], int] = faults
    warm_up: int = 2


KINDS = {
    "redis": Kind(redis, "redis-server", commands_served),
    "redis by socket": Kind(redis_by_socket, "redis-server", commands_served),
    "postgres": Kind(postgres, "postgres", transactions, warm_up=6),
    "nginx": Kind(nginx, "nginx"),
    "tomcat": Kind(tomcat, "java", warm_up=30),
    "django": Kind(django, "gunicorn", warm_up=8),
    "five services": Kind(services, "", warm_up=45),
    "5,000 sleepers": Kind(sleepers, "crowd"),
    "callers at one site": Kind(asks, "asks"),
    "sqlite3": Kind(sqlite, "sqlite3"),
    "python3": Kind(python, "python3"),
    "C build": Kind(build, "gcc cc1 as", lambda load: (load.work / "built").stat().st_size),
    "mmap fight": Kind(fight, "fight", faults),
    "ping-pong": Kind(pingpong, "pingpong", writes),
}


def directory(rig: Rig, name: str) -> Path:
    work = rig.work / name.replace(" ", "-")
    work.mkdir(exist_ok=True)
    rig.work.chmod(0o755)
    work.chmod(0o777)
    return work


def command(rig: Rig, name: str, seconds: int) -> list[str]:
    """It has a network of its own, with only loopback."""
    work = directory(rig, name)
    return ["unshare", "--net", "--ipc", "sh", "-c", "exec >/dev/null 2>&1; ip link set lo up; "
            f"cd {work}\n{KINDS[name].script(rig, work, seconds)}\ntrue"]


@contextmanager
def started(rig: Rig, name: str) -> Iterator[Load]:
    mount = output("findmnt", "-n", "-t", "cgroup2", "-o", "TARGET").split()[0]
    cgroup = Path(tempfile.mkdtemp(prefix="aggprof-bench-", dir=mount))
    with subprocess.Popen(["sh", "-c", f'echo $$ >{cgroup}/cgroup.procs && exec "$@"', "sh",
                           *command(rig, name, FOREVER)]):
        try:
            time.sleep(KINDS[name].warm_up)
            yield Load(name, directory(rig, name), cgroup)
        finally:
            (cgroup / "cgroup.kill").write_text("1")
            while "populated 1" in (cgroup / "cgroup.events").read_text():
                time.sleep(0.05)
            cgroup.rmdir()
