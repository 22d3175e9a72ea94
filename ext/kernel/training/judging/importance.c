/* How much a model's loss rises when one input is shuffled.
 *
 * Each row is encoded once, and filed under a random key in a tally, which spills. In the order of
 * those keys, each row borrows one input at a time from the row before it, and the first from the
 * last. That shuffles across the whole source at any memory limit, so a sorted source does no harm.
 * An input's features do not depend on the other inputs, so borrowing it is copying them. */
#include "../../base/total.h"
#include "../../keys/hash.h"
#include "../../keys/tally.h"
#include "../metrics.h"
#include "judge.h"

/* It is the tag of the case that has borrowed nothing. Any other tag is an input. */
enum { UNSHUFFLED = -1 };

/* The encoder has rounded the value to float32. */
typedef struct __attribute__((packed, may_alias)) filed_feature {
  uint32_t position;
  float value;
} filed_feature;

typedef struct feature_run {
  const filed_feature *start, *end;
} feature_run;

typedef struct shuffler {
  tk_judge *judge;
  tk_tally rows; /* A key is a random word and then the features; its payload is the truth. */
  tk_array first, last; /* They hold the features of the first and the latest row in that order. */
  double first_truth;
  double loss;    /* It is that of the latest case that has borrowed nothing. */
  tk_array rises; /* It holds a tk_total for each input. */
  tk_array order;
} shuffler;

static tk_status start_shuffler(tk_context *cx, void *state, tk_judge *judge) {
  shuffler *s = state;
  size_t inputs = judge->predictor.input_count;
  s->judge = judge;
  TK_TRY(tk_array_resize(cx, &s->rises, inputs, sizeof(tk_total)));
  return tk_array_resize(cx, &s->order, 2 * inputs, sizeof(tk_sort_item));
}

static void set_filed_truth(void *payload, const void *truth) {
  memcpy(payload, truth, sizeof(double));
}

static tk_status file_encoded_row(tk_context *cx, shuffler *s, double truth) {
  /* The batch needs memory too. */
  static const tk_tally_kind kind = {sizeof(double), set_filed_truth, .sharers = 2};
  const tk_encoder *encoder = &s->judge->predictor.encoder;
  uint64_t word = XXH3_64bits(&s->judge->rows, sizeof s->judge->rows);
  TK_TRY(tk_key_add_bytes(cx, &s->rows.batch, (tk_text){(const char *)&word, sizeof word}));
  for (size_t i = 0; i < encoder->count; i++) {
    filed_feature filed = {(uint32_t)encoder->features[i].position,
                           (float)encoder->features[i].value};
    TK_TRY(tk_key_add_bytes(cx, &s->rows.batch, (tk_text){(const char *)&filed, sizeof filed}));
  }
  return tk_tally_add(cx, &s->rows, &kind, &truth);
}

static tk_status add_shuffled_chunk(tk_context *cx, void *state, const tk_chunk *chunk,
                                    tk_place *place) {
  shuffler *s = state;
  for (place->row = 0; place->row < chunk->count; place->row++) {
    tk_value label;
    double truth = 0;
    TK_TRY(tk_judge_read_row(cx, s->judge, chunk, place, &label, &truth));
    tk_feature_batch_cut(&s->judge->predictor.batch, 0);
    if (label.type != TK_NULL)
      TK_TRY(file_encoded_row(cx, s, truth));
  }
  return TK_OK;
}

static tk_status add_loss_rise(tk_context *cx, void *user, tk_case judged,
                               const tk_verdict *verdict) {
  shuffler *s = user;
  double error = verdict->prediction - judged.truth;
  double loss = tk_judge_classes(s->judge) > 0 ? tk_log_loss(verdict->chance) : error * error;
  if (isinf(loss))
    return TK_FAIL(cx, "a squared error overflows");
  if (judged.tag == UNSHUFFLED)
    s->loss = loss;
  else
    tk_total_add((tk_total *)s->rises.data + judged.tag, tk_real(loss - s->loss));
  return TK_OK;
}

static tk_status judge_joined_runs(tk_context *cx, shuffler *s, const feature_run *runs,
                                   size_t count, tk_case judged) {
  tk_predictor *predictor = &s->judge->predictor;
  predictor->encoder.count = 0;
  for (const feature_run *run = runs; run < runs + count; run++)
    for (const filed_feature *feature = run->start; feature < run->end; feature++)
      TK_TRY(tk_encoder_add(cx, &predictor->encoder, feature->position, feature->value));
  TK_TRY(tk_predictor_add_encoded(cx, predictor));
  return tk_judge_add_case(cx, s->judge, judged, add_loss_rise, s);
}

