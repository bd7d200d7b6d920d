// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/config.h"

void collect_config_free(struct collect_config *config)
{
	array_free(&config->filter.pids);
	array_free(&config->filter.tids);
	free(config->filter.cgroup);
	array_free(&config->filter.cpus);
	array_free(&config->filter.devs);
	array_free(&config->filter.ignored_syscalls64);
	array_free(&config->filter.ignored_syscalls32);
	name_list_free(&config->events);
	name_list_free(&config->values);
	name_list_free(&config->probes);
	name_list_free(&config->images);
	free(config->vmlinux);
	free(config->kernel_range);
	*config = (struct collect_config){ 0 };
}
