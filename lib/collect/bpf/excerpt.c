// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * libbpf searches all of the kernel's BTF for each structure that the programs read, which is a
 * quarter of a trace's start. This copies those structures, and what they embed, for it to search.
 */
#include <bpf/btf.h>

#include "base/file.h"
#include "base/map.h"
#include "collect/bpf/backend.h"

struct excerpt {
	const struct btf *kernel;
	struct btf *btf;
	int *ids; /* by the kernel's id; 0 until the type is copied */
};

/* libbpf matches our task_struct___old with the kernel's task_struct, so a suffix is ignored. */
static u64 name_key(const struct btf *btf, const struct btf_type *type)
{
	const char *name = btf__name_by_offset(btf, type->name_off);
	const char *suffix = strstr(name, "___");
	u64 key = 0;

	for (; *name && name != suffix; name++)
		key = hash_mix(key, (u8)*name);
	return key;
}

/* Returns the copy's id, or a negative errno. A relocation never follows a pointer. */
static int copy_type(struct excerpt *excerpt, u32 from)
{
	const struct btf_type *type = btf__type_by_id(excerpt->kernel, from);
	int id, part = 0;

	if (!from || excerpt->ids[from])
		return excerpt->ids[from];
	if (btf_is_mod(type) || btf_is_typedef(type))
		return copy_type(excerpt, type->type);
	id = btf_is_ptr(type) ? btf__add_ptr(excerpt->btf, 0) :
				btf__add_type(excerpt->btf, excerpt->kernel, type);
	if (id < 0)
		return id;
	excerpt->ids[from] = id;
	/* Adding a type moves the others, so the copy is looked up afresh. */
	if (btf_is_array(type)) {
		int index = copy_type(excerpt, btf_array(type)->index_type);

		part = index < 0 ? index : copy_type(excerpt, btf_array(type)->type);
		*btf_array(btf__type_by_id(excerpt->btf, id)) =
			(struct btf_array){ part, index, btf_array(type)->nelems };
	}
	for (int i = 0; part >= 0 && btf_is_composite(type) && i < btf_vlen(type); i++) {
		part = copy_type(excerpt, btf_members(type)[i].type);
		btf_members(btf__type_by_id(excerpt->btf, id))[i].type = part;
	}
	return part < 0 ? part : id;
}

static bool is_root(const struct btf_type *type)
{
	return type->name_off && (btf_is_composite(type) || btf_is_any_enum(type));
}

static int copy_roots(struct excerpt *excerpt, const struct btf *ours)
{
	struct map names = { 0 };
	int ret = 0;

	for (u32 id = 1; !ret && id < btf__type_cnt(ours); id++)
		if (is_root(btf__type_by_id(ours, id)))
			ret = map_set(&names, name_key(ours, btf__type_by_id(ours, id)), true);
	for (u32 id = 1, count = btf__type_cnt(excerpt->kernel); ret >= 0 && id < count; id++) {
		const struct btf_type *type = btf__type_by_id(excerpt->kernel, id);

		if (is_root(type) && map_get(&names, name_key(excerpt->kernel, type)))
			ret = copy_type(excerpt, id);
	}
	map_free(&names);
	return min(ret, 0);
}

int bpf_write_excerpt(const struct btf *kernel, const struct btf *ours, int fd)
{
	__auto_free int *ids = calloc(btf__type_cnt(kernel), sizeof(*ids));
	struct excerpt excerpt = { kernel, btf__new_empty(), ids };
	int ret = ids && excerpt.btf ? copy_roots(&excerpt, ours) : -ENOMEM;

	if (!ret) {
		u32 size;
		const void *data = btf__raw_data(excerpt.btf, &size);

		ret = data ? write_all(fd, data, size) : -ENOMEM;
	}
	btf__free(excerpt.btf);
	return ret;
}
