// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A toy JIT compiler: jit MEMORY HOW. It prints the path of its perf map.
 *   MEMORY  private, shm, or the path of a file to keep the code in
 *   HOW     map, fork, reuse, late (write the map to ./late.map) or dump
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define ROUNDS 200000000L

/* It keeps no frame pointer: sub $24,%rsp; 1: dec %rdi; jnz 1b; add $24,%rsp; ret */
static const uint8_t loop[16] = { 0x48, 0x83, 0xec, 24,	  0x48, 0xff, 0xcf,
				  0x75, 0xfb, 0x48, 0x83, 0xc4, 24,   0xc3 };

/* The .eh_frame of that, for a place right after it. */
static const uint8_t eh_frame[] = { 20, 0,    0,  0, 0,	   0,	 0,  0,	 1,    'z',  'R',  0,
				    1,	0x78, 16, 1, 0x1b, 0x0c, 7,  8,	 0x90, 1,    0,	   0,
				    20, 0,    0,  0, 28,   0,	 0,  0,	 0xd0, 0xff, 0xff, 0xff,
				    14, 0,    0,  0, 0,	   0x44, 14, 32, 0x49, 14,   8,	   0,
				    0,	0,    0,  0, 0,	   0,	 0,  0 };

static void *map_code(const char *memory)
{
	int flags = MAP_SHARED, fd = -1;
	char name[32];

	snprintf(name, sizeof(name), "/opki-test-%d", getpid());
	if (!strcmp(memory, "private"))
		flags = MAP_PRIVATE | MAP_ANONYMOUS;
	else if (!strcmp(memory, "shm"))
		fd = shm_open(name, O_RDWR | O_CREAT, 0700);
	else
		fd = open(memory, O_RDWR | O_CREAT, 0700);
	shm_unlink(name);
	if (fd >= 0 && ftruncate(fd, PAGE))
		return NULL;
	return memcpy(mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, flags, fd, 0), loop,
		      sizeof(loop));
}

static void put(FILE *file, uint64_t number, size_t size)
{
	fwrite(&number, size, 1, file);
}

static void start_record(FILE *file, uint32_t type, size_t body_size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	put(file, type, 4);
	put(file, 16 + body_size, 4);
	put(file, now.tv_sec * 1000000000ULL + now.tv_nsec, 8);
}

static void put_line(FILE *file, uint64_t address, uint32_t line, const char *source)
{
	put(file, address, 8);
	put(file, line, 8);
	fwrite(source, strlen(source) + 1, 1, file);
}

/* The loop is line 7 of /toy.src. */
static void write_dump(uint64_t address)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };
	char path[32];
	FILE *file;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	file = fopen(path, "w+");
	fwrite(header, sizeof(header), 1, file);
	start_record(file, 2, 16 + 3 * 16 + sizeof("/toy.src") + 2 * sizeof("\xff"));
	put(file, address, 8);
	put(file, 3, 8);
	put_line(file, address, 6, "/toy.src");
	put_line(file, address + 4, 7, "\xff");
	put_line(file, address + 9, 8, "\xff");
	start_record(file, 4, 24 + sizeof(eh_frame));
	put(file, sizeof(eh_frame), 8);
	put(file, 0, 8);
	put(file, sizeof(eh_frame), 8);
	fwrite(eh_frame, sizeof(eh_frame), 1, file);
	start_record(file, 0, 40 + sizeof("first") + sizeof(loop));
	put(file, 0, 8);
	put(file, address, 8);
	put(file, address, 8);
	put(file, sizeof(loop), 8);
	put(file, 1, 8);
	fwrite("first", sizeof("first"), 1, file);
	fwrite(loop, sizeof(loop), 1, file);
	fflush(file);
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
		perror(path);
	fclose(file);
}

static void announce(const char *path, void *code, const char *name)
{
	FILE *map = fopen(path, "a");

	fprintf(map, "%p %zx %s\n", code, sizeof(loop), name);
	fclose(map);
}

int main(int argc, char **argv)
{
	void *code = argc == 3 ? map_code(argv[1]) : NULL;
	const char *how = argv[argc - 1];
	char path[32];

	if (!code)
		return 2;
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	puts(path);
	fflush(stdout);
	if (!strcmp(how, "dump"))
		write_dump((uintptr_t)code);
	else
		announce(strcmp(how, "late") ? path : "late.map", code, "first");
	if (!strcmp(how, "fork") && fork())
		return wait(NULL) < 0;
	((void (*)(long))code)(ROUNDS);
	if (!strcmp(how, "reuse")) {
		announce(path, code, "second");
		((void (*)(long))code)(ROUNDS / 4);
	}
	return 0;
}
