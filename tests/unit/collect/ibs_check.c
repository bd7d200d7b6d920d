// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/ibs_check.h"

#include "tests/unit/unit.h"

#define HIDDEN (-1)

/* Two nodes of family 10h and a device that is none, as `lspci -xxxx` prints them. */
static const char *verdict(struct northbridges *nodes, int first, int second)
{
	const int controls[] = { first, second, 0 };
	FILE *dump = fopen("pci", "w");
	static struct err err;

	REQUIRE(dump);
	for (int i = 0; i < 3; i++) {
		fprintf(dump, "00:%x.3 Host bridge\n00: 22 10 0%d 12\n", 0x18 + i, i < 2 ? 3 : 4);
		if (controls[i] != HIDDEN)
			fprintf(dump, "1cc: %02x %02x 00 00\n", controls[i] & 0xff,
				controls[i] >> 8);
		fputc('\n', dump);
	}
	fclose(dump);
	northbridges_read(nodes, "pci");
	EXPECT_EQ(nodes->count, 2);
	return northbridges_check(nodes, &err) ? err.message : "";
}

TEST(each_node_must_name_the_same_interrupt)
{
	struct northbridges nodes;

	EXPECT_STR(verdict(&nodes, 0x101, 0x101), "");
	EXPECT_HAS(verdict(&nodes, 0x101, 0), "1 of 2 northbridges give IBS no interrupt");
	EXPECT_HAS(verdict(&nodes, 0x101, 0x102), "different interrupts");
	EXPECT_STR(verdict(&nodes, HIDDEN, HIDDEN), "");
	EXPECT_EQ(nodes.unreadable, 2);
}

TEST(a_failure_of_libpci_does_not_end_the_program)
{
	struct northbridges nodes;

	northbridges_read(&nodes, "missing");
	EXPECT_EQ(nodes.count, 0);
}
