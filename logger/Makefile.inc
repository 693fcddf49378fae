liblogger_a_SOURCES = \
	logger/boots.c logger/boots.h \
	logger/calendar.c logger/calendar.h \
	logger/clock.c logger/clock.h \
	logger/columns.c logger/columns.h \
	logger/encoding.c logger/encoding.h \
	logger/entries.c logger/entries.h \
	logger/event.c logger/event.h \
	logger/format.c logger/format.h \
	logger/format_avt.c \
	logger/format_csv.c \
	logger/format_fta.c \
	logger/format_journalctl.c \
	logger/format_json.c \
	logger/format_last.c \
	logger/format_slurm.c \
	logger/format_wtmp.c \
	logger/history.c logger/history.h \
	logger/import.c logger/import.h \
	logger/journal.c logger/journal.h \
	logger/log.c logger/log.h \
	logger/merge.c logger/merge.h \
	logger/overlap.c logger/overlap.h \
	logger/settle.c logger/settle.h \
	logger/states.c logger/states.h \
	logger/wtmp.c logger/wtmp.h \
	logger/zone.c logger/zone.h
