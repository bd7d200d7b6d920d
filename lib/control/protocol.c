// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/protocol.h"

int message_send(int fd, struct message_header header, const char *text)
{
	struct iovec parts[] = { { &header, sizeof(header) }, { (char *)text, strlen(text) } };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };

	if (parts[1].iov_len > MESSAGE_MAX_TEXT)
		return -EMSGSIZE;
	header.version = PROTOCOL_VERSION;
	if (sendmsg(fd, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0)
		return 0;
	return errno == ECONNRESET ? -EPIPE : -errno;
}

int message_receive(int fd, struct message *message)
{
	const size_t room = sizeof(message->header) + MESSAGE_MAX_TEXT;
	ssize_t size;

	/* A peer that left with our request unread may still have said why. */
	do
		size = recv(fd, message, room, MSG_TRUNC);
	while (size < 0 && (errno == EINTR || errno == ECONNRESET));
	if (size <= 0)
		return size ? -errno : -EPIPE;
	if ((size_t)size < sizeof(message->header) || (size_t)size > room ||
	    message->header.version != PROTOCOL_VERSION)
		return -EPROTO;
	message->text[size - sizeof(message->header)] = 0;
	return 0;
}

uid_t peer_user(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) ? (uid_t)-1 : peer.uid;
}

struct sockaddr_un socket_address(int fd, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d%s%s", fd,
		 name ? "/" : "", name ?: "");
	return address;
}
