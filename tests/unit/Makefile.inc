check_PROGRAMS = tests/unit/run

tests_unit_run_SOURCES = \
	tests/unit/driver.c tests/unit/driver.h \
	tests/unit/logs.c tests/unit/logs.h \
	tests/unit/pools.c tests/unit/pools.h \
	tests/unit/stage.c tests/unit/stage.h \
	tests/unit/story.c tests/unit/story.h \
	tests/unit/tape.c tests/unit/tape.h \
	tests/unit/test.c tests/unit/test.h \
	tests/unit/timelines.c tests/unit/timelines.h \
	tests/unit/test_architecture.c \
	tests/unit/test_backtest.c \
	tests/unit/test_blame.c \
	tests/unit/test_bundle.c \
	tests/unit/test_centre.c \
	tests/unit/test_chaos.c \
	tests/unit/test_clock.c \
	tests/unit/test_codec.c \
	tests/unit/test_copy.c \
	tests/unit/test_cost.c \
	tests/unit/test_data_type.c \
	tests/unit/test_estimate.c \
	tests/unit/test_explain.c \
	tests/unit/test_folder.c \
	tests/unit/test_forecast.c \
	tests/unit/test_formats.c \
	tests/unit/test_graph.c \
	tests/unit/test_heuristics.c \
	tests/unit/test_import.c \
	tests/unit/test_journal.c \
	tests/unit/test_lease.c \
	tests/unit/test_lessons.c \
	tests/unit/test_lines.c \
	tests/unit/test_locality.c \
	tests/unit/test_makespan.c \
	tests/unit/test_match.c \
	tests/unit/test_merge.c \
	tests/unit/test_numbers.c \
	tests/unit/test_outages.c \
	tests/unit/test_pace.c \
	tests/unit/test_patience.c \
	tests/unit/test_placeholders.c \
	tests/unit/test_planner.c \
	tests/unit/test_policy.c \
	tests/unit/test_predict.c \
	tests/unit/test_probe.c \
	tests/unit/test_publisher.c \
	tests/unit/test_quantity.c \
	tests/unit/test_quote.c \
	tests/unit/test_report.c \
	tests/unit/test_roster.c \
	tests/unit/test_schema.c \
	tests/unit/test_sheet.c \
	tests/unit/test_shell.c \
	tests/unit/test_sim.c \
	tests/unit/test_sim_graph.c \
	tests/unit/test_sim_links.c \
	tests/unit/test_sim_mesh.c \
	tests/unit/test_sizing.c \
	tests/unit/test_sort.c \
	tests/unit/test_spans.c \
	tests/unit/test_token.c \
	tests/unit/test_transfer.c \
	tests/unit/test_tree.c \
	tests/unit/test_units.c \
	tests/unit/test_uptime.c \
	tests/unit/test_wire.c \
	tests/unit/test_workflow.c
tests_unit_run_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
tests_unit_run_LDADD = libnsctl.a libdaemon.a libsim.a libtopology.a libplanner.a libreport.a libanalyzer.a liblogger.a libcommon.a \
	$(CHECK_LIBS) $(GSL_LIBS) $(EXPAT_LIBS) $(SMARTCOLS_LIBS) $(JSON_LIBS) \
	$(CSV_LIBS) $(SQLITE_LIBS) $(OPENSSL_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm
