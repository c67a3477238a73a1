# The demonstration, the linters, the tests and the benchmark. docs/development.md describes them.

PYTHON := PYTHONPYCACHEPREFIX=$(abspath $(BUILD))/bytecode /usr/bin/python3
GUESTS := 6.1 6.12
OTHER_GUESTS := rt newest arm64
KERNEL ?= 6.1
PARALLEL = $(MAKE) --no-print-directory -s -j$(shell nproc)
# Under sudo, build/ goes back to the user, so that a later plain `make` can write to it.
GIVE_BACK = status=$$?; [ -z "$$SUDO_UID" ] || chown -hR "$$SUDO_UID:$$SUDO_GID" $(BUILD); exit $$status

.PHONY: quick run bench fuzz test lint idle-lint format unit integration guest guests stress test-programs \
	deb rpm image system arm64-programs runtimes languages servers engines

run:
	@tools/setup.sh run
	@$(PARALLEL) all && tools/demo.sh $(BUILD)/aggprof $(BUILD)/demo; $(GIVE_BACK)

bench:
	@tools/setup.sh bench
	@$(PARALLEL) test-programs $(BUILD)/bench/stackid $(BUILD)/bench/floor $(BUILD)/roots/peers.made $(BUILD)/baseline/aggprof runtimes && \
		$(PYTHON) tools/bench/main.py $(BUILD) $(ONLY); $(GIVE_BACK)

# The first release, from the project's history, for the benchmark to compare with.
BASELINE := 1c0bec1
$(BUILD)/baseline/aggprof:
	rm -rf $(@D) && mkdir -p $(@D)/source
	git archive $(BASELINE) | tar -x -C $(@D)/source
	$(MAKE) -C $(@D)/source BUILD=build build/aggprof
	cp $(@D)/source/build/aggprof $@

$(BUILD)/bench/%: tools/bench/%.c tools/bench/%.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c $(word 2,$^) -o $@.o
	$(CC) $(CFLAGS) $(WARNINGS) $< -lbpf -o $@

# The tests on the host mostly wait, so the linters take what they leave. Each guest keeps about
# one CPU busy, so they run side by side.
test:
	@tools/setup.sh test
	@$(PARALLEL) unit test-programs $(GUESTS:%=$(BUILD)/guest/%/initramfs.cpio) && \
		$(MAKE) --no-print-directory -s -j2 integration idle-lint && $(PARALLEL) -O guests; $(GIVE_BACK)

idle-lint:
	chrt --idle 0 $(MAKE) --no-print-directory -s lint

