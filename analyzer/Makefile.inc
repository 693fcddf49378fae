libanalyzer_a_SOURCES = \
	analyzer/backtest.c analyzer/backtest.h \
	analyzer/estimate.c analyzer/estimate.h \
	analyzer/forecast.c analyzer/forecast.h \
	analyzer/outages.c analyzer/outages.h \
	analyzer/peers.c analyzer/peers.h \
	analyzer/survival.c analyzer/survival.h \
	analyzer/uptime.c analyzer/uptime.h \
	analyzer/week.c analyzer/week.h
