"""Stacks that take more than a compiler's usual rules: assembly, other stacks, Go, moved code."""
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import (BUILD, IN_GUEST, RATE, ROOT, compile_c, finish, load_modules, profile, record,
                     release, run, totals, wait_for, wait_until_capturing, whole_share, workload)
from stacks import (CODEC, FRAMES, GO_JOBS, LIBRARY, MAIN, PLAYED, STARTS, assert_go, assert_job,
                    assert_stacks, assert_starts, stacks)

SOURCES = ROOT / "tests/sources"
BARE = "-O2", "-fomit-frame-pointer", "-fno-asynchronous-unwind-tables"
SECONDS = 30 / RATE + 0.07
GO_VERSIONS = [Path("go")] if "AGGPROF_RUNTIMES" not in os.environ else sorted(
    Path(os.environ["AGGPROF_RUNTIMES"]).resolve().glob("go-nocgo-*/bin/go"))

pytestmark = pytest.mark.slow


def library(path, *arguments):
    return compile_c(path, "-shared", "-fPIC", *arguments)


def player(directory, *arguments):
    return compile_c(directory / "player", SOURCES / "player.c", "-Wl,--no-as-needed", *arguments)


@pytest.mark.parametrize("cipher", ["sha512", "aes-256-gcm", "chacha20"])
def test_openssls_assembly_is_unwound(out, cipher):
    run(BUILD / "aggprof", "record", "-q", "-o", out, "-e", "cpu", "-F", 299, "openssl", "speed",
        "-elapsed", "-seconds", 1, "-bytes", 16384, "-evp", cipher)
    assert whole_share(out) >= 0.97
    inclusive = totals(out, "function", field="inclusive")
    assert inclusive["EVP_Digest"] + inclusive["EVP_EncryptUpdate"] > 0.8 * profile(out)["total"]


@pytest.mark.kernels(only="system")
def test_stacks_go_on_from_other_stacks_and_end_with_their_fibers(out):
    record(out, "-e", "cpu", "--", workload("frames"), SECONDS, *FRAMES)
    for job, expected in FRAMES.items():
        assert_job(out, job, expected)


@pytest.mark.kernels(only="system")
def test_stacks_are_whole_in_each_way_of_starting_a_process_or_thread(out):
    record(out, "-e", "cpu", "--", workload("frames"), 3 * SECONDS, *STARTS)
    for job in STARTS:
        assert_starts(out, job)


@pytest.mark.parametrize("place", ["its own", "a debug file's", "no"])
@pytest.mark.parametrize("caller", ["-fno-omit-frame-pointer", "-fomit-frame-pointer"])
def test_a_library_without_unwind_tables_has_all_its_callers(out, tmp_path, place, caller):
    bare = library(tmp_path / "libbare.so", *BARE, "-g" if place != "no" else "-g0",
                   SOURCES / "library.c")
    if place == "a debug file's":
        run("objcopy", "--only-keep-debug", "--compress-debug-sections", bare, f"{bare}.debug")
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={bare}.debug", bare)
    record(out, "-e", "cpu", "--", player(tmp_path, caller, bare), SECONDS, "library_outer")
    assert_job(out, "library_outer", LIBRARY)


@pytest.mark.parametrize("separate", [False, True])
def test_debug_frame_is_read_where_instructions_would_not_do(out, tmp_path, separate):
    """The frame's size is in a register, which only the file's rules can know."""
    (tmp_path / "sized.s").write_text("""
        .cfi_sections .debug_frame; .globl sized; .type sized, @function
        sized: .cfi_startproc; mov $72, %eax; sub %rax, %rsp; .cfi_adjust_cfa_offset 72
        1: dec %rdi; jnz 1b; add %rax, %rsp; .cfi_adjust_cfa_offset -72; ret; .cfi_endproc
        .size sized, . - sized; .section .note.GNU-stack, "" """ + "\n")
    sized = library(tmp_path / "libsized.so", tmp_path / "sized.s")
    if separate:
        run("objcopy", "--only-keep-debug", "--compress-debug-sections", sized, f"{sized}.debug")
        run("objcopy", "--strip-debug", f"--add-gnu-debuglink={sized}.debug", sized)
    record(out, "-e", "cpu", "--", player(tmp_path, sized), SECONDS, "sized")
    assert_job(out, "sized", "sized" + PLAYED)


@pytest.mark.parametrize("code", [
    "mov $72, %eax; sub %rax, %rsp; 1: dec %rdi; jnz 1b; add %rax, %rsp; ret",
    ".cfi_startproc; push $0; push $0; 1: dec %rdi; jnz 1b; pop %rax; pop %rax; ret; .cfi_endproc"],
    ids=["no rules and stale addresses", "wrong rules and zeros"])
def test_code_that_cannot_be_followed_is_truncated_and_gets_no_callers(out, tmp_path, code):
    (tmp_path / "sized.s").write_text(
        f'.globl sized; sized: {code}; .section .note.GNU-stack, ""\n')
    program = player(tmp_path, library(tmp_path / "libsized.so", tmp_path / "sized.s"))
    record(out, "-e", "cpu", "--", program, SECONDS, "sized")
    assert max(stacks(out, "--thread", "sized"))[1:] == (False, "sized")


