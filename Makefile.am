AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(LIBRARY_CFLAGS)
AM_CFLAGS = -std=c17 -pthread -fstack-protector-strong \
	-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-unused-parameter -Wno-missing-field-initializers
if WERROR
AM_CFLAGS += -Werror
endif
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro

# Each folder is a library, so that tests link what the programs do. Each needs only those after it.
noinst_LIBRARIES = libnsctl.a libagent.a libdaemon.a libplanner.a libanalyzer.a liblogger.a libcommon.a
include agent/Makefile.inc
include analyzer/Makefile.inc
include common/Makefile.inc
include daemon/Makefile.inc
include logger/Makefile.inc
include nsctl/Makefile.inc
include planner/Makefile.inc

# `nsctl up` looks for the daemons beside itself. The build puts all three in bin/ too.
bin_PROGRAMS = bin/nsctl bin/nsplannerd bin/nsagent

bin_nsctl_SOURCES = nsctl/main.c
bin_nsctl_LDADD = libnsctl.a libcommon.a $(CSV_LIBS) $(SMARTCOLS_LIBS) $(JSON_LIBS) $(GLIB_LIBS) -lm

bin_nsplannerd_SOURCES = daemon/main.c
bin_nsplannerd_LDADD = libdaemon.a libplanner.a libanalyzer.a liblogger.a libcommon.a \
	$(SQLITE_LIBS) $(EVENT_LIBS) $(OPENSSL_LIBS) $(JSON_LIBS) $(GLIB_LIBS) -lm

bin_nsagent_SOURCES = agent/main.c
bin_nsagent_LDADD = libagent.a libcommon.a $(EVENT_LIBS) $(OPENSSL_LIBS) $(GLIB_LIBS) -lm
