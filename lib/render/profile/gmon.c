// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/profile/gmon.h"

#include <math.h>
#include <stdint.h>
#include <sys/gmon_out.h>

/* gprof can tell no smaller bins apart. Each page that has samples is a histogram of its own. */
#define BIN_SIZE 2
#define PAGE_BINS 2048
#define PAGE_BYTES ((u64)PAGE_BINS * BIN_SIZE)

/* x86 is little-endian, so a number is cut to the size of its field by writing fewer bytes. */
static void put_number(FILE *out, u64 number, size_t size)
{
	fwrite(&number, size, 1, out);
}

static void put_address(FILE *out, const struct flat_profile *flat, u64 address)
{
	put_number(out, address, flat->is_64 ? sizeof(u64) : sizeof(u32));
}

/* A bin has 16 bits, and gprof adds up histograms of the same range. */
static void put_page(FILE *out, const struct flat_profile *flat, u64 start, u64 bins[PAGE_BINS])
{
	const struct gmon_hist_hdr header = { .dimen = "samples", .dimen_abbrev = '1' };
	bool has_more;

	do {
		has_more = false;
		fputc(GMON_TAG_TIME_HIST, out);
		put_address(out, flat, start);
		put_address(out, flat, start + PAGE_BYTES);
		put_number(out, PAGE_BINS, sizeof(header.hist_size));
		put_number(out, 1, sizeof(header.prof_rate));
		fwrite(header.dimen, sizeof(header.dimen), 1, out);
		fputc(header.dimen_abbrev, out);
		for (size_t i = 0; i < PAGE_BINS; i++) {
			u16 part = min(bins[i], (u64)UINT16_MAX);

			put_number(out, part, sizeof(part));
			bins[i] -= part;
			has_more |= bins[i] > 0;
		}
	} while (has_more);
}

/* A function's last byte may share its bin with the next function, to which gprof gives it. */
static u64 binned_address(const struct flat_hit *hit)
{
	bool is_last =
		hit->symbol->size > 1 && hit->address == hit->symbol->start + hit->symbol->size - 1;

	return hit->address - (is_last && hit->address % BIN_SIZE == 0);
}

static void put_histograms(FILE *out, const struct flat_profile *flat)
{
	u64 bins[PAGE_BINS] = {}, written = 0;
	double sum = 0;

	for (size_t i = 0; i < flat->hits.count; i++) {
		u64 address = binned_address(&flat->hits.items[i]), rounded;

		/* Rounding the running sum keeps the many small weights of a function. */
		sum += flat->hits.items[i].samples;
		rounded = llround(sum);
		bins[address % PAGE_BYTES / BIN_SIZE] += rounded - written;
		written = rounded;
		if (i + 1 == flat->hits.count ||
		    binned_address(&flat->hits.items[i + 1]) / PAGE_BYTES != address / PAGE_BYTES)
			put_page(out, flat, address - address % PAGE_BYTES, bins);
	}
}

void gmon_write(FILE *out, const struct flat_profile *flat)
{
	struct gmon_hdr header = { .version = { GMON_VERSION } };

	memcpy(header.cookie, GMON_MAGIC, sizeof(header.cookie));
	fwrite(&header, sizeof(header), 1, out);
	put_histograms(out, flat);
	for (size_t i = 0; i < flat->arcs.count; i++) {
		const struct flat_arc *arc = &flat->arcs.items[i];

		fputc(GMON_TAG_CG_ARC, out);
		put_address(out, flat, arc->call_site);
		put_address(out, flat, arc->callee);
		put_number(out, llround(fmin(fmax(arc->samples, 1), UINT32_MAX)), sizeof(u32));
	}
}
