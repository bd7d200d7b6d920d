// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A library for Python's ctypes. It overwrites at random whatever the thread state leads to, with
 * pointers that make circles and with sizes that are huge, and never returns to the interpreter.
 */
#include <pthread.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define WORDS 20
#define MAX_OBJECTS 3000
#define CHANGES 400
#define NEARBY 8192

void *PyThreadState_Get(void);
void scramble(int milliseconds);

static uintptr_t objects[MAX_OBJECTS];
static int count;
static long pid;

/* The C library's own data may have been overwritten too. */
static long call(long number, long a, long b, long c, long d, long e)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

/* Memory that cannot be read or written gives an error, and no signal. */
static int copy(long number, void *ours, uintptr_t theirs, long size)
{
	long local[] = { (long)ours, size }, remote[] = { (long)theirs, size };

	return call(number, pid, (long)local, 1, (long)remote, 1) == size;
}

static void add(uintptr_t object)
{
	uintptr_t words[WORDS];

	if (count == MAX_OBJECTS || object % 8 || object - pthread_self() + NEARBY < 2UL * NEARBY ||
	    object - (uintptr_t)words + NEARBY < NEARBY + 1024UL ||
	    !copy(SYS_process_vm_readv, words, object, sizeof(words)))
		return;
	for (int i = 0; i < count; i++)
		if (objects[i] == object)
			return;
	objects[count++] = object;
}

static uint64_t draw(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return state ^ state >> 29;
}

void scramble(int milliseconds)
{
	pid = call(SYS_getpid, 0, 0, 0, 0, 0);
	add((uintptr_t)PyThreadState_Get());
	for (int i = 0; i < count; i++)
		for (int word = 0; word < WORDS; word++)
			add(((uintptr_t *)objects[i])[word]);
	for (int round = 0; round < milliseconds; round++) {
		uintptr_t places[CHANGES], saved[CHANGES];
		int changes = (int)(draw() % CHANGES >> round % 8);

		for (int i = 0; i < changes; i++) {
			uintptr_t value =
				draw() % 2 ? objects[draw() % count] : draw() >> draw() % 64;

			places[i] = objects[draw() % count >> draw() % 8] + draw() % WORDS * 8;
			saved[i] = *(uintptr_t *)places[i];
			copy(SYS_process_vm_writev, &value, places[i], sizeof(value));
		}
		for (volatile int turn = 0; turn < 400000; turn++)
			;
		call(SYS_nanosleep, (long)&(struct timespec){ 0, 1000 }, 0, 0, 0, 0);
		while (changes--)
			copy(SYS_process_vm_writev, &saved[changes], places[changes],
			     sizeof(*saved));
	}
	call(SYS_exit_group, 0, 0, 0, 0, 0);
}
