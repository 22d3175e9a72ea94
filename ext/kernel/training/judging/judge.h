/* A judge holds a model's answers against a source's labels. It scores through the ordinary
 * predictor, a batch at a time, so it takes any model whose fit has a label. */
#ifndef TK_JUDGE_H
#define TK_JUDGE_H

#include "../../models/labels.h"

/* Start it as {0}. The predictor must not move, and so neither may this. */
typedef struct tk_judge {
  tk_predictor predictor;
  tk_label_reader labels;
  bool gives_probabilities; /* Otherwise a classifier's margins are taken for log-odds. */

  /* The caller sets these before the first row. */
  tk_workers *workers;
  const int *input_places; /* They are the columns of a chunk that hold the inputs. */
  int label_place;

  int64_t rows, unknown_rows; /* They count the labels, and those that are none of the classes. */
  tk_phrase first_unknown;
  int64_t last_tag; /* It is that of the latest case to be judged, which an error is about. */
  tk_array values, cases;
  tk_buffer prediction;
} tk_judge;

/* A case is a row of the predictor's batch, with its right answer. */
typedef struct tk_case {
  double truth; /* It is the label of a regression, or else the number of a class or -1. */
  int64_t tag;  /* It is the caller's own. */
} tk_case;

typedef struct tk_verdict {
  double prediction; /* For classes it is the probability of the second. */
  double chance;     /* It is the probability that a classifier gave to the truth. */
  size_t likeliest;
} tk_verdict;

typedef tk_status (*tk_verdict_visitor)(tk_context *cx, void *user, tk_case judged,
                                        const tk_verdict *verdict);

/* Close it even if this fails. */
tk_status tk_judge_open(tk_context *cx, tk_judge *judge, tk_text model, tk_tokenizers tokenizers);
void tk_judge_close(tk_context *cx, tk_judge *judge);

static inline size_t tk_judge_classes(const tk_judge *judge) {
  return judge->predictor.model.header.classes;
}

/* Reads the row at `place`. Unless *label is NULL, the row's features are then in the encoder, and
 * are the last row of the batch. */
tk_status tk_judge_read_row(tk_context *cx, tk_judge *judge, const tk_chunk *chunk, tk_place *place,
                            tk_value *label, double *truth);
/* Fails if there were labels, and none was one of the model's classes. */
tk_status tk_judge_check_labels(tk_context *cx, const tk_judge *judge);

/* Makes the batch's last row a case. If that fills the batch, it does as tk_judge_flush. */
tk_status tk_judge_add_case(tk_context *cx, tk_judge *judge, tk_case added,
                            tk_verdict_visitor visit, void *user);
/* Scores the batch, visits its cases in order, and empties it. */
tk_status tk_judge_flush(tk_context *cx, tk_judge *judge, tk_verdict_visitor visit, void *user);

/* A report is the rows that some way of judging makes of a source. */
typedef struct tk_report_kind {
  int width;         /* It counts the columns of the rows. */
  size_t state_size; /* The state starts as zeros. */
  tk_status (*start)(tk_context *cx, void *state, tk_judge *judge);
  tk_sink add;
  tk_status (*finish)(tk_context *cx, void *state, tk_row_store *rows);
  void (*release)(tk_context *cx, void *state);
} tk_report_kind;

/* Its rows are a metric, a class, a value and a baseline. */
extern const tk_report_kind tk_evaluation_report;
/* Its rows are an input's name and its importance. */
extern const tk_report_kind tk_importance_report;

#endif
