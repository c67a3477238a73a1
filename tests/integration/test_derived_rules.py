"""What is read from instructions, against binutils and against the compiler's own rules."""
import re

import pytest

from harness import BUILD, run
from stacks import assert_derived_well, instructions

pytestmark = pytest.mark.slow


@pytest.fixture
def libc():
    return re.search(r"=> (\S*libc\.so\S*)", run("ldd", "/bin/sh").stdout)[1]


def test_rules_derived_for_libc_are_the_compilers(libc, tmp_path):
    assert_derived_well(libc, tmp_path)


def test_each_instruction_of_libc_has_the_length_that_objdump_gives_it(libc):
    """It has code for SSE, AVX2 and AVX-512. objdump joins fwait to the next instruction."""
    expected = {address for address, _ in instructions(libc)}
    found = set(map(int, run(BUILD / "probes/instructions", libc).stdout.split()))
    assert expected <= found and len(found - expected) < 50 and len(found) > 100_000
