/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CLI_SAMPLE_DATA_H
#define OPKI_CLI_SAMPLE_DATA_H

/* opreport's reports on what samples carry besides a stack: --ibs and --values. */
#include "base/options.h"
#include "render/profile/ibs.h"
#include "render/profile/values.h"

#define SAMPLE_DATA_OPTION_FIRST (OPTION_FIRST_SHARED + 700)
extern const struct option_spec sample_data_options[];

/* All zeros asks for neither. */
struct sample_data {
	bool wants_ibs, wants_values;
	struct ibs_profile ibs;
	struct values values;
};

static inline bool sample_data_wanted(const struct sample_data *data)
{
	return data->wants_ibs || data->wants_values || data->values.min_samples;
}

int sample_data_option(struct sample_data *data, int id, const struct options *options,
		       struct err *err);
/* In place of loading the report's inputs, which must be open. */
int sample_data_load(struct sample_data *data, struct report *report, bool xml, struct err *err);
int sample_data_print(FILE *out, const struct sample_data *data, const struct report *report,
		      bool json, struct err *err);
void sample_data_free(struct sample_data *data);

#endif
