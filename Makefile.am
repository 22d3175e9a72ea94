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

noinst_LTLIBRARIES = libkernel.la
libkernel_la_SOURCES = $(kernel_sources)
libkernel_la_LIBADD = $(SLEEF_LIBS) -lm

extensiondir = $(libdir)/sqlite-tensor
extension_LTLIBRARIES = tensor.la
tensor_la_SOURCES = $(extension_sources)
tensor_la_LIBADD = libkernel.la
tensor_la_LDFLAGS = -module -shared -avoid-version -export-symbols-regex '^sqlite3_tensor_'

all-local: tensor.so
tensor.so: tensor.la
	$(AM_V_GEN)rm -f $@ && cp .libs/tensor.so $@
CLEANFILES = tensor.so

# One program for each file of unit tests.
LDADD = libkernel.la $(CMOCKA_LIBS)
