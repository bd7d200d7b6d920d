/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_CAPTURE_BLOCK_H
#define OPKI_CAPTURE_BLOCK_H

/* Block and SCSI records. */
#include "filter.h"

#define CAPTURE_SCSI_COMMAND 32

/* Bios and requests are both longer than 64 bytes. */
capture_inline u32 io_tag(const void *io)
{
	return (unsigned long)io >> 6;
}

capture_inline u32 *io_bucket(const struct capture *c, const void *io)
{
	u32 hash = io_tag(io) * 0x9e3779b1U >> 16;

	return capture_state(c)->requests[hash % CAPTURE_REQUEST_BUCKETS];
}

/* Returns whether a bio or request is that of a followed task, and with forget, forgets it. */
capture_outline bool io_known(const struct capture *c, const void *io, bool forget)
{
	u32 *bucket = io_bucket(c, io);

	for (int way = 0; io && way < CAPTURE_REQUEST_WAYS; way++) {
		if (bucket[way] != io_tag(io))
			continue;
		if (forget)
			bucket[way] = 0;
		return true;
	}
	return false;
}

capture_outline void io_remember(const struct capture *c, const void *io)
{
	u32 *bucket = io_bucket(c, io);
	struct ring *ring;

	for (int way = 0; way < CAPTURE_REQUEST_WAYS; way++)
		if (!bucket[way] && !__sync_val_compare_and_swap(&bucket[way], 0, io_tag(io)))
			return;
	/* Its records will be missed. */
	ring = capture_ring(c);
	if (ring)
		ring_count_loss(ring);
}

/*
 * A bio becomes the first of a request. This is the last step that is sure to run in the task that
 * asked: a worker or another task may insert and issue it.
 */
capture_inline void capture_bio(const struct capture *c, struct bio *bio)
{
	io_known(c, bio, true);
	if (current_is_chosen(c))
		io_remember(c, bio);
}

/* A request that was merged into another never completes. */
capture_inline void capture_block_merge(const struct capture *c, struct request *rq)
{
	io_known(c, rq, true);
	io_known(c, peek(rq->bio), true);
}

/* A request sheds its bios as it completes, so at first sight it takes over from the first. */
capture_inline bool request_followed(const struct capture *c, struct request *rq, bool done)
{
	bool by_bio;

	if (!(capture_state(c)->config.flags & TASK_FILTERS))
		return false;
	by_bio = io_known(c, peek(rq->bio), true);
	if (io_known(c, rq, done))
		return true;
	if (by_bio && !done)
		io_remember(c, rq);
	return by_bio;
}

capture_inline bool device_listed(const struct trace_config *config, u32 dev)
{
	u32 i;

	for (i = 0; i < TRACE_MAX_DEVS && i < config->dev_count; i++)
		if (config->devs[i] == dev)
			return true;
	return false;
}

/* completed is the bytes that a KI_BLOCK_RQ_COMPLETE finishes. */
capture_inline void capture_block(const struct capture *c, u32 type, struct request *rq,
				  u32 completed)
{
	const struct trace_config *config = &capture_state(c)->config;
	/* The three layouts differ only in how many times lie between their two halves. */
	const u32 times = type == KI_BLOCK_RQ_INSERT ? 0 : type == KI_BLOCK_RQ_ISSUE ? 1 : 2;
	const u32 length = sizeof(struct ki_block_insert) + times * sizeof(u64);
	struct gendisk *disk = capture_request_disk(rq);
	u32 dev = disk ? KI_DEV(peek(disk->major), peek(disk->first_minor)) : 0;
	u32 bytes = peek(rq->__data_len), matches = 0;
	struct ki_block_complete *r;
	struct ring_slot slot;

	if (request_followed(c, rq, type == KI_BLOCK_RQ_COMPLETE && completed >= bytes))
		matches = TASK_FILTERS;
	if (device_listed(config, dev))
		matches |= TRACE_BY_DEV;
	if (!capture_enabled(c, type) ||
	    ((config->flags & TRACE_FILTERS) && !filters_pass(c, TRACE_FILTERS, matches)))
		return;
	r = record_begin(c, &slot, type, actor_ids(c), length);
	if (!r)
		return;

	r->rq.dev = dev;
	r->rq.pad = 0;
	r->rq.sector = peek(rq->__sector);
	r->rq.cmd_flags = (__force u32)peek(rq->cmd_flags);
	if (times > 0)
		r->start_time = peek(rq->start_time_ns);
	if (times > 1)
		r->io_start_time = peek(rq->io_start_time_ns);
	if (type == KI_BLOCK_RQ_COMPLETE)
		bytes = completed;
	*(struct ki_block_size *)(&r->start_time + times) = (struct ki_block_size){
		.nr_sectors = bytes >> 9,
		.bytes = type == KI_BLOCK_RQ_REQUEUE ? 0 : bytes,
	};
	record_end(c, &slot, length);
}

/* The two SCSI records are arrays of words, alike but for the result, and then bytes. */
capture_inline void capture_scsi(const struct capture *c, u32 type, struct scsi_cmnd *cmd)
{
	const struct trace_config *config = &capture_state(c)->config;
	struct request *rq = capture_scsi_request(cmd);
	struct gendisk *disk = capture_request_disk(rq);
	struct scsi_device *device = peek(cmd->device);
	u8 *command = capture_scsi_command(cmd);
	struct scsi_data_buffer *protection = peek(cmd->prot_sdb);
	u32 matches = request_followed(c, rq, false) ? TASK_FILTERS : 0, *word;
	struct ring_slot slot;
	struct ki_header *h;
	u64 size;
	u8 *bytes;

	if (disk && device_listed(config, KI_DEV(peek(disk->major), peek(disk->first_minor))))
		matches |= TRACE_BY_DEV;
	if (!capture_enabled(c, type) ||
	    ((config->flags & TRACE_FILTERS) && !filters_pass(c, TRACE_FILTERS, matches)))
		return;
	h = record_begin(c, &slot, type, actor_ids(c),
			 sizeof(struct ki_scsi_done) + CAPTURE_SCSI_COMMAND + sizeof(u64));
	if (!h)
		return;

	size = at_most(peek(cmd->cmd_len), CAPTURE_SCSI_COMMAND);
	word = (u32 *)(h + 1);
	*word++ = peek(peek(device->host)->host_no);
	*word++ = peek(device->channel);
	*word++ = peek(device->id);
	*word++ = peek(device->lun);
	if (type == KI_SCSI_DISPATCH_CMD_DONE)
		*word++ = peek(cmd->result);
	*word++ = peek(*command);
	*word++ = size;
	*word++ = peek(cmd->sdb.table.nents);
	*word++ = protection ? peek(protection->table.nents) : 0;
	bytes = (u8 *)word;
	*bytes++ = peek(cmd->prot_op);
	capture_read(bytes, size, command);
	record_end_padded(c, &slot, (word - (u32 *)h) * sizeof(u32) + 1 + size);
}

#endif
