// SPDX-License-Identifier: GPL-2.0-or-later
/* Sections that are stored compressed: with zlib or zstd, or as the xz file of MiniDebugInfo. */
#include <lzma.h>
#include <zstd.h>

#include "symbols/binary.h"

#define COMPRESSED_WITH_ZSTD 2 /* ELFCOMPRESS_ZSTD, which libelf knows only from 0.189 */
/* Far above what real debug data reaches. It stops a small file from claiming all memory. */
#define MAX_RATIO 1024
#define MAX_XZ_MEMORY (256 << 20)
#define MINI_DEBUG_SECTION ".gnu_debugdata"

static struct bytes bytes_of(const Elf_Data *data)
{
	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size } :
				     (struct bytes){ 0 };
}

static bool recall(const struct binary *binary, const char *name, struct bytes *bytes)
{
	GBytes *known =
		binary->decompressed ? g_hash_table_lookup(binary->decompressed, name) : NULL;

	if (known)
		bytes->data = g_bytes_get_data(known, &bytes->size);
	return known;
}

/* Takes over the memory. */
static struct bytes remember(struct binary *binary, const char *name, void *memory, size_t size)
{
	if (!binary->decompressed)
		binary->decompressed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							     (GDestroyNotify)g_bytes_unref);
	g_hash_table_insert(binary->decompressed, g_strdup(name), g_bytes_new_take(memory, size));
	return (struct bytes){ memory, size };
}

static int decompress_zstd(struct binary *binary, const char *name, Elf_Scn *section, u64 size,
			   struct bytes *bytes, struct err *err)
{
	struct bytes packed = bytes_from(bytes_of(elf_rawdata(section, NULL)),
					 binary->is_64 ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr));
	g_autofree void *memory = size / MAX_RATIO <= packed.size ? g_malloc(size) : NULL;

	if (!memory || ZSTD_decompress(memory, size, packed.data, packed.size) != size)
		return fail(err, -EINVAL, "the zstd data of its section %s is damaged", name);
	*bytes = remember(binary, name, g_steal_pointer(&memory), size);
	return 0;
}

/* Before ELF had a flag for compression, ".debug_info" was renamed ".zdebug_info". */
static int read_renamed(struct binary *binary, const char *name, struct bytes *bytes,
			struct err *err)
{
	g_autofree char *renamed = g_strconcat(".z", name + 1, NULL);
	GElf_Shdr header;
	Elf_Scn *section = binary_section(binary, renamed, &header);
	struct bytes stored = bytes_of(elf_getdata(section, NULL));

	if (stored.size >= 4 && !memcmp(stored.data, "ZLIB", 4) &&
	    elf_compress_gnu(section, 0, 0) < 0)
		return fail(err, -EINVAL, "the zlib data of its section %s is damaged", renamed);
	*bytes = bytes_of(elf_getdata(section, NULL));
	return 0;
}

int binary_section_bytes(struct binary *binary, const char *name, struct bytes *bytes,
			 struct err *err)
{
	GElf_Shdr header;
	Elf_Scn *section = binary_section(binary, name, &header);
	GElf_Chdr compression;

	*bytes = (struct bytes){ 0 };
	if (!section)
		return read_renamed(binary, name, bytes, err);
	if (recall(binary, name, bytes))
		return 0;
	if (header.sh_flags & SHF_COMPRESSED) {
		if (!gelf_getchdr(section, &compression))
			return fail(err, -EINVAL, "its compressed section %s is cut short", name);
		if (compression.ch_type == COMPRESSED_WITH_ZSTD)
			return decompress_zstd(binary, name, section, compression.ch_size, bytes,
					       err);
		if (compression.ch_type != ELFCOMPRESS_ZLIB)
			return fail(err, -ENOTSUP,
				    "its section %s is compressed by method %u, not zlib or zstd",
				    name, compression.ch_type);
		if (elf_compress(section, 0, 0) < 0)
			return fail(err, -EINVAL, "the zlib data of its section %s is damaged",
				    name);
	}
	*bytes = bytes_of(elf_getdata(section, NULL));
	return 0;
}

/* For g_free(), or NULL. */
static u8 *decompress_xz(struct bytes packed, size_t *size)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret ret = lzma_stream_decoder(&stream, MAX_XZ_MEMORY, 0);
	g_autofree u8 *memory = NULL;

	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	while (ret == LZMA_OK && stream.total_out / MAX_RATIO <= packed.size) {
		stream.avail_out = stream.total_out + 4 * packed.size;
		memory = g_realloc(memory, stream.total_out + stream.avail_out);
		stream.next_out = memory + stream.total_out;
		ret = lzma_code(&stream, LZMA_FINISH);
	}
	*size = stream.total_out;
	lzma_end(&stream);
	return ret == LZMA_STREAM_END ? g_steal_pointer(&memory) : NULL;
}

int binary_open_mini_debug(struct binary *binary, struct binary **inner, struct err *err)
{
	GElf_Shdr header;
	struct bytes packed =
		bytes_of(elf_rawdata(binary_section(binary, MINI_DEBUG_SECTION, &header), NULL));
	struct bytes file = { 0 };

	*inner = NULL;
	if (!packed.size)
		return 0;
	if (!recall(binary, MINI_DEBUG_SECTION, &file)) {
		size_t size;
		u8 *memory = decompress_xz(packed, &size);

		if (memory)
			file = remember(binary, MINI_DEBUG_SECTION, memory, size);
	}
	*inner = binary_open_memory(file);
	return *inner ? 0 :
			fail(err, -EINVAL, "its section %s is not an xz-compressed ELF file",
			     MINI_DEBUG_SECTION);
}
