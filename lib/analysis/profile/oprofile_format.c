// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile/oprofile_format.h"

#include <limits.h>
#include <math.h>

#include "base/must.h"

#define MAGIC "DAE\n"
#define DESCRIPTOR_SIZE 32
#define SLOT_SIZE (sizeof(struct oprofile_node) + sizeof(u32))
#define LEAST_CAPACITY 128

enum {
	AT_VERSION = 4,
	AT_CPU_TYPE = 8,
	AT_UNIT_MASK = 16,
	AT_COUNT = 20,
	AT_IS_KERNEL = 24
};

/* The header is a C struct, so its layout depends on the writer's word size, which it omits. */
static const struct layout {
	u32 version;
	u32 size, cpu_speed, mtime, callee_is_kernel, anonymous_start;
} layouts[] = {
	{ 0x13, 72, 32, 40, 48, 56 }, /* x86-64: the one that we write */
	{ 0x13, 64, 28, 36, 44, 48 }, { 0x12, 88, 32, 40, 48, 64 }, { 0x12, 80, 28, 36, 44, 60 },
	{ 0x11, 88, 32, 40, 48, 64 }, { 0x11, 76, 28, 36, 40, 56 },
};

/* The list was renumbered for version 0x13. */
static const struct {
	int type, old_type;
	const char *name;
} cpus[] = {
	{ 0, 0, "Pentium Pro" },
	{ 1, 1, "PII" },
	{ 2, 2, "PIII" },
	{ 3, 3, "Athlon" },
	{ OPROFILE_TIMER_CPU, OPROFILE_TIMER_CPU, "CPU with timer interrupt" },
	{ 5, 6, "P4 / Xeon" },
	{ 6, 10, "AMD64 processors" },
	{ 7, 11, "P4 / Xeon with 2 hyper-threads" },
	{ 9, 17, "Pentium M (P6 core)" },
	{ 30, 38, "Core Solo / Duo" },
	{ 32, 40, "Core 2" },
	{ 35, 44, "AMD64 family10" },
	{ 41, 52, "Intel Architectural Perfmon" },
	{ 42, 53, "AMD64 family11h" },
	{ 44, 56, "Intel Core/i7" },
	{ 45, 57, "Intel Atom" },
	{ 47, 59, "Intel Nehalem microarchitecture" },
	{ 51, 63, "AMD64 family12h" },
	{ 52, 64, "AMD64 family14h" },
	{ 53, 65, "AMD64 family15h" },
	{ 54, 66, "Intel Westmere microarchitecture" },
	{ 57, 69, "Intel Sandy Bridge microarchitecture" },
	{ 63, 75, "Intel Ivy Bridge microarchitecture" },
	{ 67, 79, "Intel Haswell microarchitecture" },
	{ 69, 81, "AMD64 generic" },
	{ 74, -1, "Intel Silvermont microarchitecture" },
	{ 77, -1, "Intel Broadwell microarchitecture" },
	{ 80, -1, "Intel Skylake microarchitecture" },
	{ 81, -1, "Intel Goldmont microarchitecture" },
	{ 82, -1, "Intel Goldmont Plus microarchitecture" },
	{ 86, -1, "Intel Knights Landing" },
};

const char *oprofile_cpu_name(const struct oprofile_header *header)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		if ((s64)header->cpu_type ==
		    (header->version < 0x13 ? cpus[i].old_type : cpus[i].type))
			return cpus[i].name;
	return "unknown";
}

