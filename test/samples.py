"""Hypothesis strategies for small arrays of any dtype, dense and sparse."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from support import DTYPES


@st.composite
def arrays(draw, dtypes=tuple(DTYPES[1:]), shape=None, min_side=0):
    """Text is an array of objects; floats include NaN, infinities and -0.0."""
    dtype = draw(st.sampled_from(dtypes))
    if shape is None:
        shape = draw(hnp.array_shapes(min_dims=1, max_dims=4, min_side=min_side, max_side=3))
    if dtype == "text":
        return draw(hnp.arrays(object, shape, elements=st.text(max_size=3)))
    return draw(hnp.arrays(np.dtype(dtype), shape))


@st.composite
def masked(draw, dense_arrays, sparse=None):
    """An array and the mask of its stored entries, which is None for a dense tensor."""
    array = draw(dense_arrays)
    if sparse is None:
        sparse = draw(st.booleans())
    return array, draw(hnp.arrays(bool, array.shape)) if sparse else None
