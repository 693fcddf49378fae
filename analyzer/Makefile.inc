libanalyzer_a_SOURCES = \
	analyzer/backtest.c analyzer/backtest.h \
	analyzer/estimate.c analyzer/estimate.h \
	analyzer/forecast.c analyzer/forecast.h \
	analyzer/forecast_companions.c analyzer/forecast_companions.h \
	analyzer/forecast_rhythm.c analyzer/forecast_rhythm.h \
	analyzer/forecast_signs.c analyzer/forecast_signs.h \
	analyzer/forecast_track.c analyzer/forecast_track.h \
	analyzer/forecast_weights.c analyzer/forecast_weights.h \
	analyzer/outages.c analyzer/outages.h \
	analyzer/peers.c analyzer/peers.h \
	analyzer/survival.c analyzer/survival.h \
	analyzer/uptime.c analyzer/uptime.h \
	analyzer/week.c analyzer/week.h