/* "{root}/PATH", "{kern}/NAME" or "{anon:NAME}/PID.0xSTART.0xEND" */
static bool parse_image(struct oprofile_image *image, const char *text)
{
	const char *rest = strstr(text, "}/"), *range = strrchr(text, '/');
	char *end;

	if (!rest || !rest[2])
		return false;
	if (g_str_has_prefix(text, "{root}/")) {
		*image = (struct oprofile_image){ IMAGE_FILE, g_strdup(rest + 1) };
	} else if (g_str_has_prefix(text, "{kern}/")) {
		*image = (struct oprofile_image){ IMAGE_MODULE, g_strdup(rest + 2) };
	} else if (g_str_has_prefix(text, "{anon")) {
		const char *name = text + strlen("{anon:");

		image->kind = IMAGE_ANONYMOUS;
		image->pid = strtoul(range + 1, &end, 10);
		if (*end != '.')
			return false;
		image->start = strtoull(end + 1, NULL, 16);
		image->path = rest > name && *name == '[' ? g_strndup(name, rest - name) :
							    g_strdup("[anon]");
	}
	return image->path;
}

static bool parse_leaf(struct oprofile_name *name, const char *leaf)
{
	u32 *numbers[] = { &name->count, &name->unit_mask, &name->pid, &name->tid, &name->cpu };
	g_auto(GStrv) parts = g_strsplit(leaf, ".", 0);

	if (g_strv_length(parts) != 1 + ARRAY_SIZE(numbers))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		guint64 number = UINT_MAX;

		if (strcmp(parts[i + 1], "all") &&
		    !g_ascii_string_to_unsigned(parts[i + 1], 10, 0, UINT_MAX, &number, NULL))
			return false;
		*numbers[i] = number;
	}
	name->event = g_strdup(parts[0]);
	return true;
}

/* Ends text at the marker, and returns what follows it; or NULL. */
static char *cut_at(char *text, const char *marker)
{
	char *at = text ? strstr(text, marker) : NULL;

	if (!at)
		return NULL;
	*at = '\0';
	return at + strlen(marker);
}

bool oprofile_name_parse(struct oprofile_name *name, const char *path)
{
	g_autofree char *program = g_path_get_dirname(path), *leaf = g_path_get_basename(path);
	char *image = cut_at(program, "/{dep}/"), *callee = cut_at(image, "/{cg}/");

	*name = (struct oprofile_name){ 0 };
	if (image && parse_leaf(name, leaf) && parse_image(&name->program, program) &&
	    parse_image(&name->image, image) && (!callee || parse_image(&name->callee, callee)))
		return true;
	oprofile_name_free(name);
	return false;
}

void oprofile_name_free(struct oprofile_name *name)
{
	g_free(name->program.path);
	g_free(name->image.path);
	g_free(name->callee.path);
	g_free(name->event);
}

static u32 word_at(const char *data, size_t offset)
{
	u32 word;

	memcpy(&word, data + offset, sizeof(word));
	return word;
}

/* The size that the table's descriptor gives the file, or 0 if there is no descriptor there. */
static u64 size_by(const struct layout *layout, const char *data, size_t size)
{
	u32 capacity, used;

	if (size < layout->size + DESCRIPTOR_SIZE || word_at(data, AT_VERSION) != layout->version)
		return 0;
	capacity = word_at(data, layout->size);
	used = word_at(data, layout->size + sizeof(u32));
	if (capacity & (capacity - 1) || !used || used > capacity)
		return 0;
	return layout->size + DESCRIPTOR_SIZE + (u64)capacity * SLOT_SIZE;
}

static const struct layout *find_layout(const char *data, size_t size)
{
	const struct layout *plausible = NULL;

	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts);
	     layout++) {
		u64 expected = size_by(layout, data, size);

		if (expected == size)
			return layout;
		if (expected && !plausible)
			plausible = layout;
	}
	return plausible;
}

static void parse_header(struct oprofile_header *header, const struct layout *layout,
			 const char *data)
{
	*header = (struct oprofile_header){
		.version = layout->version,
		.cpu_type = word_at(data, AT_CPU_TYPE),
		.is_kernel = word_at(data, AT_IS_KERNEL),
		.callee_is_kernel = word_at(data, layout->callee_is_kernel),
		.mtime = word_at(data, layout->mtime),
	};
	memcpy(&header->cpu_mhz, data + layout->cpu_speed, sizeof(header->cpu_mhz));
	if (!isfinite(header->cpu_mhz) || fabs(header->cpu_mhz) > 1e6)
		header->cpu_mhz = 0;
}

