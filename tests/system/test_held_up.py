"""The first screen of `dump -e offcpu` shows who was held up, among a server's idle workers."""
import glob
import re

from harness import NOBODY, ROOT, aggprof, record, run, totals, wait_for


def first_screen(out, pid):
    record(out, "-e", "offcpu", "-p", pid, "-d", "1s")  # for the index
    record(out, "-e", "offcpu", "-p", pid, "-d", "4s")
    text = aggprof("dump", out, "-e", "offcpu", "-n", 8).stdout
    print(text)
    by_idle = totals(out, "idle", name="offcpu")
    assert by_idle[True] > by_idle[False]
    return [line for line in text.split("\n\n")[1].splitlines()[1:] if float(
        re.search(r"[\d.]+(?=%)", line)[0]) >= 10 and " runqueue " not in line]


def test_postgresql_with_a_row_that_one_session_keeps_locked(spawn, public, out):
    def program(name):
        return ["env", "-C", public, f"PGHOST={public}", "PGDATABASE=postgres", *NOBODY,
                sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))[-1]]

    def session(statements):
        client = spawn(*program("psql"), "-Atq")
        print(statements, "select 1;", file=client.stdin, flush=True)
        return client

    run(*program("initdb"), "-N", "data")
    server = spawn(*program("postgres"), "-D", "data", "-k", public, "-h", "")
    wait_for(lambda: not run(*program("pg_isready"), status=None).returncode, "the server")
    session("create table stock as select 1 n; begin; update stock set n = 2;").stdout.readline()
    for statements in "", "", "update stock set n = 3;", "select pg_sleep(99);":
        session(statements)
    wait_for(lambda: run(*program("psql"), "-Atc", "select count(*) from pg_locks where not granted"
                         ).stdout == "1\n", "the session to wait")
    [line] = first_screen(out, server.pid)
    assert "postgres" in line and " >" in line
    held = totals(out, "pid", "--idle", "false", "--grep", "^ProcSleep$", name="offcpu")
    assert len(held) == 1 and sum(held.values()) > 3.9e9
    server.send_signal(3)
    server.wait()


def test_a_jvm_with_a_monitor_and_a_lock_that_are_kept(held, out):
    process = held("java", ROOT / "tests/scripts/Pool.java")
    lines = first_screen(out, process.pid)
    assert sorted(line.split(".")[-1] for line in lines) == ["blockOnMonitor", "park"]
    assert totals(out, "idle", "--grep", "blockOnLock", name="offcpu").keys() == {False}
    assert all("java (Pool.java)" in line for line in lines)


def test_node_with_a_loop_that_waits_for_the_disk(held, on_disk, out):
    process = held("node", "-e", f"""
        const fs = require('fs'), file = fs.openSync('{on_disk}', 'w');
        function saveOrder() {{
            fs.writeSync(file, Buffer.alloc(1 << 20), 0, 1 << 20, 0);
            fs.fsyncSync(file);
        }}
        fs.readFile('/etc/passwd', () => setInterval(saveOrder, 10));
        console.log('ready');""")
    lines = first_screen(out, process.pid)
    assert lines and all(re.search(r" disk +\S*[sS]ync", line) for line in lines)
