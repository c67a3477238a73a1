"""Filters select exactly the events that they describe."""
import json
import operator
import random
import time

import pytest

from harness import BUILD, KERNEL, aggprof, dump, finish, release, run, workload

PHASES = "physical huge plain other_cpu renamed thread user group cgroup kernel elsewhere".split()
ALL = set(PHASES)
CHILDREN = {"user", "group", "cgroup"}
BASE, STRIDE = 0x10000000000, 16 << 20


@pytest.fixture
def select(out, spawn, capturing, cgroup):
    """Runs the phases under several filters at once, and checks which phases each one kept."""
    process = spawn(workload("phases"), cgroup.directory / "cgroup.procs")
    facts = json.loads(process.stdout.readline())

    def check(expected):
        ours = f"addr >= {BASE:#x}, addr < {BASE + len(PHASES) * STRIDE}"
        options = [word for i, text in enumerate(expected) for word in
                   ("-e", f"minor-faults/period=1,name={i}/", "--filter", ours, "--filter", text)]
        recorder = capturing("record", "-q", "-o", out, "-p", process.pid, *options)
        facts.update(release(process))
        finish(recorder)
        profiles = dump(out)["profiles"]
        assert len({each["count"] + each["filtered"] for each in profiles}) == 1
        assert all(each["count"] < 2**len(PHASES) for each in profiles)
        return {text: {name for i, name in enumerate(PHASES) if each["count"] >> i & 1}
                for text, each in zip(expected, profiles)}
    check.facts, check.pid, check.cgroup = facts, process.pid, cgroup.path
    return check


@pytest.mark.kernels(only="system")
def test_each_operator_selects_exactly_its_events(select):
    start, end = (BASE + PHASES.index("thread") * STRIDE + offset for offset in (0, STRIDE))
    before, after = set(PHASES[:5]), set(PHASES[6:])
    expected = {
        f"addr == {BASE}": {"physical"},
        f"addr != {BASE}": ALL - {"physical"},
        f"addr > {BASE}": ALL - {"physical"},
        f"addr >= {start}": ALL - before,
        f"addr < {start}": before,
        f"addr <= {BASE}": {"physical"},
        f"addr & {STRIDE:#x}": set(PHASES[1::2]),
        f"addr < {start} || addr >= {end}": before | after,
        f"ADDR<{start}||addr>={end}||addr==1 ,\r\n addr & {STRIDE}": set(PHASES[1::2]) - {"thread"},
        "addr < 0xffffffffffffffff": ALL,
    }
    assert select(expected) == expected


@pytest.mark.kernels(only="system")
def test_each_term_selects_exactly_its_events(select):
    start, end = select.facts["elsewhere"]
    now = time.monotonic_ns()
    expected = {
        f"cpu == {select.facts['cpus'][1]}": {"other_cpu"},
        f"pid == {select.pid}": ALL - CHILDREN,
        f"tid != {select.pid}": CHILDREN | {"thread"},
        "uid == nobody": {"user"},
        "gid == 65534": {"group"},
        "gid != root || uid > 0": {"user", "group"},
        "comm == 'a longer, new name'": {"renamed"},
        "comm != phases": {"renamed"},
        f"cgroup == {select.cgroup}": {"cgroup"},
        f"cgroup == /, cgroup != {select.cgroup}": ALL - {"cgroup"},
        "context == Kernel": {"kernel"},
        "ip < 0xffffffff00000000, context != guest": ALL - {"kernel"},
        f"ip >= {start}, ip < {end}": {"elsewhere"},
        f"time > {now}, time < {now // 10**9 + 3600}s": ALL,
        f"time <= {now} || period != 1 || id == 0": set(),
        "period == 1, id > 0": ALL,
    }
    assert select(expected) == expected


@pytest.mark.kernels(only="system")
def test_physical_addresses_and_page_sizes_select_exactly_or_are_refused(select, out):
    if KERNEL < (6, 3):
        result = aggprof("record", "-o", out, "-e", "faults", "--filter", "data_pgsz >= 2M", "true",
                         status=2)
        assert "cannot supply data_pgsz" in result.stderr and "6.3" in result.stderr
        return
    physical = f"phys_addr == {select.facts['physical']:#x}"
    found = select([physical, "data_pgsz >= 2M", "data_pgsz == 4 KiB", "code_pgsz == 4k"])
    huge = {"huge"} if select.facts["huge"] else set()
    assert list(found.values()) == [{"physical"}, huge, ALL - huge, ALL - {"kernel"}]