bool oprofile_file_parse(struct oprofile_file *file, const char *data, size_t size,
			 const char *path, struct trust *trust)
{
	const struct layout *layout =
		size > AT_CPU_TYPE && !memcmp(data, MAGIC, 4) ? find_layout(data, size) : NULL;
	size_t first;

	if (!layout) {
		trust_damage(
			trust,
			"%s is damaged at offset 0, or not an x86 sample file of version 0x11 to 0x13; it is left out",
			path);
		return false;
	}
	parse_header(&file->header, layout, data);
	if (size_by(layout, data, size) != size)
		trust_damage(trust, "%s ends at offset %zu, but its table at %llu", path, size,
			     size_by(layout, data, size));
	/* Node 0 is never used. */
	first = min(layout->size + DESCRIPTOR_SIZE + sizeof(struct oprofile_node), size);
	file->nodes = data + first;
	file->nr_nodes = min((size_t)word_at(data, layout->size + sizeof(u32)) - 1,
			     (size - first) / sizeof(struct oprofile_node));
	return true;
}

struct oprofile_node oprofile_file_node(const struct oprofile_file *file, size_t index)
{
	struct oprofile_node node;

	memcpy(&node, file->nodes + index * sizeof(node), sizeof(node));
	return node;
}

static void build_header(char *data, const struct layout *layout,
			 const struct oprofile_header *header)
{
	u32 *words = (u32 *)data;

	memcpy(words, MAGIC, sizeof(*words));
	words[AT_VERSION / 4] = layout->version;
	words[AT_CPU_TYPE / 4] = header->cpu_type;
	words[AT_UNIT_MASK / 4] = header->unit_mask;
	words[AT_COUNT / 4] = header->count;
	words[AT_IS_KERNEL / 4] = header->is_kernel;
	words[layout->callee_is_kernel / 4] = header->callee_is_kernel;
	*(double *)(data + layout->cpu_speed) = header->cpu_mhz;
	*(s64 *)(data + layout->mtime) = header->mtime;
	*(u64 *)(data + layout->anonymous_start) = header->anonymous_start;
	*(u64 *)(data + layout->anonymous_start + sizeof(u64)) = header->callee_anonymous_start;
}

void *oprofile_file_build(const struct oprofile_header *header, const struct map *counts,
			  size_t *size)
{
	u32 capacity = LEAST_CAPACITY, used = 1, *descriptor, *buckets;
	struct oprofile_node *nodes;
	u64 needed = 1;
	char *data;

	map_for_each(counts, slot)
		needed += (slot->value - 1) / UINT_MAX + 1;
	while (capacity <= needed)
		capacity *= 2;
	*size = layouts->size + DESCRIPTOR_SIZE + capacity * SLOT_SIZE;
	data = g_malloc0(*size);
	build_header(data, layouts, header);
	descriptor = (u32 *)(data + layouts->size);
	nodes = (struct oprofile_node *)(data + layouts->size + DESCRIPTOR_SIZE);
	buckets = (u32 *)(nodes + capacity);
	map_for_each(counts, slot) {
		u32 folded = slot->key ^ slot->key >> 32;
		u32 *bucket = &buckets[(folded ^ folded >> 8) & (capacity - 1)];

		/* Readers add up the nodes of one key. */
		for (u64 left = slot->value; left; left -= nodes[used++].count) {
			nodes[used] = (struct oprofile_node){ slot->key, min(left, (u64)UINT_MAX),
							      *bucket };
			*bucket = used;
		}
	}
	descriptor[0] = capacity;
	descriptor[1] = used;
	return data;
}
