/* libFuzzer's entry point, for the target that FUZZ_TARGET names. */
#include <stdint.h>
#include <stdlib.h>

#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

static fuzzer *running;

static void close_fuzzer(void) {
  fuzzer_close(running);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
  if (!running) {
    const char *target = getenv("FUZZ_TARGET");
    running = fuzzer_open(target ? target : "FUZZ_TARGET");
    (void)atexit(close_fuzzer);
  }
  fuzzer_run(running, input, size);
  return 0;
}
