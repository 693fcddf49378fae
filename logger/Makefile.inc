liblogger_a_SOURCES = \
	logger/boots.c logger/boots.h \
	logger/encoding.c logger/encoding.h \
	logger/event.c logger/event.h \
	logger/history.c logger/history.h \
	logger/import.c logger/import.h \
	logger/journal.c logger/journal.h \
	logger/merge.c logger/merge.h \
	logger/wtmp.c logger/wtmp.h
