// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the kernel's symbols, ready to map, so that a short recording need not wait for them. */
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/map.h"
#include "collect/machine/kallsyms.h"
#include "recording/dir.h"
#include "recording/kallsyms.h"
#include "recording/ki/checksum.h"

#define CACHE_DIRECTORY "/run/opki-cache"
#define CACHE_NAME "kallsyms.1"
/* Per-CPU variables may come first, at addresses from zero. */
#define LINES_TO_AN_ADDRESS 8

/* The symbols follow, and then their names. */
struct cache_header {
	u64 key;
	u64 text_start, text_end;
	u32 count;
	u32 names_size;
};

static bool addresses_are_shown(void)
{
	__auto_fclose FILE *file = fopen(KALLSYMS_PATH, "re");
	struct kallsyms_line parsed;
	struct statfs filesystem;
	char line[1024];

	/* A container may have mounted another file in its place. */
	if (!file || fstatfs(fileno(file), &filesystem) || filesystem.f_type != PROC_SUPER_MAGIC)
		return false;
	for (int i = 0; i < LINES_TO_AN_ADDRESS && fgets(line, sizeof(line), file); i++)
		if (kallsyms_parse_line(line, &parsed))
			return true;
	return false;
}

/* Changes with the boot, and with the name or address of any module. 0 if it cannot be told. */
static u64 kernel_key(void)
{
	__auto_fclose FILE *modules = fopen("/proc/modules", "re");
	char line[4096];
	u64 key;

	if (file_read_line("/proc/sys/kernel/random/boot_id", line, sizeof(line)))
		return 0;
	key = hash_mix(sizeof(long), ki_checksum(line, strlen(line)));
	while (modules && fgets(line, sizeof(line), modules)) {
		const char *address = strstr(line, " 0x") ?: "";

		key = hash_mix(key, ki_checksum(line, strcspn(line, " ")));
		key = hash_mix(key, ki_checksum(address, strlen(address)));
	}
	return key;
}

/* Kernel addresses are secret, and the cache is believed without a check of each entry. */
static bool open_private(struct dir *dir)
{
	struct stat status;
	struct err ignored;

	mkdir(CACHE_DIRECTORY, 0700);
	return !dir_open(dir, CACHE_DIRECTORY, false, &ignored) && !fstat(dir->fd, &status) &&
	       !status.st_uid && !(status.st_mode & 077);
}

static bool map_cache(struct kallsyms *table, const struct dir *dir, u64 key)
{
	struct err ignored;
	__auto_close int fd = dir_open_file(dir, CACHE_NAME, &ignored);
	struct cache_header header;
	u64 size;
	u8 *data;

	if (fd < 0 || read_all(fd, &header, sizeof(header)) != sizeof(header) || header.key != key)
		return false;
	size = sizeof(header) + (u64)header.count * sizeof(struct kallsym) + header.names_size;
	if (lseek(fd, 0, SEEK_END) != (off_t)size)
		return false;
	data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return false;
	table->mapping = data;
	table->mapping_size = size;
	table->symbols.items = (void *)(data + sizeof(header));
	table->symbols.count = header.count;
	table->text = (char *)(table->symbols.items + header.count);
	table->text_start = header.text_start;
	table->text_end = header.text_end;
	return true;
}

static bool comes_and_goes(const char *name)
{
	const char *module = strchr(name, '\t');

	return module && (!strcmp(module, "\t[bpf]") || strstr(module, "[__builtin__"));
}

static void save_cache(const struct kallsyms *table, const struct dir *dir, u64 key)
{
	struct cache_header header = { key, table->text_start, table->text_end };
	__auto_free u8 *data = NULL;
	struct kallsym *symbols;
	char *names, *end;
	struct err ignored;

	for (size_t i = 0; i < table->symbols.count; i++) {
		const char *name = kallsyms_name(table, &table->symbols.items[i]);

		header.count += !comes_and_goes(name);
		header.names_size += comes_and_goes(name) ? 0 : strlen(name) + 1;
	}
	data = calloc(1, sizeof(header) + header.count * sizeof(*symbols) + header.names_size);
	if (!data)
		return;
	symbols = mempcpy(data, &header, sizeof(header));
	end = names = (char *)(symbols + header.count);
	for (size_t i = 0; i < table->symbols.count; i++) {
		const struct kallsym *symbol = &table->symbols.items[i];

		if (comes_and_goes(kallsyms_name(table, symbol)))
			continue;
		*symbols++ = (struct kallsym){ symbol->address, end - names, symbol->type };
		end = stpcpy(end, kallsyms_name(table, symbol)) + 1;
	}
	dir_replace_file(dir, CACHE_NAME, data, (u8 *)end - data, &ignored);
}

int kallsyms_load(struct kallsyms *table, struct err *err)
{
	__auto_dir struct dir dir = DIR_CLOSED;
	u64 key = !geteuid() && addresses_are_shown() && open_private(&dir) ? kernel_key() : 0;
	int ret;

	if (key && map_cache(table, &dir, key))
		return 0;
	ret = kallsyms_read(table, err);
	if (!ret && key && table->symbols.count && kernel_key() == key)
		save_cache(table, &dir, key);
	return ret;
}