def test_assembly_without_unwind_data_sizes_or_types_is_unwound_and_named(out, tmp_path):
    codec = library(tmp_path / "libcodec.so", "-s", SOURCES / "codec.S")
    record(out, "-e", "cpu", "--", player(tmp_path, codec), SECONDS, *CODEC)
    for function, expected in CODEC.items():
        assert_job(out, function, expected + PLAYED)


def test_musl_has_whole_stacks_although_it_has_no_unwind_data(out, held, capturing):
    process = held(workload("handler-musl"), 3 * SECONDS)
    recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-F", RATE, "-p", process.pid)
    process.communicate("\n")
    finish(recorder)
    assert_stacks(stacks(out), "in_handler", r"in_handler( \S+)+ signal_self main( \S+){1,3}")


@pytest.mark.parametrize("go", GO_VERSIONS, ids=lambda path: path.parent.parent.name or "go")
@pytest.mark.parametrize("flags", [[], ["-buildmode=pie", "-ldflags=-s -w"]], ids=["plain", "pie"])
def test_go_is_unwound_across_its_stacks_and_through_c(out, tmp_path, go, flags):
    run(go, "build", *flags, "-o", tmp_path / "stacks", cwd=SOURCES / "stacks",
        env={"GOCACHE": str(BUILD / "go"), "GOPATH": str(tmp_path / "go"), "CC": "gcc",
             "CGO_ENABLED": "1", "GOFLAGS": "-buildvcs=false" * ("1.17" not in str(go))})
    record(out, "-e", "cpu", "--", tmp_path / "stacks", 0.3, *GO_JOBS)
    assert_go(out)
    assert flags or [each for each in stacks(out) if each[2].startswith("c_spin c_outer runtime")]


def test_the_leaf_of_a_stripped_go_program_has_its_caller(out):
    record(out, "-e", "cpu", "--", workload("go-stripped"))
    assert_stacks(stacks(out), r"main.\(\*Ledger\).Settle",
                  r"\S+Settle main.main runtime.main runtime.goexit")


MOVES = [("all", "bfd"), ("start", "bfd"), ("middle", "bfd"), ("end", "bfd"), ("all", "lld"),
         ("start", "lld"), ("all", "bfd -Wl,-z,noseparate-code"),
         ("all", "bfd -Wl,-z,max-page-size=0x200000")]


@pytest.mark.parametrize("part, linker", MOVES)
def test_a_library_whose_code_is_replaced_keeps_its_names(out, tmp_path, monkeypatch, part, linker):
    moved = library(tmp_path / "libmoved.so", *f"-fuse-ld={linker}".split(), SOURCES / "moved.c")
    monkeypatch.setenv("MOVE", part)
    monkeypatch.setenv("LATE", "1")
    record(out, "-e", "cpu", "--", player(tmp_path, moved), 2 * SECONDS, "moved_work")
    assert_job(out, "moved_work", "moved_spin moved_work" + PLAYED)


@pytest.mark.parametrize("flags", ["-pie", "-no-pie -fuse-ld=lld", *[pytest.param(
    "-no-pie -DPAGE=0x200000", marks=pytest.mark.kernels(only="system"))] * IN_GUEST])
def test_a_program_whose_code_was_replaced_before_the_capture_too(out, tmp_path, spawn, capturing,
                                                                  flags):
    huge = "PAGE" in flags
    if huge:
        Path("/proc/sys/vm/nr_hugepages").write_text("4")
    program = player(tmp_path, "-rdynamic", *flags.split(), SOURCES / "moved.c")
    process = spawn(program, 2 * SECONDS, "moved_work",
                    env={"WAIT": "1", "MOVE": "huge" if huge else "all"})
    assert process.stdout.readline() == "ready\n"
    recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-F", RATE, "-p", process.pid)
    process.communicate("\n")
    finish(recorder)
    assert_job(out, "moved_work", "moved_spin moved_work" + PLAYED)


@pytest.mark.parametrize("memory", ["memfd", "zero", "sysv", "file", "bare", *[pytest.param(
    "huge", marks=pytest.mark.kernels(only="system"))] * IN_GUEST])
def test_a_perf_map_names_generated_code_in_any_memory(out, tmp_path, spawn, capturing, memory):
    if memory == "huge":
        Path("/proc/sys/vm/nr_hugepages").write_text("4")
        run("mount", "-t", "tmpfs", "maps", "/tmp")  # a guest's is read-only
    process = spawn(workload("jit"), 2 * SECONDS, env={
        "WAIT": "1", "MAP": "1", "MEMORY": str(tmp_path / "code") if memory == "file" else memory,
        **({"BARE": "1"} if memory == "bare" else {})})
    assert process.stdout.readline() == "ready\n"
    recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-F", RATE, "-p", process.pid)
    release(process)
    finish(recorder)
    os.unlink(f"/tmp/perf-{process.pid}.map")
    if memory == "huge":
        run("umount", "/tmp")
    assert_job(out, "jit", r"generated loop trampoline interpret main( \S+){2,3}")


