#ifndef TKERNEL_SPARSE_H
#define TKERNEL_SPARSE_H

#include "tensor.h"

#endif
