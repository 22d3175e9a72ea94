/* The two lowest floors in one include: the base's toolbox, and the tensor format over it. */
#ifndef TK_CORE_H
#define TK_CORE_H

#include "../base/memory.h"
#include "../base/number.h"
#include "../base/signature.h"
#include "../base/sort.h"
#include "builder.h"
#include "cast.h"
#include "entries.h"
#include "format.h"
#include "labels.h"
#include "row_form.h"

#endif
