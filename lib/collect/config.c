// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/config.h"

int name_list_add(name_list *list, const char *name)
{
	char *copy;

	if (!array_reserve(list, list->count + 1))
		return -ENOMEM;
	copy = strdup(name);
	if (!copy)
		return -ENOMEM;
	list->items[list->count++] = copy;
	return 0;
}

int id_list_add(id_list *ids, u32 id)
{
	if (id_list_has(ids, id))
		return 0;
	if (!array_reserve(ids, ids->count + 1))
		return -ENOMEM;
	ids->items[ids->count++] = id;
	return 0;
}

void name_list_free(name_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	array_free(list);
}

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
	name_list_free(&config->images);
	free(config->vmlinux);
	free(config->kernel_range);
	*config = (struct collect_config){ 0 };
}
