/* The fuzz targets, one for each parser, which libFuzzer and the corpus's replay share. */
#ifndef FUZZ_TARGETS_H
#define FUZZ_TARGETS_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct fuzzer fuzzer;

/* `target` names a file in targets/. */
fuzzer *fuzzer_open(const char *target);
/* Was the input accepted? Aborts on a malformed result, or an error that bad input cannot excuse.
 */
bool fuzzer_run(fuzzer *self, const void *input, size_t size);
void fuzzer_close(fuzzer *self);

#endif