def test_node_keeps_its_names_and_frames_with_its_code_in_large_pages(out, held, capturing):
    process = held("node", "--use-largepages=on", ROOT / "tests/scripts/work.js", "split", 0.3)
    maps = Path(f"/proc/{process.pid}/maps").read_text().splitlines()
    if not any(" r-xp 00000000 00:00 0 " in line and int(line[:line.index("-")], 16) < 1 << 32
               for line in maps):
        pytest.skip("this node does not move its code")
    recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-F", RATE, "-p", process.pid)
    release(process)
    finish(recorder)
    assert_stacks(stacks(out), "burn sixty", r"burn sixty split .* node::Start\(.* _start")


def test_long_names_stay_apart_and_are_demangled(out, tmp_path):
    shared, longer = "x" * 4200, "y" * 20_000
    template = "_Z3hotI" + "".join(f"9Argument{i % 10}" for i in range(130)) + "Evv"
    for names, expected in (
            ([shared + "1", shared + "2", template], run("c++filt", "-r", template).stdout.strip()),
            ([longer + "1", longer + "2", "third"], "third")):
        program = compile_c(tmp_path / "hot", *(f"-D{old}={new}" for old, new in zip(
            ("sixty", "thirty", "ten"), names)), ROOT / "tests/workloads/split.c")
        record(out, "-e", "cpu", "--", program, 2 * SECONDS)
        found = totals(out, "function")
        assert expected in found and not expected.startswith("_Z")
        assert len([name for name in found if name.startswith(names[0][:4000])]) == 2
        assert set(names[:2]) <= set(found) or len(names[0]) > 16384


OPENER = """#include <dlfcn.h>
    #include <stdio.h>
    int main(void) {
        char path[999];
        long count;
        while (scanf("%s %ld", path, &count) == 2) {
            void (*work)(long) = dlsym(dlopen(path, RTLD_NOW), "library_outer");
            if (count)
                work(count);
        }
    }"""


@pytest.fixture
def opening(out, tmp_path, spawn, capturing):
    """Records a program that, for each line, opens a library and has it count that far."""
    def start(*options):
        (tmp_path / "opener.c").write_text(OPENER)
        process = spawn(compile_c(tmp_path / "opener", tmp_path / "opener.c"))
        recorder = capturing("record", "-q", "-o", out, "-e", "cpu", "-F", RATE, "-p", process.pid,
                             "--cache", tmp_path / "cache", *options)
        opened = []

        def load(path):
            opened.append(path)
            print(path, 0, file=process.stdin, flush=True)
            wait_for(lambda: len(opened) == sum(b"library_inner" in index.read_bytes() for index in
                                                (tmp_path / "cache").glob("[!.]*")), "its index")
            wait_until_capturing(recorder)

        def count(path):
            process.communicate(f"{path} {RATE * 300_000}\n")
            finish(recorder)
        return load, count
    return start


@pytest.mark.parametrize("overlay", [False, pytest.param(
    True, marks=pytest.mark.kernels(only="system"))])
def test_a_library_has_its_table_before_its_first_sample(out, tmp_path, opening, overlay):
    for name in "lower", "empty", "merged":
        (tmp_path / name).mkdir()
    path = library(tmp_path / "lower/late.so", SOURCES / "library.c")
    with ExitStack() as mounted:
        if overlay:
            load_modules("overlay")
            run("mount", "-t", "overlay", "-o", f"lowerdir={tmp_path}/lower:{tmp_path}/empty",
                "none", tmp_path / "merged")
            mounted.callback(run, "umount", "--lazy", tmp_path / "merged")
            path = tmp_path / "merged/late.so"
        load, count = opening()
        load(path)
        count(path)
    assert_stacks(stacks(out), "library_inner", "library_inner library_middle library_outer" + MAIN,
                  least=1)


def test_when_room_is_short_a_file_that_is_sampled_takes_that_of_idle_ones(out, tmp_path, opening):
    """Each table takes over 3 MB, so that four do not fit."""
    (tmp_path / "rows.s").write_text(""".text; padding: .cfi_startproc; .rept 200000
        push %rax; .cfi_adjust_cfa_offset 8; pop %rax; .cfi_adjust_cfa_offset -8
        .endr; ret; .cfi_endproc; .section .note.GNU-stack, "" """ + "\n")
    first = library(tmp_path / "first.so", SOURCES / "library.c", tmp_path / "rows.s")
    load, count = opening("--max-rows", 1024, "--max-memory", "14M")
    for i in range(5):
        load(path := shutil.copy(first, tmp_path / f"copy{i}.so"))
    count(path)
    assert profile(out)["degraded"]["no_unwind"]
    assert_stacks(stacks(out), "library_inner", "library_inner library_middle library_outer" + MAIN,
                  least=0.1)
