"""Time in a KVM guest, inside the test guest."""
from harness import (KERNEL, aggprof, assert_part_matches_clock, functions, load_modules, profile,
                     record, totals, workload)


def test_a_guests_time_is_shown_as_such_under_its_host_process(out):
    load_modules("kvm_amd")
    measured = record(out, "-a", "-e", "cpu,cpu:G,cpu:H", "-e", "cpu-clock", "--filter",
                      "context == guest", "--", workload("vmm"), 0.7)
    in_guest = measured["guest-kernel"] + measured["guest-user"]
    cpu = profile(out)

    contexts = totals(out, "context", "--context", "guest")
    assert_part_matches_clock(cpu, sum(contexts.values()), in_guest, 0.2)
    if KERNEL >= (6, 3):
        for context in "guest-kernel", "guest-user":
            assert_part_matches_clock(cpu, contexts[context], measured[context], 0.2)
    else:
        assert set(contexts) == {"guest"}

    rows = profile(out, "--context", "guest")["rows"]
    assert {(row["pid"], row["process"]) for row in rows} == {(measured["pid"], "vmm")}
    assert {(frame["function"], frame["file"]) for row in rows for frame in row["stack"]
            if frame["context"].startswith("guest")} == {("[guest]", "[guest]")}
    assert "ioctl" in functions(rows[0])
    assert "- - guest" in aggprof("dump", out, "-e", "cpu", "--by", "stack").stdout

    for name in "cpu:G", "cpu-clock":
        found = profile(out, name=name)
        assert_part_matches_clock(found, found["total"], in_guest, 0.2)
    assert profile(out, "--context", "guest", name="cpu:H")["total"] == 0
    assert profile(out, "--grep", "in_host", name="cpu:H")["total"] > 0
