// SPDX-License-Identifier: GPL-2.0-or-later
/* bpf-floor COMMAND...: runs it with empty BPF programs on both system call tracepoints. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

static void attach_empty(const char *tracepoint)
{
	const struct bpf_insn program[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					    { .code = BPF_JMP | BPF_EXIT } };
	struct bpf_prog_load_opts options = {
		.sz = sizeof(options),
		.expected_attach_type = BPF_TRACE_RAW_TP,
		.attach_btf_id = libbpf_find_vmlinux_btf_id(tracepoint, BPF_TRACE_RAW_TP),
	};
	int fd = bpf_prog_load(BPF_PROG_TYPE_TRACING, "empty", "GPL", program, 2, &options);
	int link = fd < 0 ? fd : bpf_raw_tracepoint_open(NULL, fd);

	/* The command inherits the link, which so lasts as long as it does. */
	if (link < 0 || fcntl(link, F_SETFD, 0))
		err(1, "cannot attach to %s", tracepoint);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(1, "usage: bpf-floor COMMAND...");
	attach_empty("sys_enter");
	attach_empty("sys_exit");
	execvp(argv[1], argv + 1);
	err(1, "cannot run %s", argv[1]);
}
