"""The cross-built programs in an arm64 guest. What they record is read by this machine's build."""
import json
import shutil
import subprocess
import sys

import pytest

from harness import (BUILD, MIB, ROOT, assert_close, assert_matches_clock, functions, profile, run,
                     totals, usage, whole_share)
from stacks import (CODEC, FRAMES, GO_JOBS, LIBRARY, PLAYED, STARTS, assert_derived_well, assert_go,
                    assert_job, assert_stacks, assert_starts, stacks)

SOURCES = ROOT / "tests/sources"
CROSS = "aarch64-linux-gnu-gcc", f"--sysroot={BUILD / 'roots/arm64'}"
JAVA = "/usr/lib/jvm/java-17-openjdk-arm64/bin/java -XX:-UsePerfData -cp /scripts"
# For each, its command and the frames of `burn` when it works for `sixty`.
LANGUAGES = {
    "python": ("python3 -S /scripts/work.py", "burn Cart.sixty split <module>"),
    "php": ("php8.2 -n /scripts/work.php", r"burn Cart::sixty split \{main\}"),
    "ruby": ("ruby -EUTF-8 /scripts/work.rb", "Object#burn Cart#sixty Object#split <main>"),
    "node": ("node /scripts/work.js", r"burn sixty split \(anonymous:1\)"),
    **{name: (f"{JAVA} {options} shop.Work",
              "shop.Work.burn shop.Cart.sixty shop.Work.split shop.Work.main JavaCalls")
       for name, options in (("java", ""), ("java-interpreted", "-Xint"))}}

SCRIPT = """
    export AGGPROF_CACHE=/run/cache
    aggprof check
    aggprof record -q -o /split.aggprof -F 199 -- split 4 >/split.json
    aggprof record -q -o /fight.aggprof -e lock,futex,offcpu,faults -- fight all 3
    aggprof record -q -o /cycles.aggprof -e cycles -- split 2
    aggprof record -q -o /crowded.aggprof -e $(printf 'cycles/name=c%d/,' 1 2 3 4 5 6 7 8 9)cpu \\
        -F 20 -- split 3
    aggprof record -q -o /grow.aggprof -e memory/period=65536/,usage -- sh -c 'exec grow read 80 4'
    aggprof record -q -o /together.aggprof -e offcpu --budget 0.05% -- together 50
    deadlock & sleep 2
    aggprof record -q -o /stuck.aggprof -e offcpu -p $! -d 2s
    kill $!
    busybox mount -t bpf bpf /sys/fs/bpf
    aggprof collect --start --dir /store; split 1; aggprof stop --dir /store"""

# Emulation makes indexing slow, so a program that loads its libraries late is held until then.
STACKS_SCRIPT = f"""
    export AGGPROF_CACHE=/run/cache
    take() {{ name=$1; shift; aggprof record -q -o /$name.aggprof -e cpu -F 199 "$@" >/dev/null; }}
    held() {{
        name=$1; shift; rm -f /run/gate /run/said; busybox mkfifo /run/gate
        WAIT=1 "$@" <>/run/gate >/run/said & job=$!
        until busybox grep -qs ready /run/said; do sleep 1; done
        aggprof record -q -o /run/warm.aggprof -e cpu -p $job -d 20s
        take $name -p $job & sleep 15; echo >/run/gate; wait
    }}
    take frames frames 0.5 {" ".join([*FRAMES, *STARTS])}
    aggprof record -q -o /ticks.aggprof -e irq:irq_handler_exit/period=1/ -- frames 30 clone
    MOVE=all take player player 0.5 {" ".join(CODEC)} library_outer moved_work
    take go stacks 1.5 {" ".join(GO_JOBS)}
    take openssl openssl speed -seconds 3 -bytes 16384 -evp aes-256-gcm
    redis-server --port 0 --unixsocket /run/redis --save "" >/dev/null & redis=$!
    sleep 3; redis-benchmark -s /run/redis -l -q -P 8 -t set,get >/dev/null & client=$!
    take redis -p $redis -d 5s; kill $client $redis; wait
    """ + "\n".join(f"held {name} {command} split 8" for name, (command, _) in LANGUAGES.items())


def programs_build(root):
    def cross(output, *arguments):
        run(*CROSS, "-D_GNU_SOURCE", "-O1", "-fno-optimize-sibling-calls", "-fomit-frame-pointer",
            "-mbranch-protection=standard", *arguments, "-o", root / "usr" / output)
    cross("bin/frames", "-pthread", SOURCES / "frames.c", SOURCES / "frames.S")
    cross("lib/libcodec.so", "-shared", "-s", SOURCES / "codec.S")
    cross("lib/libbare.so", "-shared", "-fPIC", "-fno-asynchronous-unwind-tables",
          "-fno-unwind-tables", SOURCES / "library.c")
    cross("lib/libmoved.so", "-shared", "-fPIC", SOURCES / "moved.c")
    cross("bin/player", SOURCES / "player.c", "-Wl,--no-as-needed", "-L", root / "usr/lib",
          "-lcodec", "-lbare", "-lmoved")
    run("go", "build", "-buildvcs=false", "-buildmode=pie", "-ldflags=-s -w", "-o",
        root / "usr/bin/stacks", cwd=SOURCES / "stacks",
        env={"GOCACHE": str(BUILD / "go"), "GOARCH": "arm64", "CGO_ENABLED": "1",
             "CC": " ".join(CROSS)})
    shutil.copytree(ROOT / "tests/scripts", root / "scripts")
    shutil.copytree(BUILD / "workloads/shop", root / "scripts/shop")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("arm64") / "root"
    run("cp", "-a", BUILD / "roots/arm64", root)
    for program in BUILD / "arm64/aggprof", *(BUILD / "arm64/workloads").iterdir():
        shutil.copy(program, root / "usr/bin")
    programs_build(root)
    for script in SCRIPT, STACKS_SCRIPT:
        subprocess.run([sys.executable, ROOT / "tools/guest.py", "--root", root,
                        BUILD / "guest/arm64", "sh", "-ec", script], check=True)
    return root