deb:
	@tools/setup.sh deb
	@tools/deb.sh $(VERSION) $(BUILD)/deb && lintian $(BUILD)/deb/*.changes; $(GIVE_BACK)

rpm:
	@tools/setup.sh rpm
	@tools/rpm.sh $(VERSION) $(BUILD)/rpm; $(GIVE_BACK)

image:
	@tools/setup.sh image
	@$(PARALLEL) all && tools/image.sh $(VERSION) $(BUILD); $(GIVE_BACK)

# Linters

C_FILES := $(wildcard include/*.h bpf_skel/*.[ch] bpf_skel/*/*.[ch] bpf_skel/*/*/*.[ch] \
	userspace/*.c userspace/*/*.[ch] userspace/*/*/*.[ch] tests/*/*.[ch] tools/history/*.[ch] tools/bench/*.c)
# The default is ten times this. With that, it alone would take a third of the time for all tests.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=20000
TIDIED := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES)) | $(GENERATED)
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(ANALYZER_BUDGET) $(if $(filter %.bpf.c,$<),$(BPF_FLAGS),$(USER_FLAGS) $(JNI_FLAGS)) \
		>$@.log 2>&1 || \
		{ cat $@.log; false; }
	@touch $@

lint: $(TIDIED)
	clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) tools/layers.py
	$(PYTHON) -m flake8 tools tests
	$(PYTHON) -m mypy tools
	NODE_PATH=/usr/share/nodejs eslint -f unix $(PAGE)
	NODE_PATH=/usr/share/nodejs tsc -p $(PAGE)
	shellcheck -x .ci/run tools/*.sh tests/*/*.sh tools/packaging/*.bash tools/packaging/debian/aggprof.p*
	! groff -man -ww -z docs/*.[58] 2>&1 | grep .

format:
	@clang-format -i $(C_FILES)

# Unit tests, against the program's own objects built with sanitizers

SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZED := $(patsubst %.c,$(BUILD)/sanitized/%.o,$(filter-out userspace/main.c,$(SOURCES)))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/sanitized/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))

$(BUILD)/sanitized/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(SANITIZE) -Wall -MD -MP -c $< -o $@

$(BUILD)/sanitized/all.a: $(SANITIZED) $(UNIT_SUPPORT) $(MESSAGES:=.o)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(BUILD)/sanitized/all.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $^ $(LIBS) -lcmocka -o $@

unit: $(UNIT_TESTS:=.run)

$(UNIT_TESTS:=.run): %.run: %
	G_SLICE=always-malloc G_DEBUG=fatal-criticals $< >$@.log 2>&1 || { cat $@.log; false; }
	@echo "$(<F): $$(grep PASSED $@.log)"

# Fuzzing, outside CI

FUZZ_SECONDS ?= 60
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZERS := $(or $(ONLY),$(basename $(notdir $(wildcard tests/fuzz/*.c))))

$(BUILD)/fuzz/objects/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CLANG) $(USER_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MD -MP -c $< -o $@

$(BUILD)/fuzz/all.a: $(SANITIZED:$(BUILD)/sanitized/%=$(BUILD)/fuzz/objects/%) $(MESSAGES:=.o)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/fuzz/%-fuzzer: tests/fuzz/%.c $(BUILD)/fuzz/all.a
	$(CLANG) $(USER_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer $^ $(LIBS) -o $@

fuzz:
	@tools/setup.sh fuzz
	@$(PARALLEL) $(FUZZERS:%=$(BUILD)/fuzz/%-fuzzer)
	for name in $(FUZZERS); do \
		mkdir -p $(BUILD)/fuzz/$$name && tests/fuzz/seed.sh $$name $(BUILD)/fuzz/$$name && \
		G_SLICE=always-malloc G_DEBUG=fatal-criticals $(BUILD)/fuzz/$$name-fuzzer -timeout=10 \
			-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/$$name || exit; \
	done

# Programs for the integration tests to profile

WORKLOAD_FLAGS := -D_GNU_SOURCE -O1 -g -Wall -pthread -fno-omit-frame-pointer -fno-optimize-sibling-calls
WORKLOADS := $(patsubst tests/workloads/%.c,$(BUILD)/workloads/%,$(wildcard tests/workloads/*.c))

$(BUILD)/workloads/%: tests/workloads/%.c tests/workloads/work.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) $< -o $@

$(BUILD)/workloads/shapes: tests/sources/shapes.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O2 -fomit-frame-pointer -rdynamic -pthread $< -o $@

$(BUILD)/workloads/frames: tests/sources/frames.c tests/sources/frames.S tests/workloads/work.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -fomit-frame-pointer $(filter-out %.h,$^) -o $@

$(BUILD)/workloads/handler-musl: tests/workloads/handler.c tests/workloads/work.h
	@mkdir -p $(@D)
	musl-gcc -O1 -fno-optimize-sibling-calls $< -o $@

$(BUILD)/workloads/python-shared: tests/sources/python.c
	@mkdir -p $(@D)
	$(CC) $< $(shell /usr/bin/python3-config --embed --ldflags) -o $@

$(BUILD)/workloads/go-stripped: tests/sources/hot.go
	GOCACHE=$(abspath $(BUILD))/go go build -ldflags='-s -w' -o $@ $<

# Where the JDK has the headers for native methods.
JNI_FLAGS = $(addprefix -isystem $(dir $(realpath $(shell command -v javac)))../include,/ /linux)

$(BUILD)/workloads/libsort.so: tests/sources/sort.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O2 -fomit-frame-pointer $(JNI_FLAGS) -shared -fPIC $< -o $@

$(BUILD)/workloads/shop/Work.class: tests/scripts/Work.java
	javac --release 11 -encoding UTF-8 -d $(BUILD)/workloads $<

$(BUILD)/workloads/%.so: tests/sources/%.c
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -shared -fPIC $< -o $@

$(BUILD)/probes/%: tests/probes/%.c $(filter-out %/main.o,$(OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) -O1 -g -Wall $^ $(LIBS) -o $@

$(BUILD)/history: $(wildcard tools/history/*) $(filter-out %/main.o,$(OBJECTS))
	$(CC) $(USER_FLAGS) $(CFLAGS) $(WARNINGS) $(filter-out %.h,$^) $(LIBS) -o $@

$(BUILD)/probes/evaluator.o: tests/probes/evaluator.bpf.c $(BUILD)/bpf_skel/select/evaluator.bpf.o
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) -c $< -o $@.part
	$(BPFTOOL) gen object $@ $@.part $(word 2,$^) $(BUILD)/bpf_skel/globals.bpf.o

test-programs: all $(BUILD)/history $(BUILD)/probes/evaluator.o $(WORKLOADS) \
	$(addprefix $(BUILD)/workloads/,uname.so shapes frames handler-musl go-stripped python-shared libsort.so shop/Work.class) \
	$(patsubst tests/%.c,$(BUILD)/%,$(filter-out %.bpf.c,$(wildcard tests/probes/*.c)))

PYTEST = env AGGPROF_BUILD=$(BUILD) $(PYTHON) -m pytest $(if $(ONLY),-k '$(ONLY)')

# Most of these tests wait for much of their time. Threads fight over a lock only if they run at
# once, so those tests have the CPUs to themselves.
SIDE_BY_SIDE = -n $(shell expr $(shell nproc) + 1) --maxprocesses 4 --dist loadgroup

integration: test-programs
ifdef ONLY
	$(PYTEST) tests/integration
else
	$(PYTEST) tests/integration $(SIDE_BY_SIDE) -m 'not alone'
	$(PYTEST) tests/integration -m alone
endif

quick:
	@$(PARALLEL) unit test-programs && \
		$(PYTEST) tests/integration $(SIDE_BY_SIDE) -m 'not alone and not slow'; $(GIVE_BACK)

$(BUILD)/guest/%/initramfs.cpio: tools/guest-kernel.sh tools/guest-init.sh tools/debian.sh | \
		$(BUILD)/roots/qemu.made
	tools/guest-kernel.sh $* $(@D)

# A guest cannot write bytecode, and compiling pytest there would take it most of a minute.
GUEST_PYTEST = env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONDONTWRITEBYTECODE= $(PYTEST) -m kernels
guest: test-programs $(BUILD)/guest/$(KERNEL)/initramfs.cpio
	$(GUEST_PYTEST) --collect-only >/dev/null || true
	$(PYTHON) tools/guest.py $(BUILD)/guest/$(KERNEL) env $(GUEST_ENVIRONMENT) $(GUEST_PYTEST) \
		$(SHARE:%=--share-of=%)

# Outside CI: the stress test for ten minutes, in one guest.
stress:
	$(MAKE) --no-print-directory guest ONLY=cuts_back_to_back GUEST_ENVIRONMENT=STRESS_SECONDS=600

# Each guest's share of the tests. With ALL=1, as `make system` has it, each runs them all.
guests: $(GUESTS:%=guest-%)

$(GUESTS:%=guest-%): guest-%: test-programs
	$(MAKE) --no-print-directory guest KERNEL=$* $(if $(ALL),,SHARE=$*)

# Outside CI: the package under systemd and cron, arm64, a real Prometheus, a soak, and every test
# in every guest.

ARM64_ROOT = $(abspath $(BUILD))/roots/arm64

$(BUILD)/roots/%.made: tools/root.sh
	tools/root.sh $* $(@:.made=)
	@touch $@

arm64-programs: $(BUILD)/roots/arm64.made
	PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
	PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(ARM64_ROOT)/usr/share/pkgconfig \
	$(PARALLEL) BUILD=$(BUILD)/arm64 SYSROOT=$(ARM64_ROOT) CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)' \
		LDFLAGS='-L$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu -Wl,-rpath-link,$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu' \
		all static $(addprefix $(BUILD)/arm64/workloads/,split deadlock fight grow together)

runtimes:
	tools/runtimes.sh $(abspath $(BUILD))/runtimes

# The tests of language frames, on every other version that can be had.
languages: test-programs runtimes $(BUILD)/roots/runtimes.made
	AGGPROF_RUNTIMES=$(BUILD)/runtimes $(PYTEST) $(addprefix tests/integration/test_,languages.py java_and_node.py) \
		tests/integration/test_whole_stacks.py::test_go_is_unwound_across_its_stacks_and_through_c

# OpenTelemetry's own classes, a current ClickHouse, and Kubernetes' API server.
servers:
	tools/servers.sh $(abspath $(BUILD))/servers

system:
	@tools/setup.sh system
	@$(PARALLEL) test-programs static arm64-programs runtimes servers \
		$(patsubst %,$(BUILD)/roots/%.made,systemd runtimes trixie sid) \
		$(patsubst %,$(BUILD)/guest/%/initramfs.cpio,$(GUESTS) $(OTHER_GUESTS)) && \
		tools/deb.sh $(VERSION) $(BUILD)/deb && tools/rpm.sh $(VERSION) $(BUILD)/rpm && \
		tools/image.sh $(VERSION) $(BUILD) && $(PYTEST) -s tests/system && \
		$(if $(ONLY),true,$(MAKE) --no-print-directory languages engines) && \
		$(if $(ONLY),true,$(PARALLEL) -O guests ALL=1); $(GIVE_BACK)

engines: test-programs servers
	AGGPROF_CHDB=$(abspath $(BUILD))/servers/node_modules QUERIES=300 $(PYTEST) tests/integration/test_clickhouse.py

.SECONDARY: $(BUILD)/roots/qemu.made $(UNIT_TESTS:$(BUILD)/unit/%=$(BUILD)/sanitized/tests/unit/%.o)
-include $(wildcard $(foreach root,sanitized fuzz/objects,$(BUILD)/$(root)/*/*/*.d $(BUILD)/$(root)/*/*/*/*.d))
