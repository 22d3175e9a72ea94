/* What this x86-64 processor can run. __builtin_cpu_supports would say the same, but it needs a
 * part of the compiler's run-time library that cross-compilers for macOS and Windows lack. */
#include "vector.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <stdatomic.h>

static tk_vector_level ask_processor(void) {
  unsigned eax, ebx, ecx, edx, saved;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE) || !(ecx & bit_FMA) ||
      !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || !(ebx & bit_AVX2))
    return TK_VECTORS_BASELINE;
  /* The operating system must also save the wider registers when it switches threads. */
  const unsigned ymm_state = 0x06, zmm_state = 0xe0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
  if ((saved & ymm_state) != ymm_state)
    return TK_VECTORS_BASELINE;
  return (ebx & bit_AVX512F) && (saved & zmm_state) == zmm_state ? TK_VECTORS_AVX512
                                                                 : TK_VECTORS_AVX2;
}

/* CPUID is slow in a virtual machine, so the answer is kept. Threads that race store the same. */
tk_vector_level tk_processor_vectors(void) {
  static _Atomic tk_vector_level known;
  tk_vector_level level = atomic_load_explicit(&known, memory_order_relaxed);
  if (!level) {
    level = ask_processor();
    atomic_store_explicit(&known, level, memory_order_relaxed);
  }
  return level;
}
#endif
