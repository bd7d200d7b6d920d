// SPDX-License-Identifier: GPL-2.0-or-later
/* Many short calls through the linkage table. Inside libc, strndup calls ifuncs through its own. */
#include <stdlib.h>
#include <string.h>

int main(void)
{
	static volatile long sink;
	static char text[] = "ab";

	for (long i = 0; i < 20000000; i++)
		sink += labs(i) + (long)strlen(text);
	for (long i = 0; i < 2000000; i++)
		free(strndup(text, 2));
	return 0;
}
