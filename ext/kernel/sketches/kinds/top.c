/* A sketch of top values, after Misra and Gries.
 *
 * A value earns its weight as credit. When there are too many values, the `size` with the most
 * credit stay, and all pay what the next one had. A payment takes size + 1 times as much out of the
 * total, so no value ever loses more than total / (size + 1). The count that is reported is not the
 * credit but all that was seen since the value entered, which is exact for one that never left. */
#include "../../analyzers/selection.h"
#include "../../base/total.h"
#include "../../keys/tally.h"
#include "top_counters.h"

/* The tally grows to this many times `size`, and more, so that few values share each pruning. */
enum { TOP_GROWTH = 4, TOP_HEADROOM = 1024 };

typedef struct top_tally {
  tk_total count;
  double credit;
} top_tally;

typedef struct top_sketch {
  size_t size;
  int flags;
  tk_tally tally;
  /* The first stored sketch is kept as it is, and joins the tally only when this one is stored. It
   * is in order, so adding a few values to it takes no hashing and no sort of its own. */
  tk_array first_body;
  tk_top_reader first;
  tk_array counters, credits; /* These are scratch. */
} top_sketch;

/* The later tally is of one number, since the table never spills. */
static void merge_top_tallies(void *payload, const void *later) {
  top_tally *held = payload;
  const top_tally *added = later;
  if (added->count.mode == TK_TOTAL_EXACT)
    tk_total_add(&held->count, tk_integer((int64_t)added->count.low));
  else
    tk_total_add(&held->count, tk_real(added->count.sum));
  held->credit += added->credit;
}

static const tk_tally_kind top_tally_kind = {.payload_size = sizeof(top_tally),
                                             .merge = merge_top_tallies};

static tk_status top_sketch_start(tk_context *cx, void *state, tk_value size) {
  top_sketch *sketch = state;
  sketch->size = (size_t)size.integer;
  sketch->first_body.holds_value = true;
  TK_TRY(tk_tally_start(cx, &sketch->tally, &top_tally_kind));
  sketch->tally.keys.may_spill = false;
  return TK_OK;
}

/* What each value pays, and how many of those with just that much stay all the same. */
typedef struct top_toll {
  double credit;
  size_t ties;
} top_toll;

/* Says whether the toll is this credit. */
static bool try_top_toll(const top_sketch *sketch, int64_t ordinal, size_t count, top_toll *toll) {
  const int64_t *ordinals = sketch->credits.data;
  size_t above = 0, equal = 0;
  for (size_t i = 0; i < count; i++) {
    above += ordinals[i] > ordinal;
    equal += ordinals[i] == ordinal;
  }
  *toll = (top_toll){tk_ordinal_real(ordinal), sketch->size - above};
  return above <= sketch->size && above + equal > sketch->size;
}

/* The credits lie `stride` bytes apart, and there are more of them than may stay. */
static tk_status find_top_toll(tk_context *cx, top_sketch *sketch, const double *first,
                               size_t stride, size_t count, top_toll *toll) {
  TK_TRY(tk_array_reserve(cx, &sketch->credits, count * sizeof(int64_t)));
  int64_t *ordinals = sketch->credits.data, rank = (int64_t)(count - sketch->size - 1);
  for (size_t i = 0; i < count; i++)
    ordinals[i] = tk_ordinal_of(*(const tk_f64 *)((const char *)first + i * stride) + 0.0);
  sketch->flags |= TK_TOP_INEXACT;
  /* Without weights, it is most often the credit of a value that was seen once. */
  if (try_top_toll(sketch, tk_ordinal_of(1), count, toll))
    return TK_OK;
  TK_TRY(tk_select_ranks(cx, ordinals, count, &rank, 1));
  try_top_toll(sketch, ordinals[rank], count, toll);
  return isfinite(toll->credit) ? TK_OK : tk_fail_top_overflow(cx);
}

/* Says whether the value stays. One that does not is left with a negative credit. */
TK_INLINE bool pay_top_toll(top_toll *toll, double *credit) {
  bool tie_stays = *credit == toll->credit && toll->ties > 0;
  bool stays = *credit > toll->credit || tie_stays;
  toll->ties -= tie_stays;
  *credit = stays ? *credit - toll->credit : -1;
  return stays;
}

static bool top_tally_stays(const void *payload, const void *unused) {
  (void)unused;
  return ((const top_tally *)payload)->credit >= 0;
}

static tk_status prune_top_tally(tk_context *cx, top_sketch *sketch) {
  tk_keys *keys = &sketch->tally.keys;
  top_toll toll;
  TK_TRY(find_top_toll(cx, sketch, &((top_tally *)tk_keys_payload(keys, 0))->credit,
                       sizeof(tk_stored_key) + sizeof(top_tally), keys->count, &toll));
  for (size_t i = 0; i < keys->count; i++)
    pay_top_toll(&toll, &((top_tally *)tk_keys_payload(keys, i))->credit);
  tk_keys_retain(keys, top_tally_stays, NULL);
  return TK_OK;
}

TK_INLINE tk_status tally_top_value(tk_context *cx, top_sketch *sketch, const tk_value *value,
                                    const top_tally *tally) {
  TK_TRY(tk_key_add_value(cx, &sketch->tally.batch, value, true));
  TK_TRY(tk_tally_add(cx, &sketch->tally, &top_tally_kind, tally));
  bool full = sketch->tally.keys.count >= TOP_GROWTH * sketch->size + TOP_HEADROOM;
  return full ? prune_top_tally(cx, sketch) : TK_OK;
}

