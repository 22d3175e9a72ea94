#ifndef TKERNEL_FIT_H
#define TKERNEL_FIT_H

#include "tensor.h"

#endif