def test_shares_total_and_stacks_are_right(root):
    path, measured = root / "split.aggprof", json.loads((root / "split.json").read_text())
    inclusive = totals(path, "function", field="inclusive")
    assert_matches_clock(profile(path), measured["cpu"])
    for name in "sixty", "thirty", "ten":
        assert abs(inclusive[name] / 1e9 - measured[name]) <= 0.03 * measured["cpu"]
    assert functions(profile(path)["rows"][0])[:2] == ["sixty", "main"]
    assert whole_share(path) > 0.9


def test_locks_and_futexes_have_their_names_and_callers(root):
    path = root / "fight.aggprof"
    assert "vm_mmap_pgoff" in totals(path, "caller", "--lock", "mmap_lock", name="lock")
    assert profile(path, "--grep", "^everything$", name="futex")["count"]


def test_threads_that_were_stuck_earlier_have_their_stacks(root):
    rows = profile(root / "stuck.aggprof", name="offcpu")["rows"]
    assert len(rows) >= 2 and all("futex_wait" in functions(row) for row in rows)
    assert any("main" in functions(row) for row in rows)


def test_waits_past_the_budget_get_their_stacks_as_they_end(root):
    brief, long = (profile(root / "together.aggprof", "--grep", f"^{name}$", "--state", "sleep",
                           name="offcpu") for name in ("wait_briefly_again", "wait_long"))
    assert brief["rows"][0].get("estimated") and 90 <= long["count"] <= 110


def test_memory_usage_programs_and_system_calls_are_read(root):
    path = root / "grow.aggprof"
    kept = totals(path, "function", "--syscall", "read", name="memory")["keep"]
    assert_close(kept, 80 * MIB, 0.15)
    [row] = usage(path, "--by", "parent", "--program", "grow")["rows"]
    assert row["parent"] == "aggprof" and 80 * MIB < row["rss"] < 90 * MIB


def test_a_pinned_capture_is_collected(root):
    assert "sixty" in totals(root / "store", "function")


def test_an_emulated_pmus_cycles_are_sampled_and_its_multiplexing_is_counted(root):
    cycles = totals(root / "cycles.aggprof", "function", name="cycles", field="inclusive")
    assert abs(cycles["sixty"] / cycles["main"] - 0.6) < 0.1
    assert not profile(root / "cycles.aggprof", name="cycles")["lost"]["multiplexed"]
    assert profile(root / "crowded.aggprof", name="c1")["lost"]["multiplexed"]


def test_signed_return_addresses_signals_other_stacks_and_fibers_are_unwound(root):
    for job, expected in FRAMES.items():
        assert_job(root / "frames.aggprof", job, expected)
    for job in STARTS:
        assert_starts(root / "frames.aggprof", job)


def test_a_child_that_meets_a_tick_at_once_does_not_get_its_parents_caller(root):
    found = {names for _, _, names in stacks(root / "ticks.aggprof", name="irq:irq_handler_exit")}
    assert "clone" in found and "clone start_child" not in found


def test_code_without_unwind_data_or_out_of_its_file_is_unwound_and_named(root):
    for function, expected in {**CODEC, "moved_work": "moved_spin moved_work"}.items():
        assert_job(root / "player.aggprof", function, expected + PLAYED, 0.9)
    assert_job(root / "player.aggprof", "library_outer", LIBRARY)


def test_rules_derived_for_libc_are_the_compilers(tmp_path):
    assert_derived_well(BUILD / "roots/arm64/lib/aarch64-linux-gnu/libc.so.6", tmp_path,
                        "aarch64-linux-gnu-")


def test_go_is_unwound_across_its_stacks_and_through_c(root):
    assert_go(root / "go.aggprof")


@pytest.mark.parametrize("name", ["redis", "openssl"])
def test_the_stacks_of_debians_programs_are_whole(root, name):
    print(name, whole_share(root / f"{name}.aggprof"))
    assert whole_share(root / f"{name}.aggprof") >= 0.97
    assert profile(root / f"{name}.aggprof", "--grep", "^__libc_start_main$")["count"] > 200


@pytest.mark.parametrize("name", LANGUAGES)
def test_each_language_shows_its_own_functions(root, name):
    path, chain = root / f"{name}.aggprof", LANGUAGES[name][1]
    print(name, whole_share(path))
    assert_stacks(stacks(path), " ".join(chain.split()[:2]), chain + ".*")
    assert whole_share(path) >= 0.95
