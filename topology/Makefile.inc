libtopology_a_SOURCES = \
	topology/complete.c \
	topology/draft.h \
	topology/measure.c \
	topology/read_csv.c \
	topology/read_graph.c \
	topology/topology.c topology/topology.h
