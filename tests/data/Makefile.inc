EXTRA_DIST += \
	tests/data/case.py \
	tests/data/check_csv.py \
	tests/data/check_estimates.py \
	tests/data/check_forecast.py \
	tests/data/check_logs.py \
	tests/data/check_place.py \
	tests/data/check_sim.py \
	tests/data/estimates.R

noinst_PROGRAMS += tests/data/backtest
tests_data_backtest_SOURCES = tests/data/backtest.c
tests_data_backtest_LDADD = libanalyzer.a liblogger.a libcommon.a \
	$(CSV_LIBS) $(JSON_LIBS) $(OPENSSL_LIBS) $(ZSTD_LIBS) $(GLIB_LIBS) -lm
