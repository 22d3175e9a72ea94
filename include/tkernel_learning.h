/* What stands on the kernel of tkernel.h, and follows its rules. A core build has none of it, and
 * does not install this header. */
#ifndef TKERNEL_LEARNING_H
#define TKERNEL_LEARNING_H

#include "tkernel.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "tkernel/fit.h"
#include "tkernel/model.h"
#include "tkernel/profile.h"
#include "tkernel/train.h"

#ifdef __cplusplus
}
#endif

#endif
