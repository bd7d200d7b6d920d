// SPDX-License-Identifier: GPL-2.0-or-later
/* Device-mapper and RAID devices: the I/O on their files, and on the disks below them. */
#include "render/trace/page.h"

struct volume {
	u32 dev;
	struct trace_tally files;
	ARRAY(const struct trace_disk *) disks; /* those that had requests */
};

typedef ARRAY(struct volume) volume_array;

static struct volume *volume_of(volume_array *volumes, u32 dev)
{
	for (size_t i = 0; i < volumes->count; i++)
		if (volumes->items[i].dev == dev)
			return &volumes->items[i];
	array_push(volumes)->dev = dev;
	return &volumes->items[volumes->count - 1];
}

static bool is_volume(const struct ki_names *names, u32 dev)
{
	static const char *const prefixes[] = { "/dev/mapper/", "/dev/dm-", "/dev/md", NULL };

	return starts_with_any(ki_names_disk(names, dev) ?: "", prefixes);
}

static void add_file(struct trace_tally *sum, const struct trace_tally *calls)
{
	sum->total_ns += calls->total_ns;
	for (size_t i = 0; i < ARRAY_SIZE(sum->sums); i++)
		sum->sums[i] += calls->sums[i];
}

static volume_array gather(const struct trace_report *report)
{
	const struct trace_result *result = report->result;
	const struct ki_volume_part *parts;
	size_t count = ki_names_volume_parts(report->names, &parts);
	volume_array volumes = { 0 };

	for (size_t i = 0; i < result->disks.count; i++) {
		const struct trace_disk *disk = result->disks.items[i];

		/* A multipath device has requests of its own. */
		if (is_volume(report->names, disk->dev))
			*array_push(&volume_of(&volumes, disk->dev)->disks) = disk;
		for (size_t j = 0; j < count; j++)
			if (parts[j].disk == disk->dev)
				*array_push(&volume_of(&volumes, parts[j].volume)->disks) = disk;
	}
	tally_for_each(result->totals[TALLY_FILE], calls)
		if (calls->of.file && is_volume(report->names, calls->of.file->dev))
			add_file(&volume_of(&volumes, calls->of.file->dev)->files, calls);
	return volumes;
}

static void fill_disk(struct row *row, const void *item)
{
	const struct trace_disk *disk = item;
	struct trace_disk_op all = trace_disk_total(disk);

	cell_name(row, "dev", "DISK", trace_dev_text(disk->dev).text);
	cell_text(row, "name", "NAME", disk->name);
	cell_count(row, "requests", "REQUESTS", all.count);
	cell_bytes(row, "bytes", "BYTES", all.bytes);
	cell_ns(row, "busy_ns", "BUSY", disk->busy_ns);
	cell_mean(row, "service_mean_ns", "SERVICE", all.service.total, all.service.count);
}

static void fill_volume(struct row *row, const void *item)
{
	static const struct table disks = {
		.key = "disks",
		.title = "",
		.fill = fill_disk,
		.sort = "busy_ns",
		.text_rows = NESTED_ROWS,
	};
	const struct volume *volume = item;

	cell_name(row, "dev", "DEVICE", trace_dev_text(volume->dev).text);
	cell_text(row, "name", "NAME", ki_names_disk(page_of(row)->report->names, volume->dev));
	cells_io(row, &volume->files.io);
	cell_ns(row, "total_ns", "TIME", volume->files.total_ns);
	if (volume->disks.count || row_format(row) != TABLE_TEXT)
		row_list(row, &disks, volume->disks.items, volume->disks.count);
}

static void fill_volumes(struct row *row)
{
	static const struct table table = {
		.key = "volumes",
		.title = "Volumes: the I/O on their files, and all requests to the disks below",
		.fill = fill_volume,
		.item_size = sizeof(struct volume),
		.sort = "total_ns",
		.text_rows = SECTION_ROWS,
	};
	volume_array volumes = gather(page_of(row)->report);

	row_list(row, &table, volumes.items, volumes.count);
	for (size_t i = 0; i < volumes.count; i++)
		array_free(&volumes.items[i].disks);
	array_free(&volumes);
}

const struct trace_section volumes_section = { "volumes", fill_volumes, .only_by_name = true };