/* Takes the features before the position `end` off the front of `rest`. */
static feature_run take_feature_run(feature_run *rest, uint32_t end) {
  const filed_feature *start = rest->start;
  while (rest->start < rest->end && rest->start->position < end)
    rest->start++;
  return (feature_run){start, rest->start};
}

static feature_run feature_run_of(const void *bytes, size_t size) {
  return (feature_run){bytes, (const filed_feature *)bytes + size / sizeof(filed_feature)};
}

static bool feature_runs_agree(feature_run a, feature_run b) {
  return a.end - a.start == b.end - b.start &&
         memcmp(a.start, b.start, (size_t)(a.end - a.start) * sizeof *a.start) == 0;
}

/* Judges a row as it is, and then with each input of the latest row that differs from its own. */
static tk_status judge_borrowing_row(tk_context *cx, shuffler *s, feature_run row, double truth) {
  const tk_encoder *encoder = &s->judge->predictor.encoder;
  feature_run rest = row, lender = feature_run_of(s->last.data, s->last.size);
  TK_TRY(judge_joined_runs(cx, s, &row, 1, (tk_case){truth, UNSHUFFLED}));
  for (size_t input = 0; input < encoder->input_count; input++) {
    uint32_t end = encoder->inputs[input].record->offset + encoder->inputs[input].record->width;
    feature_run own = take_feature_run(&rest, end), lent = take_feature_run(&lender, end);
    if (!feature_runs_agree(own, lent))
      TK_TRY(judge_joined_runs(cx, s, (feature_run[]){{row.start, own.start}, lent, rest}, 3,
                               (tk_case){truth, (int64_t)input}));
  }
  return tk_tick(cx, 8 * encoder->input_count);
}

static tk_status keep_filed_features(tk_context *cx, tk_array *copy, tk_text features) {
  TK_TRY(tk_array_grow(cx, copy, features.size));
  memcpy(copy->data, features.bytes, copy->size = features.size);
  return TK_OK;
}

static tk_status visit_shuffled_row(tk_context *cx, void *user, tk_text key, const void *payload) {
  shuffler *s = user;
  double truth = *(const double *)payload;
  tk_text_take(&key, sizeof(uint64_t));
  if (s->first.data) {
    TK_TRY(judge_borrowing_row(cx, s, feature_run_of(key.bytes, key.size), truth));
  } else {
    s->first_truth = truth;
    TK_TRY(keep_filed_features(cx, &s->first, key));
  }
  return keep_filed_features(cx, &s->last, key);
}

static double importance_of(const shuffler *s, size_t input) {
  return tk_total_quotient((const tk_total *)s->rises.data + input, (double)s->judge->rows);
}

/* The greatest importance has the least word. */
static bool load_importance_word(const void *state, tk_sort_item *items, size_t count,
                                 size_t depth) {
  for (size_t i = 0; depth == 0 && i < count; i++)
    items[i].word = (uint64_t)tk_ordinal_of(importance_of(state, items[i].position)) ^ INT64_MAX;
  return depth == 0;
}

static tk_status finish_importance(tk_context *cx, void *state, tk_row_store *rows) {
  shuffler *s = state;
  const tk_predictor *predictor = &s->judge->predictor;
  size_t inputs = predictor->input_count;
  if (s->judge->rows == 0)
    return TK_OK;
  TK_TRY(tk_tally_each(cx, &s->rows, true, visit_shuffled_row, s));
  TK_TRY(judge_borrowing_row(cx, s, feature_run_of(s->first.data, s->first.size), s->first_truth));
  TK_TRY(tk_judge_flush(cx, s->judge, add_loss_rise, s));
  tk_tally_free(cx, &s->rows);
  TK_TRY(tk_sort(cx, s->order.data, inputs, load_importance_word, s));
  for (size_t i = 0; i < inputs; i++) {
    size_t input = ((const tk_sort_item *)s->order.data)[i].position;
    tk_value row[] = {tk_string(predictor->encoder.inputs[input].name),
                      tk_real(importance_of(s, input))};
    TK_TRY(tk_row_store_add(cx, rows, row, (int64_t)i + 1));
  }
  return TK_OK;
}

static void release_importance(tk_context *cx, void *state) {
  shuffler *s = state;
  tk_tally_free(cx, &s->rows);
  tk_array_free(cx, &s->first);
  tk_array_free(cx, &s->last);
  tk_array_free(cx, &s->rises);
  tk_array_free(cx, &s->order);
}

const tk_report_kind tk_importance_report = {.width = 2,
                                             .state_size = sizeof(shuffler),
                                             .start = start_shuffler,
                                             .add = add_shuffled_chunk,
                                             .finish = finish_importance,
                                             .release = release_importance};
