# `make` builds build/aggprof. It installs nothing and needs no root.
# `make run`, `make test` and `make bench` install what they need first; see docs/development.md.

VERSION := 0.2.0
PREFIX ?= /usr/local
BUILD ?= build

CLANG ?= clang
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
WARNINGS ?= -Wall -Wextra -Werror
# Ubuntu's bpftool on the PATH is a wrapper that works only for the running kernel's package.
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool /usr/sbin/bpftool) bpftool)

LIBRARIES := libbpf libelf libdw libcap glib-2.0 libprotobuf-c libzstd zlib liblzma json-c ncursesw
LIBRARY_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(LIBRARIES) libcurl))
LIBS = -Wl,--as-needed $(shell pkg-config --libs $(if $(STATIC),--static) $(LIBRARIES)) -liberty -lm
USER_FLAGS = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -DGENERATED='"$(BUILD)/generated"' \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68 \
	$(if $(STATIC),-DSTATIC) -Iinclude -iquote userspace -isystem $(BUILD)/generated $(LIBRARY_FLAGS)
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g -D__TARGET_ARCH_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))) \
	-Iinclude -iquote bpf_skel $(if $(SYSROOT),--sysroot=$(SYSROOT)) -idirafter $(SYSROOT)/usr/include/$(shell $(CC) -print-multiarch)

BPF_SOURCES := $(sort $(wildcard bpf_skel/*.bpf.c bpf_skel/*/*.bpf.c bpf_skel/*/*/*.bpf.c))
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/%.o)
PUSH_SOURCES := $(sort $(wildcard userspace/push/*.c))
SOURCES := $(filter-out $(PUSH_SOURCES),$(sort $(wildcard userspace/*.c userspace/*/*.c userspace/*/*/*.c)))
MESSAGES := $(addprefix $(BUILD)/generated/,summary.pb-c summary2.pb-c pprof.pb-c otlp.pb-c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(MESSAGES:=.o)
PUSH_OBJECTS := $(PUSH_SOURCES:%.c=$(BUILD)/%.o)
GENERATED := $(BUILD)/generated/programs.skel.h $(BUILD)/generated/system_calls.list $(MESSAGES:=.h) \
	$(BUILD)/generated/page.js

.DELETE_ON_ERROR:
.PHONY: all static tools install uninstall clean
all: $(BUILD)/aggprof $(BUILD)/aggprof-push

# One file for any host of this architecture. It does all but speak to servers.
static:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/static STATIC=1 $(BUILD)/static/aggprof

tools:
	@CC='$(CC)' CLANG='$(CLANG)' BPFTOOL='$(BPFTOOL)' tools/setup.sh --check $(LIBRARIES) libcurl

$(BUILD)/bpf_skel/%.o: bpf_skel/%.c | tools
	@mkdir -p $(@D)
	$(CLANG) $(BPF_FLAGS) $(WARNINGS) -Wno-unused-parameter -MMD -MP -c $< -o $@

$(BUILD)/generated/programs.o: $(BPF_OBJECTS)
	@mkdir -p $(@D)
	$(BPFTOOL) gen object $@ $^

$(BUILD)/generated/programs.skel.h: $(BUILD)/generated/programs.o
	$(BPFTOOL) gen skeleton $< name programs > $@

$(BUILD)/generated/system_calls.list: | tools
	@mkdir -p $(@D)
	$(CC) -dM -E -include asm/unistd.h -x c /dev/null | \
		sed -nE '/__NR_(syscalls|arch_specific|futex_(wake|wait|requeue) )/d; s/^#define __NR_([a-z0-9_]+) .*/SYSTEM_CALL(\1)/p' | sort >$@

vpath %.proto userspace/store userspace/report userspace/push
$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: %.proto | tools
	@mkdir -p $(@D)
	protoc --proto_path=$(<D) --c_out=$(@D) $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -I$(@D) -c $< -o $@

# -MD, as the generated headers count as system ones, which keeps the warnings out of them.
$(BUILD)/userspace/%.o: userspace/%.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) -MD -MP -c $< -o $@

# A page is one file, so its modules are joined, with main.js last. So no two may declare the same
# name, and only that one may use another's as it loads.
PAGE := userspace/report/html/page
$(BUILD)/generated/page.js: $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
	@mkdir -p $(@D)
	sed -e '/^import /d' -e 's/^export //' $^ >$@

$(BUILD)/userspace/report/html/html.o: $(PAGE)/page.html $(PAGE)/page.css $(BUILD)/generated/page.js
$(BUILD)/userspace/clickhouse/schema.o: userspace/clickhouse/schema.sql
$(BUILD)/userspace/cli/help.o: $(wildcard docs/*.8)

$(BUILD)/aggprof: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $(if $(STATIC),-static) $^ $(LIBS) -o $@

# From an archive, so that it takes only the parts that it calls.
$(BUILD)/aggprof-push: $(PUSH_OBJECTS) $(OBJECTS)
	rm -f $@.a && $(AR) rcs $@.a $(filter-out %/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) $(PUSH_OBJECTS) $@.a $(LIBS) $(shell pkg-config --libs libcurl) -o $@

# Each is its mode, its source, and its place below the prefix.
INSTALLED := 755:$(BUILD)/aggprof:bin/aggprof 755:$(BUILD)/aggprof-push:bin/aggprof-push \
	644:docs/aggprof.8:share/man/man8/aggprof.8 644:docs/aggprof.conf.5:share/man/man5/aggprof.conf.5 \
	644:docs/aggprof-push.8:share/man/man8/aggprof-push.8 \
	644:tools/packaging/completion.bash:share/bash-completion/completions/aggprof
field = $(word $(1),$(subst :, ,$(2)))

install: all
	$(foreach each,$(INSTALLED),install -D -m $(call field,1,$(each)) $(call field,2,$(each)) \
		'$(DESTDIR)$(PREFIX)/$(call field,3,$(each))' &&) true

uninstall:
	rm -f $(foreach each,$(INSTALLED),'$(DESTDIR)$(PREFIX)/$(call field,3,$(each))')

clean:
	rm -rf $(BUILD)

include tools/development.mk
-include $(OBJECTS:.o=.d) $(PUSH_OBJECTS:.o=.d) $(BPF_OBJECTS:.o=.d)
.SECONDARY: $(MESSAGES:=.c) $(MESSAGES:=.h)
