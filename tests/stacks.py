"""What the tests of whole stacks share, on this machine and in the arm64 guest."""
import bisect
import re
from collections import Counter

from harness import BUILD, profile, run

RULE_UNSURE, RULE_OFFSET = 0, 2

MAIN = r" main( \S+){2,3}"  # and the C library's frames, with or without their names
CLOCK = r"(\S+ )*?"

# For each job of sources/frames.c, its stack from the leaf on.
FRAMES = {"register": "spin clobber by_register job" + MAIN,
          "pointer": "spin by_frame_pointer job" + MAIN,
          "expression": "spin by_expression job" + MAIN,
          "signal": r"spin handler \S+ \S+ raise signal_self by_register job" + MAIN,
          "context": r"spin fiber (__start_?context|libc\S+)",
          "null": "spin fiber",
          "planted": "spin fiber fiber_end"}
STARTS = "vfork", "fork", "spawn", "clone", "thread"

# The same for the functions of sources/codec.S. The unnamed ones must not take a neighbour's name.
CODEC = {"codec_leaf": "codec_leaf", "codec_saving": "codec_saving",
         "codec_aligned": "codec_aligned", "codec_calling": r"libcodec.so\+\S+ codec_calling",
         "codec_jumping": r"libcodec.so\+\S+", "codec_back": r"libcodec.so\+\S+"}
PLAYED = " play" + MAIN
LIBRARY = "library_inner library_middle library_outer" + PLAYED

GO_MAIN = " main.main runtime.main runtime.goexit"
TO_C = "runtime.asmcgocall runtime.cgocall main._Cfunc_"
FROM_C = rf" main.calledBack \S+( runtime.cgocallback\S*)+ crosscall2 \S+ \S+ {TO_C}c_calling_back"
CALLED_BACK = FROM_C + r"( main.calledBack.func\d)?" + FROM_C + r" main.init\S*" + GO_MAIN
# For some frames of sources/stacks, what their callers can be.
GO = {"main.leaf": f" main.leafCaller{GO_MAIN}|{CALLED_BACK}",
      TO_C + "c_outer": f" main.callC{GO_MAIN}|{CALLED_BACK}",
      "main.allocate": GO_MAIN, "main.clock": GO_MAIN,
      "main.grow.func1": " runtime.goexit"}
GO_JOBS = "leaf", "allocate", "grow", "clock", "c", "callback"


def stacks(path, *selection, name="cpu"):
    """For each row, its count, whether it is whole, and its user frames' names."""
    return [(row["count"], not row["truncated"],
             " ".join(frame["function"].removesuffix(".abi0") for frame in row["stack"]
                      if frame["context"] == "user"))
            for row in profile(path, *selection, name=name)["rows"]]


def assert_stacks(found, inner, expected, least=0.97):
    """
    Of the stacks that have `inner`, that share is whole and as expected from there on, and none
    that is marked whole is otherwise.
    """
    having = [each for each in found if re.search(rf"(^| )(?:{inner})( |$)", each[2])]
    right = sum(count for count, whole, _ in having if whole)
    wrong = [names for _, whole, names in having
             if whole and not re.fullmatch(CLOCK + f"(?:{expected})", names)]
    assert not wrong, wrong
    assert right >= max(least * sum(count for count, _, _ in having), 5), having[:5]


def assert_job(path, thread, expected, least=0.97):
    """For a thread that does little but run the first function of `expected`."""
    found = stacks(path, "--thread", thread)
    leaf = expected.split()[0]
    assert_stacks(found, leaf, expected, least)
    assert sum(count for count, _, names in found if re.search(leaf, names)) >= 0.8 * sum(
        count for count, _, _ in found), found[:5]


def assert_starts(path, thread):
    """The parent is in start_child, and so is a child that shares or copies its stack."""
    found = stacks(path, "--thread", thread)
    assert_stacks(found, "start_child", "start_child job" + MAIN, 0.9)
    assert sum(count for count, whole, _ in found if whole) >= 0.9 * sum(
        count for count, _, _ in found), found


def assert_go(path, least=0.97):
    found = stacks(path)
    for function, callers in GO.items():
        assert_stacks(found, function, f"{function}(?:{callers})", least)
    growing = "runtime.copystack runtime.newstack"
    assert_stacks(found, growing, growing + r" runtime.morestack( \S+)+ runtime.goexit", 0.9)
    assert_stacks(found, r"runtime.systemstack\S*", r"runtime.systemstack\S*( \S+)* "
                  r"runtime.(goexit|mcall|mstart\S*|morestack\S*|rt0_go\S*)", 0.9)
    assert sum(count for count, whole, _ in found if whole) >= least * sum(
        count for count, _, _ in found)


def instructions(path, prefix=""):
    listing = run(prefix + "objdump", "-d", "-j", ".text", "--no-show-raw-insn", path).stdout
    return [(int(address, 16), text) for address, text in
            re.findall(r"^ +([0-9a-f]+):\t(.*)", listing, re.MULTILINE)]


class Rules:
    def __init__(self, path):
        self.rows = [tuple(map(int, line.split())) for line in
                     run(BUILD / "probes/rules", path).stdout.splitlines()]
        self.addresses = [row[0] for row in self.rows]

    def at(self, address):
        """Its kind, base, offset and the return address's place."""
        return self.rows[bisect.bisect(self.addresses, address) - 1][1:5]


def assert_derived_well(path, directory, prefix=""):
    """Counts the instructions that get the compiler's rule, another or none, once it is hidden."""
    run(prefix + "objcopy", "--rename-section", ".eh_frame=.hidden", path, directory / "bare")
    given, derived, counts = Rules(path), Rules(directory / "bare"), Counter()
    for address, text in instructions(path, prefix):
        right, found = given.at(address), derived.at(address)
        if right[0] == RULE_OFFSET and "nop" not in text:
            comparable = found[0] == RULE_OFFSET and found[1] == right[1]
            counts["none" if found[0] == RULE_UNSURE else
                   "wrong" if comparable and found[2] != right[2] else "right"] += 1
    assert counts.total() > 100_000
    assert counts["right"] > 0.96 * counts.total() and counts["wrong"] < 0.005 * counts.total()
