#ifndef TKERNEL_EXCHANGE_H
#define TKERNEL_EXCHANGE_H

#include "tensor.h"

#endif
