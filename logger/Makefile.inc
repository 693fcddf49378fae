liblogger_a_SOURCES = \
	logger/boots.c logger/boots.h \
	logger/event.c logger/event.h \
	logger/history.c logger/history.h \
	logger/import.c logger/import.h \
	logger/wtmp.c logger/wtmp.h