@pytest.mark.kernels(only="system")
def test_a_tracepoint_is_filtered_too_and_its_filter_is_kept(out):
    aggprof("record", "-o", out, "-e", "syscalls:sys_enter_getppid", "--filter", "COMM==counted",
            "bash", "-c", 'echo | "$0" 100', workload("counted"))
    [found] = dump(out)["profiles"]
    assert (found["count"], found["filter"]) == (100, "comm == counted") and found["filtered"] > 0
    assert "filter: comm == counted" in aggprof("dump", out).stdout


@pytest.mark.parametrize("event, text, phrase", [
    ("cpu", "pid == 1, ^pdi == 2", "did you mean pid?"),
    ("cpu", "pid ^= 1", "expected one of =="),
    ("cpu", "pid == ^", "expected a value"),
    ("cpu", "pid == 1,^", "expected a term"),
    ("cpu", "pid == 1 ^&& cpu == 0", "a comma"),
    ("cpu", "comm ^> a", "use == or !="),
    ("cpu", "comm == ^'open", "never closed"),
    ("cpu", "ip == ^18446744073709551616", "64 bits"),
    ("cpu", "ip == ^0x10000000000000000", "64 bits"),
    ("cpu", "pid == ^4294967296", "32 bits"),
    ("cpu", "pid == ^-1", "not a value of pid"),
    ("cpu", "period > ^5m", "10us"),
    ("cpu", "uid == ^no-such-user", "no user named"),
    ("cpu", "cgroup == ^/no/such", "cannot find the cgroup"),
    ("cpu", "context == ^kernal", "did you mean kernel?"),
    ("cpu", "cpu == 1, " * 64 + "^cpu == 1", "more than 64"),
    ("cpu", "cpu == 1 || " * 62 + "^cpu == 1", "more than 64"),
    ("cpu", "^addr > 0", "-e page-faults"),
    ("faults", "^mem_op == load", "has no mem_op"),
    ("cs", "^weight > 1us", "has no weight"),
    ("sched:sched_wakeup", "^ip > 0", "has no ip"),
    ("cpu", "^lock_type == mutex", "-e lock"),
])
def test_a_wrong_filter_is_refused_with_the_place_marked(tmp_path, event, text, phrase):
    result = aggprof("record", "-e", event, "--filter", text.replace("^", ""), "touch", "ran",
                     status=2, cwd=tmp_path)
    message, shown, mark = result.stderr.splitlines()
    assert phrase in message and not list(tmp_path.iterdir())
    assert (shown, mark) == ("    " + text.replace("^", ""), "    " + " " * text.index("^") + "^")


@pytest.mark.parametrize("text", ["cpu != 9999" + ", cpu != 9999" * 63,
                                  "cpu == 9999 || " * 61 + "cpu < 9999"])
def test_a_filter_of_exactly_64_entries_works(out, text):
    aggprof("record", "-o", out, "-e", "cpu", "--filter", text, workload("split"), 0.2)
    [found] = dump(out)["profiles"]
    assert found["count"] > 0 and found["filtered"] == 0


# The order of enum term, and for each name: its term, and its (first bit, width) pieces.
TERMS = "ip addr time cpu period id task credentials cgroup comm context phys_addr data_pgsz " \
        "code_pgsz weight txn data_src".split()
