// SPDX-License-Identifier: GPL-2.0-or-later
/* One text as every side file. */
#include "recording/ki/names.h"
#include "tests/fuzz/fuzz.h"

static const char *const side_files[] = { "uname-a.t",	 "ps-eLf.t",	   "lsof.t",
					  "files.t",	 "ll_R_dev_all.t", "proc_cgroup.t",
					  "docker_ps.t", "pci.t",	   "cpuinfo.t",
					  "mpsched.t" };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char folder[] = "/tmp/ki-fuzz.XXXXXX", tag[] = "t";
	struct recording recording = { .trace.tag = tag };
	struct dir *dir = &recording.dir;
	struct err err;
	u32 dev;

	if (!mkdtemp(folder) || dir_open(dir, folder, false, &err))
		abort();

	__auto_close int fd = dir_create_file(dir, side_files[0], &err);

	if (write_all(fd, data, size))
		abort();
	for (size_t i = 1; i < ARRAY_SIZE(side_files); i++)
		if (linkat(dir->fd, side_files[0], dir->fd, side_files[i], 0))
			abort();

	__cleanup(cleanup_ki_names) struct ki_names *names = ki_names_load(&recording);

	ki_names_find_disk(names, "sda", &dev);
	ki_names_inode(names, 1, 1, 1);
	ki_names_container(names, ki_names_cgroup(names, 1));
	for (size_t i = 0; i < ARRAY_SIZE(side_files); i++)
		unlinkat(dir->fd, side_files[i], 0);
	dir_close(dir);
	rmdir(folder);
	return 0;
}
