#ifndef TKERNEL_REDUCE_H
#define TKERNEL_REDUCE_H

#include "tensor.h"

#endif