PARTS = {
    **{name: (name, [(0, 64)]) for name in
       "ip addr time period id phys_addr data_pgsz code_pgsz txn data_src".split()},
    "pid": ("task", [(32, 32)]), "tid": ("task", [(0, 32)]), "cpu": ("cpu", [(0, 32)]),
    "uid": ("credentials", [(0, 32)]), "gid": ("credentials", [(32, 32)]),
    "weight1": ("weight", [(0, 32)]), "weight2": ("weight", [(32, 16)]),
    "ins_lat": ("weight", [(32, 16)]), "weight3": ("weight", [(48, 16)]),
    "p_stage_cyc": ("weight", [(48, 16)]), "retire_lat": ("weight", [(48, 16)]),
    "mem_op": ("data_src", [(0, 5)]), "mem_snoop": ("data_src", [(19, 5), (38, 2)]),
    "mem_lock": ("data_src", [(24, 2)]), "mem_dtlb": ("data_src", [(26, 7)]),
    "mem_lvl": ("data_src", [(33, 4)]), "mem_remote": ("data_src", [(37, 1)]),
    "mem_blk": ("data_src", [(40, 3)]), "mem_hops": ("data_src", [(43, 3)]),
}
OPERATORS = {"==": operator.eq, "!=": operator.ne, ">": operator.gt, ">=": operator.ge,
             "<": operator.lt, "<=": operator.le, "&": operator.and_}


def part_of(sample, name):
    term, pieces = PARTS[name]
    value = 0
    for first, width in reversed(pieces):
        value = value << width | sample[term] >> first & (1 << width) - 1
    return value


def evaluate(cases):
    """The real evaluator's verdicts on (filter, samples) pairs. One pass and two must agree."""
    lines = []
    for text, samples in cases:
        lines += [f"filter {text}"] + [" ".join(str(sample.get(term, 0)) for term in TERMS)
                                       for sample in samples]
    verdicts = run(BUILD / "probes/evaluate", BUILD / "probes/evaluator.o",
                   input="\n".join(lines) + "\n").stdout.splitlines()
    assert set(verdicts) <= {"0 0", "1 1"}
    return [verdict == "1 1" for verdict in verdicts]


@pytest.mark.kernels(only="system")
def test_random_filters_agree_with_a_few_lines_of_reference_logic():
    rng = random.Random(1)
    cases, expected = [], []
    for _ in range(400):
        samples = [{term: rng.getrandbits(rng.choice([2, 64])) for term in TERMS} for _ in range(8)]
        clauses = [[(name, rng.choice(list(OPERATORS)), part_of(rng.choice(samples), name))
                    for name in rng.choices(list(PARTS), k=rng.choice([1, 1, 2, 5]))]
                   for _ in range(rng.choice([1, 1, 2, 3, 9]))]
        cases.append((", ".join(" || ".join(f"{name} {op} {rng.choice([str, hex])(value)}"
                                            for name, op, value in clause)
                                for clause in clauses), samples))
        expected += [all(any(OPERATORS[op](part_of(sample, name), value)
                             for name, op, value in clause) for clause in clauses)
                     for sample in samples]
    assert evaluate(cases) == expected and 0.2 < sum(expected) / len(expected) < 0.8


@pytest.mark.parametrize("text, term, kept, rejected", [
    ("mem_op == load || mem_op == store, mem_lvl > l1", "data_src", 4 | 2 << 33, 4 | 1 << 33),
    ("mem_op == LOAD", "data_src", 2, 8),
    ("mem_lvl == ram", "data_src", 0xd << 33, 0xe << 33),
    ("mem_lvl == na", "data_src", 0xf << 33, 0),
    ("mem_snoop == hitm", "data_src", 0x10 << 19, 4 << 19),
    ("mem_snoop == fwd", "data_src", 1 << 38, 1 << 19),
    ("mem_snoop & peer", "data_src", 2 << 38 | 4 << 19, 2 << 19),
    ("mem_remote == remote", "data_src", 1 << 37, 1 << 36),
    ("mem_lock == locked", "data_src", 2 << 24, 1 << 24),
    ("mem_dtlb == l2_miss", "data_src", 0x14 << 26, 0x12 << 26),
    ("mem_blk == by_addr", "data_src", 4 << 40, 2 << 40),
    ("mem_hops == hops0", "data_src", 1 << 43, 0),
    ("transaction & conflict", "txn", 1 << 5 | 1, 1 << 4),
    ("weight > 5000000000", "weight", 5000000001, 5000000000),
    ("weight == 7, weight2 == 1", "weight", 1 << 32 | 7, 7),
    ("period > 1000, cpu == 0", "period", 1001, 1000),
    ("uid == root, code_pgsz >= 2M", "code_pgsz", 2 << 20, 4096),
])
def test_named_values_mean_what_the_kernel_reports(text, term, kept, rejected):
    assert evaluate([(text, [{term: kept}, {term: rejected}])]) == [True, False]
