libsim_a_SOURCES = \
	sim/attempt.c \
	sim/bound.c sim/bound.h \
	sim/bound_graph.c \
	sim/chance.c sim/chance.h \
	sim/clock.c sim/clock.h \
	sim/common_input.c \
	sim/files.c \
	sim/gantt.c sim/gantt.h \
	sim/graph.c \
	sim/head.c \
	sim/heap.c sim/heap.h \
	sim/life.c sim/life.h \
	sim/links.c sim/links.h \
	sim/machine.c \
	sim/mesh.c sim/mesh.h \
	sim/miniature.c sim/miniature.h \
	sim/network.c sim/network.h \
	sim/node.h \
	sim/offer.c sim/offer.h \
	sim/predict.c sim/predict.h \
	sim/run.c \
	sim/sim.h \
	sim/state.h \
	sim/work.c sim/work.h
