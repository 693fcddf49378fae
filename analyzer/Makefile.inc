libanalyzer_a_SOURCES = \
	analyzer/forecast.h \
	analyzer/uptime.c analyzer/uptime.h
