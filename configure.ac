AC_INIT([nodesense], [0.1.0])
AC_CONFIG_SRCDIR([planner/planner.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.74])
PKG_CHECK_MODULES([EVENT], [libevent_core >= 2.1 libevent_openssl >= 2.1])
PKG_CHECK_MODULES([OPENSSL], [openssl >= 3.0])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.40])
PKG_CHECK_MODULES([JSON], [json-c >= 0.16])
PKG_CHECK_MODULES([SMARTCOLS], [smartcols])
PKG_CHECK_MODULES([ZSTD], [libzstd])
PKG_CHECK_MODULES([GSL], [gsl >= 2.7])
PKG_CHECK_MODULES([IGRAPH], [igraph >= 0.10])
PKG_CHECK_MODULES([EXPAT], [expat >= 2.5])
AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])], [AC_MSG_ERROR([libcsv is missing])])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [], [AC_MSG_WARN([Check is missing, so `make check` will not build])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

dnl Warnings in other people's headers are not ours to mend.
LIBRARY_CFLAGS=`echo " $GLIB_CFLAGS $EVENT_CFLAGS $OPENSSL_CFLAGS $SQLITE_CFLAGS $JSON_CFLAGS $SMARTCOLS_CFLAGS $ZSTD_CFLAGS $GSL_CFLAGS $IGRAPH_CFLAGS $EXPAT_CFLAGS" |
    sed 's/ -I/ -isystem /g'`
AC_SUBST([LIBRARY_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
