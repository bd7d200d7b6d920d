/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_FILE_IO_H
#define OPKI_CAPTURE_FILE_IO_H

/* I/O on files that no call to read or write shows: through io_uring, and through mappings. */
#include "filter.h"
#include "identity.h"

#define CAPTURE_PAGE_BYTES 4096

struct io_ring_ctx;
struct io_uring_cqe;

#ifdef __KERNEL__
#if HAVE_URING_COMPLETE
#include <linux/io_uring_types.h>
#endif

capture_inline u32 cached_bytes(void *page)
{
	return page_size((struct page *)page);
}
#else
#ifdef __bpf__
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
#endif
struct io_kiocb {
	struct file *file;
	u8 opcode;
	struct io_cqe {
		s32 res;
	} cqe;
};

/* From Linux 6.1 to 6.5. Later the order is the low byte of the second page's flags. */
struct folio___ordered {
	u8 _folio_order;
};
#ifdef __bpf__
#pragma clang attribute pop

enum pageflags {
	PG_head
};
#endif

capture_inline u32 cached_bytes(void *page)
{
	u8 order = 0;
#ifdef __bpf__
	struct folio___ordered *ordered = page;

	if (!(peek(*(u64 *)page) >> bpf_core_enum_value(enum pageflags, PG_head) & 1))
		return CAPTURE_PAGE_BYTES;
	if (bpf_core_field_exists(ordered->_folio_order))
		order = peek(ordered->_folio_order);
	else
		order = peek(*((u8 *)page + bpf_core_type_size(struct page)));
#endif
	return CAPTURE_PAGE_BYTES << (order & 15);
}
#endif

capture_inline void record_file_io(const struct capture *c, u32 type, const struct ki_file_id *file,
				   u32 op, s32 result)
{
	struct ring_slot slot;
	struct ki_file_io *r = record_begin_current(c, &slot, type, sizeof(*r));

	if (!r)
		return;
	r->inode = file->inode;
	r->dev = file->dev;
	r->op = op;
	r->result = result;
	r->pad = 0;
	record_end(c, &slot, sizeof(*r));
}

/* The opcodes are those of enum io_uring_op. Returns an enum ki_file_op, or 0. */
capture_inline u32 uring_file_op(u8 opcode)
{
	switch (opcode) {
	case 1: /* READV */
	case 4: /* READ_FIXED */
	case 22: /* READ */
	case 60: /* READV_FIXED */
		return KI_FILE_READ;
	case 2: /* WRITEV */
	case 5: /* WRITE_FIXED */
	case 23: /* WRITE */
	case 61: /* WRITEV_FIXED */
		return KI_FILE_WRITE;
	case 3: /* FSYNC */
		return KI_FILE_SYNC;
	default:
		return 0;
	}
}

#if !defined(__KERNEL__) || HAVE_URING_COMPLETE
/* A request completes in the task that submitted it, or in a worker thread of its process. */
capture_inline void capture_uring(const struct capture *c, struct io_kiocb *request)
{
	struct task_struct *task = capture_current();
	struct descriptor found = {};
	u32 op;

	/* A kernel without this field does not pass the request to the tracepoint. */
	if (!capture_has_field(struct io_kiocb, cqe) || !request ||
	    !capture_enabled(c, KI_URING_IO) || !follows(c, task, task_ids(c, task)))
		return;
	op = uring_file_op(peek(request->opcode));
	if (op)
		file_identify(c, &found, peek(request->file), false);
	if (found.file.family)
		record_file_io(c, KI_URING_IO, &found.file, op, peek(request->cqe.res));
}
#endif

/* A page has entered the page cache, or become dirty. That counts here only in a page fault. */
capture_inline void capture_mapped_io(const struct capture *c, void *page, u32 op)
{
	struct task_struct *task = capture_current();
	struct ki_file_id file;
	struct pt_regs *regs;
	struct inode *inode;

	if (!capture_enabled(c, KI_MAPPED_IO) || !task->mm)
		return;
	/* An exception has no call's number, and the kernel's own threads have no user code. */
	regs = capture_user_regs(task);
	if ((long)regs->orig_ax >= 0 || !regs->ip || capture_in_interrupt())
		return;
	inode = peek(capture_page_mapping(page)->host);
	/* The file system's own blocks are cached under its device's inode. */
	if ((peek(inode->i_mode) & S_IFMT) != S_IFREG)
		return;
	file.inode = peek(inode->i_ino);
	file.dev = peek(peek(inode->i_sb)->s_dev);
	record_file_io(c, KI_MAPPED_IO, &file, op, cached_bytes(page));
}

#endif
