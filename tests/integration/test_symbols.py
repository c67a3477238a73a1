"""Names from everywhere that programs keep them."""
import os
import re
import shutil

import pytest

from harness import (AGGPROF, BUILD, ROOT, aggprof, compile_c, functions, hottest,
                     in_private_mounts, profile, record, run, totals)

SOURCES = ROOT / "tests/sources"
SPLIT = ROOT / "tests/workloads/split.c"


def stripped(directory, *flags):
    """Returns a stripped program, and its debug file in a place where nothing looks."""
    program, debug = compile_c(directory / "program", *flags, SPLIT), directory / "away/symbols"
    debug.parent.mkdir()
    run("objcopy", "--only-keep-debug", program, debug)
    run("strip", program)
    return program, debug


def test_cpp_names_are_demangled_and_in_text_shortened(out, tmp_path):
    record(out, "--", compile_c(tmp_path / "hot", SOURCES / "hot.cpp", compiler="g++"))
    assert hottest(out) == ("billing::Ledger<int>::settle(std::vector<int, std::allocator<int> > "
                            "const&)")
    assert " billing::Ledger<…>::settle(…)\n" in aggprof("dump", out).stdout


def test_rust_names_are_demangled_without_their_hash(out, tmp_path):
    program = compile_c(tmp_path / "hot", "-Dsixty=_ZN7billing6ledger6settle17h0123456789abcdefE",
                        "-Dthirty=_RNvNtCs1234_7billing6ledger5audit", SPLIT)
    record(out, "--", program, 0.3)
    assert {"billing::ledger::settle", "billing::ledger::audit"} <= set(totals(out, "function"))


def test_a_rust_program_shows_its_hot_function(out, tmp_path):
    run("rustc", "-O", "-o", tmp_path / "hot", SOURCES / "hot.rs")
    record(out, "--", tmp_path / "hot")
    assert hottest(out) == "hot::billing::settle" and "main" in functions(profile(out)["rows"][0])


@pytest.mark.parametrize("flags", ["-linkmode=internal", "-linkmode=external"])
def test_a_stripped_go_program_has_gos_own_names(out, tmp_path, flags):
    source = tmp_path / "hot.go"
    source.write_text((SOURCES / "hot.go").read_text().replace(
        'import "time"', 'import "C"\nimport "time"' if "external" in flags else 'import "time"'))
    run(os.environ.get("GO", "go"), "build", f"-ldflags=-s -w {flags}", "-o", "hot", source,
        cwd=tmp_path,
        env={"GOCACHE": str(BUILD / "go"), "GOPATH": str(tmp_path / "go"), "CC": "gcc"})
    assert ".symtab" not in run("readelf", "-S", tmp_path / "hot").stdout
    record(out, "--", tmp_path / "hot")
    row = profile(out)["rows"][0]
    assert functions(row)[0] == "main.(*Ledger).Settle" and "runtime.main" in functions(row)


@pytest.mark.parametrize("flags", ["-Wl,--build-id", "-Wl,--build-id=none"])
@pytest.mark.parametrize("place", [".", ".debug"])
def test_a_debug_link_is_followed(out, tmp_path, flags, place):
    program, debug = stripped(tmp_path, flags)
    run("objcopy", f"--add-gnu-debuglink={debug}", program)
    (tmp_path / place).mkdir(exist_ok=True)
    shutil.move(debug, tmp_path / place)
    record(out, "--", program, 0.2)
    assert hottest(out) == "sixty"


@pytest.mark.parametrize("fault", ["another build", "another user"])
def test_a_debug_file_that_cannot_be_trusted_gives_no_names(out, tmp_path, fault):
    program, debug = stripped(tmp_path)
    run("objcopy", f"--add-gnu-debuglink={debug}", program)
    beside = shutil.move(debug, tmp_path)
    if fault == "another build":
        compile_c(beside, "-O0", SPLIT)
    else:
        os.chown(beside, 65534, 65534)
    record(out, "--", program, 0.2)
    assert hottest(out).startswith("program+0x")
    assert re.search(r"names are missing in.* program \(\d+%\).*install debug symbols",
                     aggprof("dump", out).stdout)


def test_a_build_id_directory_is_found_inside_the_processs_own_mounts(out, tmp_path):
    program, debug = stripped(tmp_path, "-Wl,--build-id=0xabcdef0123456789")
    script = f"""mount -t tmpfs none /usr/lib/debug; mkdir -p /usr/lib/debug/.build-id/ab
                 cp {debug} /usr/lib/debug/.build-id/ab/cdef0123456789.debug"""
    if not os.path.isdir("/usr/lib/debug"):
        script = f"""mkdir {tmp_path}/upper {tmp_path}/upper/debug
            mount -t overlay -o lowerdir={tmp_path}/upper:/usr/lib none /usr/lib; {script}"""
    record(out, "--", *in_private_mounts(script, program, 0.5))
    assert hottest(out) == "sixty"


def test_mini_debug_info_is_read(out, tmp_path):
    program, debug = stripped(tmp_path)
    run("xz", debug)
    run("objcopy", "--add-section", f".gnu_debugdata={debug}.xz", program)
    record(out, "--", program, 0.2)
    assert hottest(out) == "sixty"


@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-Wl,-z,now", "-fuse-ld=lld",
                                   "-fcf-protection -Wl,-z,ibtplt"])
def test_stubs_are_named_as_objdump_names_them(tmp_path, flags):
    program = compile_c(tmp_path / "program", *flags.split(), SPLIT)
    stubs = re.findall(r"^([0-9a-f]+) <(\w+@plt)>:", run("objdump", "-d", program).stdout,
                       re.MULTILINE)
    names = run(BUILD / "probes/names", program, *(address for address, _ in stubs)).stdout.split()
    assert names == [name for _, name in stubs] and "clock_gettime@plt" in names


@pytest.mark.kernels(only="system")
def test_a_process_in_namespaces_of_its_own_has_the_pid_that_aggprof_sees(out, tmp_path):
    inner = in_private_mounts(f"mount -t tmpfs none {tmp_path}; cp $1 {tmp_path}/hidden; shift",
                              BUILD / "workloads/split", "unshare", "--pid", "--fork",
                              tmp_path / "hidden", 0.5)
    run("unshare", "--pid", "--fork", "--mount-proc", AGGPROF, "record", "-o", out, "--", *inner)
    row = profile(out, "--process", "hidden", "--by", "pid,file,function")["rows"][0]
    assert (row["function"], row["file"]) == ("sixty", str(tmp_path / "hidden"))
    assert 2 < row["pid"] < 100  # it is 1 to itself, and far higher to this test
