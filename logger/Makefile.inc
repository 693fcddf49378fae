liblogger_a_SOURCES = \
	logger/event.c logger/event.h \
	logger/history.c logger/history.h
