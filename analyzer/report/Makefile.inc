libreport_a_SOURCES = \
	analyzer/report/chart_curves.c \
	analyzer/report/chart_timelines.c \
	analyzer/report/document.c analyzer/report/document.h \
	analyzer/report/page_actions.c \
	analyzer/report/page_capacity.c \
	analyzer/report/page_forecast.c \
	analyzer/report/page_nodes.c \
	analyzer/report/page_notes.c \
	analyzer/report/page_outages.c \
	analyzer/report/page_spells.c \
	analyzer/report/page_week.c \
	analyzer/report/phrase.c analyzer/report/phrase.h \
	analyzer/report/report.c analyzer/report/report.h \
	analyzer/report/spells.h \
	analyzer/report/svg.c analyzer/report/svg.h \
	analyzer/report/table.c analyzer/report/table.h \
	analyzer/report/write_csv.c \
	analyzer/report/write_html.c \
	analyzer/report/write_json.c \
	analyzer/report/write_text.c
