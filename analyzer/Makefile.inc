libanalyzer_a_SOURCES = \
	analyzer/backtest.c analyzer/backtest.h \
	analyzer/forecast.c analyzer/forecast.h \
	analyzer/uptime.c analyzer/uptime.h
