# SPDX-License-Identifier: GPL-2.0-or-later
# What opexport's formats need besides C, and the outside programs that read them in tests.

CHECK_PACKAGES += protobuf-compiler sqlite3 $(if $(shell command -v node),,nodejs)
# flamegraph.pl is in libdevel-nytprof-perl, and callgrind_annotate in valgrind.
HEAVY_PACKAGES += g++ chromium fonts-dejavu-core libdevel-nytprof-perl valgrind clickhouse-server \
	clickhouse-client time

GENERATED += $(BUILD)/gen/pprof.pb-c.h
extra_objects.render += $(BUILD)/obj/gen/pprof.pb-c.o

$(BUILD)/gen/pprof.pb-c.h: lib/render/export/pprof.proto
	$(call say,PROTOC,$<)
	@mkdir -p $(@D)
	$(Q)protoc -I$(<D) --c_out=$(@D) $<

$(BUILD)/obj/gen/pprof.pb-c.o: $(BUILD)/gen/pprof.pb-c.h
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CFLAGS) -c -o $@ $(<:.h=.c)

$(BUILD)/obj/lib/render/html/html.o: lib/render/html/page.css $(wildcard lib/render/html/script/*.js)
$(BUILD)/obj/lib/render/export/sqlite.o: lib/render/export/sqlite.sql
