#ifndef TKERNEL_ARRANGE_H
#define TKERNEL_ARRANGE_H

#include "tensor.h"

#endif
