/* libFuzzer's entry point, for the target that FUZZ_TARGET names. */
#include <stdint.h>
#include <stdlib.h>

#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
  static fuzzer *running;
  if (!running) {
    const char *target = getenv("FUZZ_TARGET");
    running = fuzzer_open(target ? target : "FUZZ_TARGET");
  }
  fuzzer_run(running, input, size);
  return 0;
}
