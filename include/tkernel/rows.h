#ifndef TKERNEL_ROWS_H
#define TKERNEL_ROWS_H

#include "tensor.h"

#endif
