"""Stock programs under load. Each is a shell script that ends by itself, with all it started."""
import glob
import shutil
from pathlib import Path

from rig import Rig

SECONDS = 5
SOURCE = Path(__file__).resolve().parents[2]
AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"
QUERY = """create table t(a, b); with recursive n(i) as (select 1 union all select i + 1 from n
    limit 1500000) insert into t select i * 7919 % 1000003, hex(randomblob(12)) from n;
    create index i on t(a); select count(distinct b) from t; select sum(a) from t group by a % 1"""
SCRIPT = f"""import json, re, time
end = time.time() + {SECONDS}
while time.time() < end:
    text = json.dumps([dict(n=i, s=str(i) * 3) for i in range(2000)])
    sorted(json.loads(text), key=lambda each: each['s']), re.findall(r'\\d+', text)"""


def redis(work: Path) -> str:
    return f"""redis-server --port 0 --unixsocket {work}/redis --save '' --dir {work} & sleep 0.5
        timeout {SECONDS} redis-benchmark -s {work}/redis -l -q -r 100000 -t set,get,incr
        kill $!; wait"""


def postgres(work: Path) -> str:
    programs = f"{AS_NOBODY} {sorted(glob.glob('/usr/lib/postgresql/*/bin'))[-1]}"
    return f"""[ -d data ] || {programs}/initdb -N data
        {programs}/postgres -D data -k {work} -c listen_addresses= -c fsync=off & sleep 1
        {programs}/pgbench -h {work} -q -i postgres
        {programs}/pgbench -h {work} -c 2 -T {SECONDS} postgres; kill -INT $!; wait"""


def nginx(work: Path) -> str:
    (work / "index.html").write_text("aggprof " * 1000)
    (work / "nginx.conf").write_text(f"""daemon off; pid {work}/pid; events {{}}
        http {{ access_log off; gzip on; server {{ listen 127.0.0.1:80; root {work}; }} }}""")
    return f"""unshare --net sh -c 'ip link set lo up
        {shutil.which("nginx", path="/usr/sbin")} -e stderr -c {work}/nginx.conf & sleep 0.5
        wrk -t 1 -d {SECONDS} -H "Accept-Encoding: gzip" http://127.0.0.1/; kill $!; wait'"""


def sqlite(work: Path) -> str:
    return f"sqlite3 :memory: '{QUERY}'"


def python(work: Path) -> str:
    (work / "script.py").write_text(SCRIPT)
    return "/usr/bin/python3 script.py"


def build(work: Path) -> str:
    return f"""cd {SOURCE}; ls userspace/base/*.c userspace/profile/*.c | xargs -P 2 -n 1 \\
        gcc -O2 -c -o /dev/null -D_GNU_SOURCE -Iinclude -Iuserspace $(pkg-config --cflags glib-2.0)"""


# By name: its script, and the processes that count as the program's.
LOADS = {"redis-server": (redis, "redis-server"), "postgres": (postgres, "postgres"),
         "nginx": (nginx, "nginx"), "sqlite3": (sqlite, "sqlite3"),
         "python3": (python, "python3"), "gcc": (build, "gcc cc1 as")}


def command(rig: Rig, name: str) -> list[object]:
    work = rig.work / name
    work.mkdir(exist_ok=True)
    rig.work.chmod(0o755)
    work.chmod(0o777)
    return ["sh", "-c", f"exec >/dev/null 2>&1; cd {work}\n{LOADS[name][0](work)}"]
