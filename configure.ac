AC_INIT([sqlite-tensor],
  [m4_esyscmd_s([sed -n 's/^#define TK_VERSION "\(.*\)"/\1/p' include/tkernel/base.h])])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG

AC_CHECK_HEADERS([sqlite3ext.h xxhash.h], [],
  [AC_MSG_ERROR([the headers of SQLite and xxHash are needed])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_NOTICE([make check needs cmocka])])

AC_ARG_WITH([sleef], [AS_HELP_STRING([--without-sleef], [take exp, log, sin, ... from libm])])
AS_IF([test "$with_sleef" != no],
  [PKG_CHECK_MODULES([SLEEF], [sleef], [SLEEF_CFLAGS="$SLEEF_CFLAGS -DTK_HAVE_SLEEF"],
    [AS_IF([test "$with_sleef" = yes], [AC_MSG_ERROR([SLEEF was not found])])])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