static tk_status tally_top_counter(tk_context *cx, top_sketch *sketch,
                                   const tk_top_counter *counter) {
  top_tally tally = {.credit = counter->credit};
  tk_total_add(&tally.count, counter->count);
  if (counter->count.type == TK_REAL)
    sketch->flags |= TK_TOP_REAL;
  return tally_top_value(cx, sketch, &counter->value, &tally);
}

static tk_status top_sketch_add(tk_context *cx, void *state, const tk_value *value,
                                const tk_value *weight) {
  static const top_tally once = {.count = {.low = 1, .count = 1}, .credit = 1};
  if (!weight)
    return tally_top_value(cx, state, value, &once);
  return tally_top_counter(cx, state, &(tk_top_counter){*value, *weight, tk_number_real(*weight)});
}

static tk_status top_sketch_merge(tk_context *cx, void *state, const tk_stored_sketch *stored,
                                  const tk_value *weight) {
  top_sketch *sketch = state;
  tk_top_reader reader;
  TK_TRY(tk_top_reader_open(cx, stored, &reader));
  sketch->flags |= reader.flags;
  if (sketch->first.left == 0 && !weight) {
    TK_TRY(tk_array_append(cx, &sketch->first_body, reader.rest.bytes, reader.rest.size));
    sketch->first = reader;
    sketch->first.rest.bytes = sketch->first_body.data;
    return TK_OK;
  }
  while (reader.left > 0) {
    TK_TRY(tk_top_reader_next(cx, &reader));
    tk_top_counter counter = reader.counter;
    if (weight)
      TK_TRY(tk_top_counter_weigh(cx, &counter, *weight));
    TK_TRY(tally_top_counter(cx, sketch, &counter));
  }
  return TK_OK;
}

/* Joins the first sketch and the tally, both in the order of their values. */
typedef struct top_join {
  bool real;
  tk_top_reader first;
  bool first_waits; /* Its last counter has yet to be joined. */
  tk_top_counter *counters;
  size_t count;
} top_join;

static tk_status advance_top_join(tk_context *cx, top_join *join) {
  join->first_waits = join->first.left > 0;
  return join->first_waits ? tk_top_reader_next(cx, &join->first) : TK_OK;
}

/* The tally never spills, so its keys last beyond the visit. */
static tk_status join_top_tally(tk_context *cx, void *user, tk_text key, const void *payload) {
  top_join *join = user;
  top_tally tally = *(const top_tally *)payload;
  tk_value value = tk_key_take_value(&key, true, NULL);
  while (join->first_waits) {
    int order = tk_compare_top_values(&join->first.counter.value, &value);
    if (order > 0)
      break;
    if (order < 0) {
      join->counters[join->count++] = join->first.counter;
    } else {
      tk_total_add(&tally.count, join->first.counter.count);
      tally.credit += join->first.counter.credit;
    }
    TK_TRY(advance_top_join(cx, join));
  }
  tk_top_counter *counter = &join->counters[join->count++];
  *counter = (tk_top_counter){value, tk_real(tk_total_quotient(&tally.count, 1)), tally.credit};
  if (!join->real)
    return tk_total_value(cx, &tally.count, &counter->count);
  return isfinite(counter->count.real) ? TK_OK : tk_fail_top_overflow(cx);
}

static tk_status top_sketch_store(tk_context *cx, void *state, tk_buffer *out, bool *exact) {
  top_sketch *sketch = state;
  TK_TRY(tk_tally_flush(cx, &sketch->tally));
  size_t most = sketch->tally.keys.count + sketch->first.left;
  TK_TRY(tk_array_reserve(cx, &sketch->counters, tk_multiply_sizes(most, sizeof(tk_top_counter))));
  top_join join = {sketch->flags & TK_TOP_REAL, sketch->first, false, sketch->counters.data, 0};
  TK_TRY(advance_top_join(cx, &join));
  TK_TRY(tk_tally_each(cx, &sketch->tally, true, join_top_tally, &join));
  while (join.first_waits) {
    join.counters[join.count++] = join.first.counter;
    TK_TRY(advance_top_join(cx, &join));
  }
  if (join.count > sketch->size) {
    top_toll toll;
    size_t count = join.count;
    TK_TRY(find_top_toll(cx, sketch, &join.counters->credit, sizeof *join.counters, count, &toll));
    join.count = 0;
    for (size_t i = 0; i < count; i++)
      if (pay_top_toll(&toll, &join.counters[i].credit))
        join.counters[join.count++] = join.counters[i];
  }
  *exact = !(sketch->flags & TK_TOP_INEXACT);
  return tk_top_counters_store(cx, sketch->flags, join.counters, join.count, out);
}

static void top_sketch_release(tk_context *cx, void *state) {
  top_sketch *sketch = state;
  tk_tally_free(cx, &sketch->tally);
  tk_array_free(cx, &sketch->first_body);
  tk_array_free(cx, &sketch->counters);
  tk_array_free(cx, &sketch->credits);
}

const tk_sketch_kind tk_top_sketch = {.name = "top",
                                      .options =
                                          TK_OPTIONS(TK_INTEGER_OPTION("size", 1, 1000000, 1000)),
                                      .takes_weights = true,
                                      .state_size = sizeof(top_sketch),
                                      .start = top_sketch_start,
                                      .add = top_sketch_add,
                                      .merge = top_sketch_merge,
                                      .store = top_sketch_store,
                                      .release = top_sketch_release};
