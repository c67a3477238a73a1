"""The programs keep well away from the verifier's limits, so that there is room to add to them."""
import json
import re
from functools import cache

import pytest

from harness import BUILD, KERNEL, ROOT, run

# The verifier allows 8 frames, 512 bytes of stack in one chain of calls, and a million steps.
MOST_FRAMES, MOST_STACK_BYTES, MOST_INSTRUCTIONS = 6, 384, 250_000
FRAME_ROUNDING = 32  # as the strictest kernels count a function's stack


def stacks_of(log):
    """Each function's own stack. Newer kernels give a line for each, and older ones a sum."""
    return [int(each) for each in re.findall(r"^subprog \d+ .* stack (\d+)$", log, re.MULTILINE)
            or re.search(r"stack depth (\d+(?:\+\d+)*)", log)[1].split("+")]


def needs_of(program):
    """A program's deepest chain in frames and in bytes, and the instructions that were checked."""
    stacks = stacks_of(program["log"])
    assert len(stacks) == program["functions"], program

    @cache
    def deepest(function):
        below = [deepest(callee) for caller, callee in program["calls"] if caller == function]
        own = -(-max(stacks[function], 1) // FRAME_ROUNDING) * FRAME_ROUNDING
        return (1 + max((frames for frames, _ in below), default=0),
                own + max((size for _, size in below), default=0))

    # Before 6.8 a global function stays in a program even if all its calls were in dead code.
    uncalled = set(range(1, len(stacks))) - {callee for _, callee in program["calls"]}
    assert len(uncalled) <= (KERNEL < (6, 8)), program
    return *deepest(0), int(re.search(r"processed (\d+) insns", program["log"])[1])


@pytest.mark.kernels
def test_no_program_comes_near_a_limit_of_the_verifier():
    programs = map(json.loads, run(BUILD / "probes/verifier").stdout.splitlines())
    needs = {program["name"]: needs_of(program) for program in programs}
    for name, (frames, size, instructions) in needs.items():
        print(f"{name:<18}{frames:>2} frames{size:>5} bytes{instructions:>8} instructions")

    sources = "".join(path.read_text() for path in (ROOT / "bpf_skel").rglob("*.bpf.c"))
    assert set(needs) == {*re.findall(r"^int (aggprof_\w+)\(", sources, re.MULTILINE),
                          "aggprof_trace6"}
    assert not {name: found for name, found in needs.items() if found[0] > MOST_FRAMES
                or found[1] > MOST_STACK_BYTES or found[2] > MOST_INSTRUCTIONS}
