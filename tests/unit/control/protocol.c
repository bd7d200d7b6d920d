// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/protocol.h"
#include "tests/unit/unit.h"

static struct message message;

TEST(a_message_arrives_whole)
{
	int ends[2];

	REQUIRE(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	EXPECT_EQ(message_send(ends[0], (struct message_header){ 0, REPLY_FAILED, -EBUSY }, "why"),
		  0);
	EXPECT_EQ(message_receive(ends[1], &message), 0);
	EXPECT_EQ(message.header.kind, REPLY_FAILED);
	EXPECT_EQ(message.header.code, -EBUSY);
	EXPECT_STR(message.text, "why");
	EXPECT_EQ(peer_user(ends[1]), geteuid());
	close(ends[0]);
	EXPECT_EQ(message_receive(ends[1], &message), -EPIPE);
	close(ends[1]);
}

TEST(short_long_and_foreign_packets_are_refused)
{
	static union {
		struct message_header header;
		char bytes[sizeof(struct message) + 8];
	} packet = { { PROTOCOL_VERSION, REQUEST_STATUS } };
	int ends[2];

	REQUIRE(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	REQUIRE(write(ends[0], &packet, sizeof(packet.header) - 1) > 0);
	REQUIRE(write(ends[0], &packet, sizeof(packet)) > 0);
	packet.header.version++;
	REQUIRE(write(ends[0], &packet, sizeof(packet.header)) > 0);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(message_receive(ends[1], &message), -EPROTO);
	close(ends[0]);
	close(ends[1]);
}
