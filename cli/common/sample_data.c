// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/common/sample_data.h"

#define DEFAULT_MIN_SAMPLES 10

enum {
	OPT_IBS = SAMPLE_DATA_OPTION_FIRST,
	OPT_VALUES,
	OPT_MIN_SAMPLES
};

const struct option_spec sample_data_options[] = {
	{ OPT_IBS, 0, "ibs", "[RANK]",
	  "IBS data, by latency, cache-misses, tlb-misses, mispredicts..." },
	{ OPT_VALUES, 0, "values", NULL, "The most frequent values that the samples kept" },
	{ OPT_MIN_SAMPLES, 0, "min-samples", "N", "With --values, only rows with so many (10)" },
	{ 0 },
};

int sample_data_option(struct sample_data *data, int id, const struct options *options,
		       struct err *err)
{
	int rank = METRIC_LATENCY;

	if (id == OPT_MIN_SAMPLES)
		return parse_number(options->flag, options->value, 1, ~0U,
				    &data->values.min_samples, err);
	if (id == OPT_VALUES) {
		data->wants_values = true;
		return 0;
	}
	if (options->value)
		rank = parse_choice(options->flag, options->value, ibs_metric_names, err);
	data->wants_ibs = true;
	data->ibs.rank = max(rank, 0);
	return min(rank, 0);
}

static int check(const struct sample_data *data, const struct report *report, bool xml,
		 struct err *err)
{
	const char *flag = data->wants_ibs ? "--ibs" : "--values";

	if (data->values.min_samples && !data->wants_values)
		return fail(err, -EINVAL,
			    "--min-samples is for --values; add that, or leave it out");
	if (data->wants_ibs && data->wants_values)
		return fail(err, -EINVAL, "--ibs and --values cannot be combined; give one");
	if (report->inputs.count != 1)
		return fail(err, -EINVAL, "%s reads one recording; name only one", flag);
	if (xml || report->calls || report->tasks || report->accumulated || report->microseconds ||
	    report->view.sort.count || report->view.threshold)
		return fail(err, -EINVAL,
			    "%s has a layout of its own; leave out --xml, --callgraph, --tasks, "
			    "--accumulated, --time, --sort and --threshold",
			    flag);
	return 0;
}

int sample_data_load(struct sample_data *data, struct report *report, bool xml, struct err *err)
{
	struct profile *profile;
	int ret = check(data, report, xml, err);

	if (ret)
		return ret;
	profile = report->inputs.items[0].profile;
	data->ibs.view = data->values.view = &report->view;
	data->values.min_samples = data->values.min_samples ?: DEFAULT_MIN_SAMPLES;
	ret = data->wants_ibs ? ibs_profile_load(&data->ibs, profile, err) :
				values_load(&data->values, profile, err);
	trust_add(&report->trust, input_trust(profile->input), NULL);
	return ret ?: input_check_filter(profile->input, err);
}

int sample_data_print(FILE *out, const struct sample_data *data, const struct report *report,
		      bool json, struct err *err)
{
	return data->wants_ibs ? ibs_print(out, report, &data->ibs, json, err) :
				 values_print(out, report, &data->values, json, err);
}

void sample_data_free(struct sample_data *data)
{
	ibs_profile_free(&data->ibs);
	values_free(&data->values);
}
