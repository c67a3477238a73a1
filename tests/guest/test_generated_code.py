"""Modules and BPF programs, whose addresses get reused."""
import os
import socket
import time
from pathlib import Path

import pytest

from harness import RATE, cut, finish, hottest, load_modules, run, totals, wait_for, workload


def hash_with(name):
    with socket.socket(socket.AF_ALG, socket.SOCK_SEQPACKET) as algorithm:
        algorithm.bind(("hash", name))
        with algorithm.accept()[0] as operation:
            end = time.thread_time() + 0.5
            while time.thread_time() < end:
                operation.send(bytes(1 << 16))
                operation.recv(64)


def await_kernel_index(module):
    """Under emulation it can take longer than a cut waits for it."""
    seen = set()

    def is_there():
        new = set(Path(os.environ["AGGPROF_CACHE"]).glob("[!.]*")) - seen
        seen.update(new)
        return any(f"[{module}]".encode() in path.read_bytes() for path in new)
    wait_for(is_there, "the kernel's index")


@pytest.mark.kernels(only="6.12")
def test_code_that_is_replaced_has_the_name_that_it_had_or_none(store, held, capturing):
    def program_run(process):
        process.stdin.write("\n")
        process.stdin.flush()
        assert process.stdout.readline() == "done\n"

    def program_in(window, process):
        return hottest(window, "--pid", process.pid)

    load_modules("algif_hash", "md4")
    first = held(workload("bpf"), "first")
    daemon = capturing("daemon", "-e", "cpu", "-F", RATE, "--dir", store, "--window", "1d")
    await_kernel_index("md4")
    hash_with("md4")
    program_run(first)
    window = cut(daemon, store)
    assert hottest(window, "--grep", "^md4_").startswith("md4_")
    assert "[md4]" in totals(window, "file")
    assert program_in(window, first).endswith("_first") and "[bpf]" in totals(window, "file")

    hash_with("md4")
    program_run(first)
    finish(first)
    run("rmmod", "md4")
    load_modules("rmd160")
    second = held(workload("bpf"), "second")
    window = cut(daemon, store)
    assert not {"[md4]", "[rmd160]"} & set(totals(window, "file"))
    assert program_in(window, first) == "[unknown]"

    await_kernel_index("rmd160")
    hash_with("rmd160")
    program_run(second)
    window = cut(daemon, store)
    assert "[rmd160]" in totals(window, "file") and program_in(window, second).endswith("_second")
