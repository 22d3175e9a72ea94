ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/include $(SLEEF_CFLAGS) $(UTF8PROC_CFLAGS)
# On one line, which ./dev lint reads.
warnings = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
# No contraction, so that every processor gives the same bits.
AM_CFLAGS = -std=c11 $(warnings) $(WERROR) -ffp-contract=off -fno-math-errno -ftree-vectorize \
	-fvisibility=hidden -fno-semantic-interposition -fno-plt

# The lists of files, by directory. A core build leaves out those of learning.
kernel_sources =
extension_sources =
include mk/core.am
if LEARNING
include mk/learning.am
else
AM_CPPFLAGS += -DTK_NO_LEARNING
endif
include mk/tests.am

# The kernel is compiled once, position-independent, and goes into all three products.
AM_LIBTOOLFLAGS = --tag=disable-static
noinst_LTLIBRARIES = libkernel.la
libkernel_la_SOURCES = $(kernel_sources)
libkernel_la_LIBADD = $(SLEEF_LIBS) $(UTF8PROC_LIBS) -lm

lib_LTLIBRARIES = libtkernel.la libsqlite_tensor.la
libtkernel_la_SOURCES =
libtkernel_la_LIBADD = libkernel.la
libtkernel_la_LIBTOOLFLAGS =
libtkernel_la_LDFLAGS = -no-undefined -version-info 1:0:0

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
tkernelinclude_HEADERS = include/tkernel/analyzers.h include/tkernel/arrange.h include/tkernel/base.h \
	include/tkernel/batch.h include/tkernel/elementwise.h include/tkernel/exchange.h \
	include/tkernel/chunk.h include/tkernel/reduce.h include/tkernel/rows.h \
	include/tkernel/sketches.h include/tkernel/sparse.h include/tkernel/tensor.h include/tkernel/text.h
if LEARNING
include_HEADERS += include/tkernel_learning.h
tkernelinclude_HEADERS += include/tkernel/fit.h include/tkernel/model.h \
	include/tkernel/profile.h include/tkernel/train.h
endif
pkgconfig_DATA = sqlite-tensor.pc tkernel.pc

# One program for each file of unit tests.
LDADD = libkernel.la $(CMOCKA_LIBS)

# A script, so that the tests can also be run with arguments for pytest.
run-tests: Makefile tensor.so $(check_PROGRAMS)
	$(AM_V_GEN){ echo '#!/bin/sh'; \
	  echo 'export CC="$(CC)" CFLAGS="$(CFLAGS)" TENSOR_EXTENSION="$(abs_builddir)/tensor.so"'; \
	  echo 'cd "$(abs_builddir)" || exit'; \
	  echo '$(test_environment) exec "$(PYTHON)" "$(abs_srcdir)/test/run.py" \'; \
	  echo '  $(check_PROGRAMS) -- "$$@"'; \
	} >$@ && chmod +x $@

AM_MAKEFLAGS = --no-print-directory
check-local: run-tests
	@./run-tests

amalgamation:
	$(AM_V_GEN)CC="$(CC)" CPPFLAGS="$(CPPFLAGS)" $(PYTHON) -B $(srcdir)/scripts/amalgamate.py $@

# For this machine. ./dev wheel makes one for others.
wheel:
	$(AM_V_GEN)CC="$(CC)" CPPFLAGS="$(CPPFLAGS)" $(PYTHON) -m pip wheel --quiet --no-deps \
	  --wheel-dir dist "$(abs_srcdir)"
.PHONY: amalgamation wheel

clean-local:
	rm -rf amalgamation dist

# Of these directories, what git tracks is distributed. A tarball has no git, so it keeps the list.
EXTRA_DIST = dev setup.cfg pyproject.toml package.json eslint.config.js CHANGELOG.md NOTICES.md \
	.clang-format .clang-tidy
dist-hook:
	(cd $(srcdir) && if test -f MANIFEST; then cat MANIFEST; \
	  else git ls-files --error-unmatch docs examples ext scripts sql test; fi) >$(distdir)/MANIFEST
	while read -r file; do \
	  $(MKDIR_P) "$(distdir)/$${file%/*}" && cp -pf "$(srcdir)/$$file" "$(distdir)/$$file" || exit; \
	done <$(distdir)/MANIFEST
