/* xxHash, inlined from its header so that nothing is needed at run time. */
#ifndef TK_HASH_H
#define TK_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
