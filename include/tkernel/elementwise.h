#ifndef TKERNEL_ELEMENTWISE_H
#define TKERNEL_ELEMENTWISE_H

#include "tensor.h"

#endif
