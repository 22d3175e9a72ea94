# After changing TK_VERSION, run autoreconf --force.
AC_INIT([sqlite-tensor],
  m4_esyscmd_s([sed -n 's/^#define TK_VERSION "\(.*\)"/\1/p' include/tkernel/base.h]))
AC_CONFIG_SRCDIR([include/tkernel.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_CHECK_HEADERS([sqlite3ext.h xxhash.h], [],
  [AC_MSG_ERROR([the headers of SQLite and xxHash are needed])])
AC_SEARCH_LIBS([pthread_create], [pthread])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_NOTICE([make check needs cmocka])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([learning],
  [AS_HELP_STRING([--disable-learning], [leave out fits, profiles, models and training])])
AM_CONDITIONAL([LEARNING], [test "$enable_learning" != no])
AS_IF([test "$enable_learning" != no], [PKG_CHECK_MODULES([UTF8PROC], [libutf8proc])])

AC_ARG_WITH([sleef], [AS_HELP_STRING([--without-sleef], [take exp, log, sin, ... from libm])])
AS_IF([test "$with_sleef" != no],
  [PKG_CHECK_MODULES([SLEEF], [sleef], [SLEEF_CFLAGS="$SLEEF_CFLAGS -DTK_HAVE_SLEEF"],
    [AS_IF([test "$with_sleef" = yes], [AC_MSG_ERROR([SLEEF was not found])])])])

# Only the tests, the amalgamation and the wheel need Python. The system's comes first, since it has
# the distribution's packages.
AC_ARG_VAR([PYTHON], [a Python 3 whose sqlite3 module can load extensions])
AC_CACHE_CHECK([for a Python that can load extensions], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    [AS_IF(["$ac_path_PYTHON" -c 'import sqlite3; sqlite3.Connection.load_extension' 2>/dev/null],
      [ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:])],
    [ac_cv_path_PYTHON=python3], [/usr/bin$PATH_SEPARATOR$PATH])])
PYTHON=$ac_cv_path_PYTHON

AC_CONFIG_FILES([Makefile sqlite-tensor.pc tkernel.pc])
AC_OUTPUT
