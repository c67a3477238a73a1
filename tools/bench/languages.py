"""What a sample of each language costs, beside a native one as deep and the language's profiler."""
import json
import os
import re
import statistics
import time
from contextlib import ExitStack

import loads
import meter
from rig import SOURCE, Rig, daemon, output, running, show, timed
from slowdown import show_mean

ROUNDS = 5
SECONDS = 3
WARM_UP = 1.5
PYTHON = ["/usr/bin/python3", "-S", SOURCE / "tests/scripts/work.py", "layers", 100]


def java(rig: Rig, seconds: int, *options: str) -> list[object]:
    """Each of its 30 methods has a frame of its own."""
    return ["java", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,shop.Work::layer*",
            *options, "-cp", rig.workload(""), "shop.Work", "layers", seconds]


def node(rig: Rig, seconds: int, *options: str) -> list[object]:
    return ["node", *options, SOURCE / "tests/scripts/work.js", "layers", seconds]


def sample_cost(rig: Rig, rate: int, *load: object) -> float:
    """Microseconds in the kernel. Every CPU is kept busy, so each run is a sample."""
    with ExitStack() as started:
        pids = [started.enter_context(running(*load)).pid for _ in range(os.cpu_count() or 1)]
        time.sleep(WARM_UP)
        pid = started.enter_context(daemon(rig, pids, "-e", "cpu", "-F", rate)).pid
        before = meter.read(pid)
        time.sleep(SECONDS)
        spent, runs = meter.read(pid).spent_since(before, "sample")
    return spent / runs / 1e3


def py_spy_cost(rig: Rig, rate: int) -> float:
    """The difference between a long run and a short one, which leaves out its start."""
    with running(*PYTHON) as load:
        time.sleep(0.5)
        runs = [timed(rig.build / "runtimes/py-spy/bin/py-spy", "record", "-p", load.pid, "-r",
                      rate, "-d", seconds, "-f", "raw", "-o", rig.work / "raw")
                for seconds in (1, 1 + 2 * SECONDS)]
    short, long = (int(re.findall(r"Samples: (\d+)", each.output)[0]) for each in runs)
    return (runs[1].cpu - runs[0].cpu) / (long - short) * 1e6


def samples(rig: Rig, rate: int) -> None:
    print(f"a sample at {rate} Hz: the median of {ROUNDS} interleaved rounds")
    cases = {"Python": (PYTHON, 2), "Java, compiled": (java(rig, 100), 3),
             "Java, interpreted": (java(rig, 100, "-Xint"), 3), "JavaScript": (node(rig, 100), 3)}
    with meter.bpf_statistics():
        rounds = [[sample_cost(rig, rate, rig.workload("deep"), 100),
                   *(sample_cost(rig, rate, *load) for load, _ in cases.values())]
                  for _ in range(ROUNDS)]
    native, *costs = (statistics.median(each) for each in zip(*rounds))
    show("36 native frames", native, "us")
    for (name, (_, limit)), cost in zip(cases.items(), costs):
        show(f"30 frames of {name}", cost, "us")
        show("  that / native", cost / native, "", limit)
    if (rig.build / "runtimes/py-spy").exists():
        theirs = py_spy_cost(rig, rate)
        show("py-spy's CPU", theirs, "us")
        show("aggprof / py-spy", costs[0] / theirs, "", 0.2)


def slowdowns(rig: Rig) -> None:
    print(f"one busy thread, sampled every millisecond: the mean of {ROUNDS} interleaved rounds")
    ours = [rig.aggprof, "record", "-q", "-e", "cpu", "-F", 999, "-o", rig.work / "a.aggprof", "--"]
    for name, program, peer, options in (
            ("Java", java, "JFR", ["-XX:StartFlightRecording:settings=none,"
                                   "+jdk.ExecutionSample#enabled=true,"
                                   "+jdk.ExecutionSample#period=1ms"]),
            ("Node", node, "--cpu-prof", ["--cpu-prof", f"--cpu-prof-dir={rig.work}"])):
        alone = program(rig, 2)
        rates = [[json.loads(output(*command).splitlines()[-1])["rate"]
                  for command in (alone, ours + alone, program(rig, 2, *options))]
                 for _ in range(ROUNDS)]
        for index, profiler in (1, "aggprof"), (2, peer):
            show_mean(f"{profiler} slows {name} by",
                      [100 * (1 - each[index] / each[0]) for each in rates], "%")


def tomcat(rig: Rig) -> None:
    print("Tomcat under load, over one window of a minute at 49 Hz")
    with meter.bpf_statistics(), loads.started(rig, "tomcat") as load, \
            daemon(rig, load.pids, "-e", "cpu", "--window", "1d") as profiler:
        profiler.cut()
        before = meter.read(profiler.pid)
        time.sleep(60)
        spent, _ = meter.read(profiler.pid).spent_since(before, "sample")
        window = profiler.cut()
    count = rig.profile(window)["count"]
    show("in the kernel, per sample", spent / count / 1e3, "us")
    show("bytes per sample, before compaction", window.stat().st_size / count, "")


def run(rig: Rig) -> None:
    for rate in 49, 999:
        samples(rig, rate)
    slowdowns(rig)
    tomcat(rig)
