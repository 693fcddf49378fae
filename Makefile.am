AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(LIBRARY_CFLAGS)
AM_CFLAGS = -std=c17 -pthread -fstack-protector-strong \
	-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-unused-parameter -Wno-missing-field-initializers
if WERROR
AM_CFLAGS += -Werror
endif
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro
ARFLAGS = cr

# Each folder is a library, so that tests link what the programs do. Each needs only those after it.
noinst_LIBRARIES = libnsctl.a libagent.a libdaemon.a libsim.a libtopology.a libplanner.a libreport.a libanalyzer.a liblogger.a libcommon.a
include agent/Makefile.inc
include analyzer/Makefile.inc
include analyzer/report/Makefile.inc
include common/Makefile.inc
include daemon/Makefile.inc
include logger/Makefile.inc
include nsctl/Makefile.inc
include planner/Makefile.inc
include sim/Makefile.inc
include topology/Makefile.inc

# `nsctl up` looks for the daemons beside itself. The build puts all in bin/ too.
bin_PROGRAMS = bin/nsctl bin/nsctl-graph bin/nsctl-offline bin/nsplannerd bin/nsagent

bin_nsctl_SOURCES = nsctl/main.c
bin_nsctl_LDADD = libnsctl.a liblogger.a libcommon.a \
	$(CSV_LIBS) $(SMARTCOLS_LIBS) $(OPENSSL_LIBS) $(JSON_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm

bin_nsctl_offline_SOURCES = nsctl/offline.c
bin_nsctl_offline_LDADD = libnsctl.a libsim.a libtopology.a libplanner.a libreport.a libanalyzer.a liblogger.a libcommon.a \
	$(GSL_LIBS) $(EXPAT_LIBS) $(CSV_LIBS) $(SMARTCOLS_LIBS) $(OPENSSL_LIBS) $(JSON_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm

bin_nsctl_graph_SOURCES = topology/dump.h topology/main.c
bin_nsctl_graph_LDADD = $(IGRAPH_LIBS)

bin_nsplannerd_SOURCES = daemon/main.c
bin_nsplannerd_LDADD = libdaemon.a libtopology.a libplanner.a libanalyzer.a liblogger.a libcommon.a \
	$(SQLITE_LIBS) $(CSV_LIBS) $(EVENT_LIBS) $(OPENSSL_LIBS) $(JSON_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm

bin_nsagent_SOURCES = agent/main.c
bin_nsagent_LDADD = libagent.a liblogger.a libcommon.a \
	$(EVENT_LIBS) $(OPENSSL_LIBS) $(JSON_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm

dist_man_MANS = man/nsctl.1 man/nsagent.8 man/nsplannerd.8

# With their folders, so that the links between them hold.
nobase_dist_doc_DATA = README.md CHANGELOG.md examples/primes.c \
	docs/architecture.md docs/backups.md docs/comparison.md docs/development.md docs/failures.md \
	docs/forecast.md docs/guarantees.md docs/heuristics.md docs/history.md docs/jobs.md docs/logs.md \
	docs/performance.md docs/placement.md docs/plan.md docs/planning.md docs/policies.md \
	docs/pools.md docs/reports.md docs/sandbox.md docs/servers.md docs/simulator.md docs/sizing.md \
	docs/workflows.md

noinst_PROGRAMS = bench/spawn examples/primes
bench_spawn_SOURCES = bench/spawn.c
examples_primes_SOURCES = examples/primes.c

EXTRA_DIST = \
	bench/cases/analyze.py bench/cases/broken_node.py bench/cases/chain.py bench/cases/dispatch.py \
	bench/cases/large_graph.py bench/cases/large_input.py bench/cases/latency.py \
	bench/cases/place.py bench/cases/sandbox.py bench/cases/slow_links.py \
	bench/cases/small_inputs.py bench/churn bench/distribution bench/heuristics bench/p_center.py \
	bench/placement bench/policies bench/run bench/weibull.R \
	scripts/check scripts/check-data scripts/common.sh scripts/fuzz scripts/lint \
	scripts/packages.txt scripts/quickstart scripts/setup

AM_DISTCHECK_CONFIGURE_FLAGS = --enable-werror

include tests/data/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/system/Makefile.inc
include tests/unit/Makefile.inc

# One suite after the other, even under -j, so that their output does not mix.
SUITES = check-unit check-system

check-local: $(check_PROGRAMS)
	@status=0; for suite in $(SUITES); do $(MAKE) $(AM_MAKEFLAGS) $$suite || status=1; done; exit $$status

check-unit: tests/unit/run
	tests/unit/run

check-system: $(bin_PROGRAMS)
	NS_BIN="$$PWD/bin" PYTHONDONTWRITEBYTECODE=1 $(srcdir)/tests/system/run

soak: $(bin_PROGRAMS)
	NS_BIN="$$PWD/bin" NS_SOAK_FAULTS=1000 PYTHONDONTWRITEBYTECODE=1 $(srcdir)/tests/system/run soak

# Real data, which is kept outside the repository.
SHARED = $(srcdir)/../shared

check-data: $(bin_PROGRAMS) tests/data/backtest
	NS_BIN="$$PWD/bin" $(srcdir)/scripts/check-data "$(SHARED)"

bench: $(bin_PROGRAMS) $(noinst_PROGRAMS)
	@SHARED="$(SHARED)" $(srcdir)/bench/run --build . $(BENCH_FLAGS)

print-lint-flags:
	@echo -std=c17 -D_GNU_SOURCE '-DPACKAGE_VERSION="$(PACKAGE_VERSION)"' $(LIBRARY_CFLAGS) $(CHECK_CFLAGS)

.PHONY: bench check-data check-system check-unit print-lint-flags soak
