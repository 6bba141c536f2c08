/* Shared by the HMM recursions. Time is sequential, so here the lanes hold states instead of frames. */
#ifndef EV_MARKOV_H
#define EV_MARKOV_H

#include "kernel.h"

#define MAX_STATES 256
#define LOG_ZERO -1e30f

INLINE float *as_floats(vec *vectors) { return (float *)vectors; }

INLINE int32_t column_at(const ev_sequences *sequences, int32_t frame) {
    return sequences->columns ? sequences->columns[frame] : frame;
}

/* The longest sequence's length, or 0 if the arguments do not fit together. */
int32_t longest_valid_sequence(const ev_chain *chain, const ev_sequences *sequences);

/* The forward algorithm in logarithms: slower than the scaled one, but exact whatever the probabilities. */
ev_status log_domain_likelihoods(const ev_chain *chain, const ev_sequences *sequences, double *log_likelihoods,
                                 ev_scratch *scratch);

#endif
