ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/include $(SLEEF_CFLAGS)
# No contraction, so that every processor gives the same bits.
AM_CFLAGS = -std=c11 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -ffp-contract=off -fno-math-errno -ftree-vectorize \
	-fvisibility=hidden -fno-semantic-interposition -fno-plt

# Each subject lists its own files in mk/.
kernel_sources =
extension_sources =
check_PROGRAMS =
include mk/core.am
include mk/rows.am
include mk/values.am
include mk/analyzers.am
include mk/elementwise.am
include mk/arrange.am
include mk/features.am

# The kernel is compiled once, position-independent, and goes into all three products.
AM_LIBTOOLFLAGS = --tag=disable-static
noinst_LTLIBRARIES = libkernel.la
libkernel_la_SOURCES = $(kernel_sources)
libkernel_la_LIBADD = $(SLEEF_LIBS) -lm

lib_LTLIBRARIES = libtkernel.la libsqlite_tensor.la
libtkernel_la_SOURCES =
libtkernel_la_LIBADD = libkernel.la
libtkernel_la_LIBTOOLFLAGS =
libtkernel_la_LDFLAGS = -no-undefined -version-info 0:0:0

libsqlite_tensor_la_SOURCES = $(extension_sources)
libsqlite_tensor_la_CPPFLAGS = $(AM_CPPFLAGS) -DSQLITE_CORE
libsqlite_tensor_la_LIBADD = libkernel.la
libsqlite_tensor_la_LIBTOOLFLAGS = --tag=disable-shared

extensiondir = $(libdir)/sqlite-tensor
extension_LTLIBRARIES = tensor.la
tensor_la_SOURCES = $(extension_sources)
tensor_la_LIBADD = libkernel.la
tensor_la_LDFLAGS = -module -shared -avoid-version -export-symbols-regex '^sqlite3_tensor_'

all-local: tensor.so
tensor.so: tensor.la
	$(AM_V_GEN)rm -f $@ && cp .libs/tensor.so $@
CLEANFILES = tensor.so run-tests

include_HEADERS = include/sqlite_tensor.h include/tkernel.h
tkernelincludedir = $(includedir)/tkernel
tkernelinclude_HEADERS = $(srcdir)/include/tkernel/*.h
pkgconfig_DATA = sqlite-tensor.pc tkernel.pc

# One program for each file of unit tests.
LDADD = libkernel.la $(CMOCKA_LIBS)

# A script, so that the tests can also be run with arguments for pytest.
run-tests: Makefile tensor.so $(check_PROGRAMS)
	$(AM_V_GEN){ echo '#!/bin/sh'; \
	  echo 'export CC="$(CC)" CFLAGS="$(CFLAGS)" TENSOR_EXTENSION="$(abs_builddir)/tensor.so"'; \
	  echo 'cd "$(abs_builddir)" || exit'; \
	  echo 'exec "$(PYTHON)" "$(abs_srcdir)/test/run.py" $(check_PROGRAMS) -- "$$@"'; \
	} >$@ && chmod +x $@

AM_MAKEFLAGS = --no-print-directory
check-local: run-tests
	@./run-tests
