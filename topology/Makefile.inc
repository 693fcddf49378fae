libtopology_a_SOURCES = \
	topology/complete.c \
	topology/describe.c topology/describe.h \
	topology/dialects.c topology/dialects.h \
	topology/draft.h \
	topology/layout.c topology/layout.h \
	topology/measure.c \
	topology/read_csv.c \
	topology/read_graph.c \
	topology/topology.c topology/topology.h
