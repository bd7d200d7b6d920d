// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/task_registers.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

#include "base/file.h"
#include "driver/bpf/registers.h"

#define MAX_THREADS (1 << 20)
#define MAX_FDINFO_SIZE 4096

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"registers_image_start: .incbin \"registers.bpf.o\"\n"
	"registers_image_end:\n"
	".popsection");
extern const char registers_image_start[] __attribute__((visibility("hidden")));
extern const char registers_image_end[] __attribute__((visibility("hidden")));

static void load(struct task_registers *reader)
{
	reader->was_loaded = true;
	reader->object = bpf_object__open_mem(registers_image_start,
					      registers_image_end - registers_image_start, NULL);
	if (reader->object && bpf_object__load(reader->object))
		bpf_object__close(take_ptr(reader->object));
}

/* A kernel older than Linux 6.1 ignores the scope, and would give every process's threads. */
static bool is_scoped(const struct bpf_link *link, u32 pid)
{
	__auto_free char *text = NULL;
	char path[64], line[32];
	struct err ignored;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", bpf_link__fd(link));
	snprintf(line, sizeof(line), "\npid:\t%u\n", pid);
	return !file_read(AT_FDCWD, path, MAX_FDINFO_SIZE, &text, NULL, &ignored) &&
	       strstr(text, line);
}

/* Returns a descriptor from which the registers of a process's threads can be read, or -1. */
static int open_iterator(struct bpf_object *object, u32 pid)
{
	/* The member `task` of union bpf_iter_link_info, which older headers lack. */
	struct {
		u32 tid, pid, pid_fd, pad;
	} __attribute__((aligned(8))) scope = { .pid = pid };
	struct bpf_iter_attach_opts options = { .sz = sizeof(options),
						.link_info = (void *)&scope,
						.link_info_len = sizeof(scope) };
	struct bpf_link *link =
		bpf_program__attach_iter(bpf_object__next_program(object, NULL), &options);
	int fd = link && is_scoped(link, pid) ? bpf_iter_create(bpf_link__fd(link)) : -1;

	bpf_link__destroy(link);
	return max(fd, -1);
}

static void read_process(struct task_registers *reader, u32 pid)
{
	const size_t each = sizeof(struct saved_registers);
	__auto_close int fd = open_iterator(reader->object, pid);
	struct err ignored;
	size_t size;

	reader->pid = pid;
	free(take_ptr(reader->saved));
	map_free(&reader->by_sp);
	if (fd < 0 || file_read_fd(fd, "", MAX_THREADS * each, &reader->saved, &size, &ignored))
		return;
	for (size_t i = 0; i < size / each; i++) {
		struct saved_registers *saved = (struct saved_registers *)reader->saved + i;

		if (map_set_pointer(&reader->by_sp, saved->sp, saved))
			return;
	}
}

void task_registers_complete(struct task_registers *reader, u32 pid,
			     u64 registers[REC_USER_REGISTERS])
{
	const struct saved_registers *s;

	if (!reader->was_loaded)
		load(reader);
	if (reader->object && reader->pid != pid)
		read_process(reader, pid);
	s = map_get_pointer(&reader->by_sp, registers[REC_REGISTER_SP]);
	if (!s || s->ip != registers[REC_REGISTER_IP])
		return;
	memcpy(registers,
	       (const u64[REC_USER_REGISTERS]){ s->ax, s->dx, s->cx, s->bx, s->si, s->di, s->bp,
						s->sp, s->r8, s->r9, s->r10, s->r11, s->r12, s->r13,
						s->r14, s->r15, s->ip },
	       REC_USER_REGISTERS * sizeof(u64));
}

void task_registers_free(struct task_registers *reader)
{
	bpf_object__close(reader->object);
	free(reader->saved);
	map_free(&reader->by_sp);
}
