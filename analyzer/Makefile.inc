libanalyzer_a_SOURCES = \
	analyzer/uptime.c analyzer/uptime.h
