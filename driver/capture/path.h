/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_PATH_H
#define OPKI_CAPTURE_PATH_H

/*
 * A file's path, for the module and for BPF. The walk takes no lock, unlike d_path(), which on a
 * real-time kernel sleeps during a rename or a mount.
 */
#include "record.h"

#define PATH_MAX_NAME 255

/* False if the fields of struct mount are not where the walk expects them. */
capture_inline bool capture_mount_is_valid(struct mount *mount);

/* The size lives in the record, where the verifier does not tell one pass from another. */
capture_inline bool path_add(struct trace_file_name *name, const void *part, u32 part_length)
{
	u64 size = at_most(ring_once(name->size), TRACE_MAX_PATH);
	u64 length = at_most(part_length, PATH_MAX_NAME);

	if (size >= TRACE_MAX_PATH - PATH_MAX_NAME ||
	    !capture_read(name->parts + size, length, part))
		return false;
	name->parts[size + length] = '\0';
	ring_once(name->size) = size + length + 1;
	return true;
}

/* Walks up through the mounts. Only a walk that reaches the root gives an absolute path. */
capture_inline u64 path_walk(struct trace_file_name *name, struct dentry *dentry,
			     struct mount *mount, int max_steps)
{
	ring_once(name->size) = 0;
	for (int step = 0; step < max_steps; step++) {
		struct dentry *parent = peek(dentry->d_parent);
		struct mount *above;

		if (dentry != peek(mount->mnt.mnt_root)) {
			if (!path_add(name, peek(dentry->d_name.name), peek(dentry->d_name.len)) ||
			    parent == dentry)
				break;
			dentry = parent;
			continue;
		}
		if (!capture_mount_is_valid(mount))
			break;
		above = peek(mount->mnt_parent);
		if (above == mount) {
			path_add(name, name->parts, 0);
			break;
		}
		dentry = peek(mount->mnt_mountpoint);
		mount = above;
	}
	return at_most(ring_once(name->size), TRACE_MAX_PATH);
}

#endif
