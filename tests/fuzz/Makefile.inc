# Only clang can link it; scripts/fuzz does.
EXTRA_PROGRAMS = tests/fuzz/run
tests_fuzz_run_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h \
	tests/fuzz/dag.c tests/fuzz/log.c tests/fuzz/table.c tests/fuzz/wire.c tests/fuzz/words.c tests/fuzz/workflow.c
tests_fuzz_run_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
tests_fuzz_run_LDADD = libnsctl.a libagent.a libsim.a libtopology.a libplanner.a libanalyzer.a liblogger.a libcommon.a \
	$(EXPAT_LIBS) $(CSV_LIBS) $(JSON_LIBS) $(OPENSSL_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm

EXTRA_DIST += tests/fuzz/seeds
