// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>

#include "base/file.h"
#include "recording/dir.h"
#include "tests/unit/unit.h"

static struct err err;

/* ./inside holds links to the file ./outside/secret and to its folder. */
static void plant_links(struct dir *inside)
{
	__auto_dir struct dir top = DIR_CLOSED;

	REQUIRE(!dir_open(&top, ".", false, &err));
	REQUIRE(!dir_replace_file(&top, "outside/secret", "kept", 4, &err));
	REQUIRE(!dir_open_sub(inside, &top, "inside", true, &err));
	REQUIRE(!symlink("../outside/secret", "inside/file"));
	REQUIRE(!symlink("../outside", "inside/folder"));
	REQUIRE(!link("outside/secret", "inside/hard"));
}

static void expect_secret_intact(void)
{
	char line[16] = "";

	EXPECT_EQ(file_read_line("outside/secret", line, sizeof(line)), 0);
	EXPECT_STR(line, "kept");
}

TEST(nothing_is_opened_through_a_link)
{
	__auto_dir struct dir inside = DIR_CLOSED;
	struct dir sub;

	plant_links(&inside);
	REQUIRE(!mkfifo("inside/fifo", 0600));
	EXPECT_EQ(dir_open_file(&inside, "file", &err), -ELOOP);
	EXPECT_HAS(err.message, "remove the link");
	EXPECT_EQ(dir_open_file(&inside, "folder/secret", &err), -ELOOP);
	EXPECT_EQ(dir_open_file(&inside, "../outside/secret", &err), -EXDEV);
	EXPECT_EQ(dir_open_file(&inside, "/etc/passwd", &err), -ENOENT);
	EXPECT_EQ(dir_open_file(&inside, "fifo", &err), -ENXIO);
	EXPECT_EQ(dir_open_sub(&sub, &inside, "folder", true, &err), -ELOOP);
	EXPECT_EQ(dir_update_file(&inside, "file", &err), -ELOOP);
	EXPECT_EQ(dir_update_file(&inside, "hard", &err), -EMLINK);
	EXPECT_EQ(dir_create_file(&inside, "folder/secret", &err), -ELOOP);
	expect_secret_intact();
}

TEST(writing_and_removing_affect_the_link_alone)
{
	__auto_dir struct dir inside = DIR_CLOSED, top = DIR_CLOSED;
	__auto_close int fd = -1;

	plant_links(&inside);
	fd = dir_create_file(&inside, "hard", &err);
	EXPECT_EQ(write_all(fd, "lost", 4), 0);
	EXPECT_EQ(dir_replace_file(&inside, "file", "lost", 4, &err), 0);
	REQUIRE(!dir_open(&top, ".", false, &err));
	EXPECT_EQ(dir_remove(&top, "inside", &err), 0);
	EXPECT(access("inside", F_OK));
	expect_secret_intact();
}

TEST(what_is_created_is_private_to_the_owner)
{
	__auto_dir struct dir top = DIR_CLOSED;
	struct stat st;

	REQUIRE(!dir_open(&top, ".", false, &err));
	top.uid = geteuid() ?: 65534;
	REQUIRE(!dir_replace_file(&top, "a/b", "", 0, &err));
	EXPECT(!stat("a", &st) && (st.st_mode & 0777) == 0700 && st.st_uid == top.uid);
	EXPECT(!stat("a/b", &st) && (st.st_mode & 0777) == 0600 && st.st_uid == top.uid);
}
