// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Serves the current directory over HTTP on loopback, and prints its port and then each path that
 * it is asked for. Debian 12's debuginfod listens on every address.
 */
#include <arpa/inet.h>
#include <glib.h>
#include <signal.h>

#include "base/file.h"

static void answer(int client)
{
	char request[4096] = "", path[256];
	g_autofree char *contents = NULL;
	gsize size = 0;

	if (read(client, request, sizeof(request) - 1) <= 0 ||
	    sscanf(request, "GET /%255[a-z0-9/]", path) != 1 || path[0] == '/')
		return;
	dprintf(STDOUT_FILENO, "%s\n", path);
	dprintf(client, "HTTP/1.1 %s\r\n",
		g_file_get_contents(path, &contents, &size, NULL) ? "200 OK" : "404 Not Found");
	dprintf(client, "Connection: close\r\nContent-Length: %zu\r\n\r\n", size);
	write_all(client, contents, size);
}

int main(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int server = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	signal(SIGPIPE, SIG_IGN);
	if (bind(server, (struct sockaddr *)&address, size) || listen(server, 8) ||
	    getsockname(server, (struct sockaddr *)&address, &size)) {
		perror("serve-files");
		return 1;
	}
	dprintf(STDOUT_FILENO, "%d\n", ntohs(address.sin_port));
	for (int client; (client = accept(server, NULL, NULL)) >= 0; close(client))
		answer(client);
	return 1;
}
