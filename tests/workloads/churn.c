// SPDX-License-Identifier: GPL-2.0-or-later
/* churn DIRECTORY: in a guest, renames and mounts directories in there until it is killed. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define BURST 20

int main(int argc, char **argv)
{
	/* The mounts end with the namespace, whenever the signal comes. */
	if (argc != 2 || unshare(CLONE_NEWNS) || chdir(argv[1]) || mkdir("one", 0700) ||
	    mkdir("point", 0700))
		err(1, "usage: churn DIRECTORY");
	for (;;) {
		for (int i = 0; i < BURST; i++)
			if (rename("one", "two") || rename("two", "one"))
				err(1, "rename");
		if (mount("one", "point", NULL, MS_BIND, NULL) || umount2("point", MNT_DETACH))
			err(1, "mount");
		/* An emulator with one thread runs the other CPU when this one halts. */
		usleep(1000);
	}
}
