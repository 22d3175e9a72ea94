"""Each kind of created table, over a source with the columns k and v."""

KINDS = {
    "treduce": "treduce({}, dims=k, value=v, axes='[]')",
    "tdedup": "tdedup({})",
    "tvocab": "tvocab({}, value=k)",
    "tbatch": "tbatch({}, dense_float=v, carry=k)",
}
