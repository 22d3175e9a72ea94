#ifndef TKERNEL_BATCH_H
#define TKERNEL_BATCH_H

#include "tensor.h"

#endif
