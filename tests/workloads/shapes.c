// SPDX-License-Identifier: GPL-2.0-or-later
/* shapes KIND SECONDS: spends that much CPU time in code that is hard to unwind or to name. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <opki/types.h>

#define KEPT __attribute__((noinline, used))
#define NO_TAIL_CALL() __asm__ volatile("")
#define PAGE 4096

#ifndef LEAF
#define LEAF leaf
#endif

static double seconds;

static double now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool has_time(void)
{
	return now(CLOCK_THREAD_CPUTIME_ID) < seconds;
}

static inline __attribute__((always_inline)) void inlined_inner(void)
{
	for (int i = 0; i < 2000000; i++)
		__asm__ volatile("imul %%eax, %%eax" ::: "eax"); /* the hot line */
}

static inline __attribute__((always_inline)) void inlined_outer(void)
{
	do
		inlined_inner();
	while (has_time());
}

static KEPT void LEAF(void)
{
	inlined_outer();
}

static int by_value(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static KEPT void sort(void)
{
	static int values[20000];
	u32 state = 1;

	do {
		for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++)
			values[i] = (int)((state = state * 1664525 + 1013904223) >> 1);
		qsort(values, sizeof(values) / sizeof(*values), sizeof(*values), by_value);
	} while (has_time());
}

/* Prints the time that a fixed amount of work took, in place of taking a fixed time. */
static KEPT void timed(void)
{
	double start = now(CLOCK_MONOTONIC);
	int rounds = (int)(seconds * 500);

	for (seconds = 0; rounds > 0; rounds--)
		sort();
	printf("%f\n", now(CLOCK_MONOTONIC) - start);
}

static void (*const branches[4])(u32 path);

#define BRANCH(name)                                     \
	static KEPT void name(u32 path)                  \
	{                                                \
		if (path >= 4)                           \
			branches[path % 4](path / 2);    \
		else                                     \
			for (int i = 0; i < 300; i++)    \
				__asm__ volatile("nop"); \
		NO_TAIL_CALL();                          \
	}

BRANCH(north)
BRANCH(east)
BRANCH(south)
BRANCH(west)

static void (*const branches[4])(u32 path) = { north, east, south, west };

/* Thousands of distinct stacks, some 15 frames deep. */
static KEPT void tree(void)
{
	do
		for (u32 path = 4096; path < 8192; path++)
			north(path);
	while (has_time());
}

static KEPT void on_signal(int number)
{
	LEAF();
	NO_TAIL_CALL();
}

static KEPT void in_handler(void)
{
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	NO_TAIL_CALL();
}

static KEPT void descend(int levels)
{
	volatile char frame[2000];

	frame[0] = 0;
	if (levels)
		descend(levels - 1);
	else
		LEAF();
	frame[1] = frame[0];
}

/* More stack than any sample can copy. */
static KEPT void deep(void)
{
	descend(50);
	NO_TAIL_CALL();
}

static KEPT void *thread_main(void *unused)
{
	LEAF();
	return NULL;
}

static KEPT void threads(void)
{
	pthread_t all[200];

	seconds /= 200;
	for (int i = 0; i < 200; i++)
		if (pthread_create(&all[i], NULL, thread_main, NULL))
			exit(1);
	for (int i = 0; i < 200; i++)
		pthread_join(all[i], NULL);
}

static KEPT void children(void)
{
	seconds /= 50;
	for (int i = 0; i < 50; i++) {
		if (!fork()) {
			LEAF();
			_exit(0);
		}
		wait(NULL);
	}
}

static KEPT void in_vdso(void)
{
	do
		for (int i = 0; i < 20000; i++)
			now(CLOCK_MONOTONIC_COARSE);
	while (has_time());
}

static KEPT void in_kernel(void)
{
	static char buffer[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	while (read(fd, buffer, sizeof(buffer)) > 0 && has_time())
		;
}

static KEPT void cxx(void) __asm__("_ZN4demo6Widget4spinERKSt6vectorIiSaIiEE");
static KEPT void cxx(void)
{
	inlined_outer();
}

static KEPT void rust(void) __asm__("_ZN4demo6widget4spin17h0123456789abcdefE");
static KEPT void rust(void)
{
	inlined_outer();
}

/* push %rbp; mov %rsp,%rbp; mov $1000000,%ecx; 1: dec %ecx; jnz 1b; pop %rbp; ret */
static const u8 jit_code[] = { 0x55, 0x48, 0x89, 0xe5, 0xb9, 0x40, 0x42, 0x0f,
			       0x00, 0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3 };

static void *compile(void)
{
	void *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memcpy(code, jit_code, sizeof(jit_code));
}

static KEPT void run_compiled(void *code)
{
	do
		((void (*)(void))code)();
	while (has_time());
}

static KEPT void anonymous(void)
{
	run_compiled(compile());
	NO_TAIL_CALL();
}

/* Prints the map's path, for the caller to remove. */
static KEPT void perf_map(void)
{
	void *code = compile();
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	fprintf(map, "%lx %zx Compiled method <init>\n", (unsigned long)code, sizeof(jit_code));
	fclose(map);
	puts(path);
	run_compiled(code);
}

static void dump_load(FILE *dump, const void *code, const char name[16])
{
	const u32 head[] = { 0, 56 + 16 + sizeof(jit_code) }, ids[] = { getpid(), getpid() };
	const u64 time = (u64)(now(CLOCK_MONOTONIC) * 1e9);
	const u64 body[] = { (unsigned long)code, (unsigned long)code, sizeof(jit_code), time };

	fwrite(head, sizeof(head), 1, dump);
	fwrite(&time, sizeof(time), 1, dump);
	fwrite(ids, sizeof(ids), 1, dump);
	fwrite(body, sizeof(body), 1, dump);
	fwrite(name, 16, 1, dump);
	fwrite(jit_code, sizeof(jit_code), 1, dump);
	fflush(dump);
}

/* Two functions have the same address, each for half of the time. */
static KEPT void jitdump(void)
{
	static const char names[2][16] = { "first_tier", "second_tier" };
	const u32 header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };
	void *code = compile();
	char path[64];
	FILE *dump;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	fwrite(header, sizeof(header), 1, dump);
	/* The mapping is how a profiler hears of the file. */
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		exit(1);
	seconds /= 2;
	for (int i = 0; i < 2; i++, seconds *= 2) {
		dump_load(dump, code, names[i]);
		run_compiled(code);
	}
	fclose(dump);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{ "leaf", LEAF },	    { "sort", sort },	      { "timed", timed },
		{ "tree", tree },	    { "signal", in_handler }, { "deep", deep },
		{ "threads", threads },	    { "children", children }, { "vdso", in_vdso },
		{ "kernel", in_kernel },    { "c++", cxx },	      { "rust", rust },
		{ "anonymous", anonymous }, { "perf-map", perf_map }, { "jitdump", jitdump },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(kinds) / sizeof(*kinds); i++) {
		if (strcmp(argv[1], kinds[i].name))
			continue;
		seconds = strtod(argv[2], NULL);
		kinds[i].run();
		return 0;
	}
	return 1;
}
