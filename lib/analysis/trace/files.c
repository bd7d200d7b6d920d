// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which file or socket each descriptor stands for, and the I/O on it. In order of trust: what the
 * record itself says, the path that the descriptor was opened with, and the side files.
 */
#include "analysis/trace/state.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/close_range.h>
#include <netinet/in.h>

#define MAX_GENERATIONS 4

enum file_key {
	KEY_PATH = 1,
	KEY_INODE,
	KEY_SOCKET
};

/* With a key of 0, the file cannot be looked up. */
static struct tracked_file *file_create(struct trace *trace, u64 key, s32 pid, s32 fd)
{
	struct tracked_file *file;

	if (trace->nr_files >= MAX_FILES) {
		trace->result.overflowed = true;
		return NULL;
	}
	file = pool_take(&trace->pool, sizeof(*file));
	if (key)
		must(map_set_pointer(&trace->files, key, file));
	trace->nr_files++;
	file->pub.pid = pid;
	file->pub.fd = fd;
	return file;
}

static u64 path_key(const struct tracked_task *task, const char *path, size_t length)
{
	/* The same relative path may be another file in another process. */
	u64 scope = length && *path != '/' ? task->process->image : 0;

	return hash_bytes(hash_mix(KEY_PATH, scope), path, length);
}

static void note_unlink(struct trace *trace, const struct tracked_task *task,
			const struct ki_syscall_enter *record)
{
	size_t length = 0;
	const char *path = ki_enter_path(record, &length);
	struct tracked_file *file = map_get_pointer(&trace->files, path_key(task, path, length));

	if (file)
		file->unlinked = true;
}

static struct tracked_file *file_of_path(struct trace *trace, const struct tracked_task *task,
					 const struct ki_syscall_enter *record)
{
	size_t length = 0;
	const char *path = ki_enter_path(record, &length);
	u64 key = path_key(task, path, length);
	struct tracked_file *file = map_get_pointer(&trace->files, key);

	if (file)
		file->unlinked = false;
	if (file || !path || !length)
		return file;
	file = file_create(trace, key, task->pub.pid, -1);
	if (file) {
		file->pub.path = pool_text(trace, path, length);
		file->by_path = true;
	}
	return file;
}

static u64 inode_key(u32 dev, u64 inode)
{
	return hash_mix(hash_mix(KEY_INODE, dev), inode);
}

static struct tracked_file *inode_create(struct trace *trace, u32 dev, u64 inode)
{
	struct tracked_file *file = file_create(trace, inode_key(dev, inode), 0, -1);

	if (file) {
		file->pub.dev = dev;
		file->pub.inode = inode;
		file->pub.path = ki_names_inode(trace->config.names, dev, inode, trace->now);
		file->recorded_name = file->pub.path;
	}
	return file;
}

struct tracked_file *file_of_inode(struct trace *trace, u32 dev, u64 inode)
{
	return map_get_pointer(&trace->files, inode_key(dev, inode)) ?:
		       inode_create(trace, dev, inode);
}

/*
 * File systems give a deleted file's inode to the next new one, but a second name may also be a
 * link. Our collector names an inode afresh for each file that has it. Failing that, an inode is
 * taken to be reused if its earlier name was unlinked.
 */
static bool inode_is_reused(const struct trace *trace, const struct tracked_file *file)
{
	const char *name =
		ki_names_inode(trace->config.names, file->pub.dev, file->pub.inode, trace->now);

	if (name && file->recorded_name && strcmp(name, file->recorded_name))
		return true;
	return file->opened_as->unlinked;
}

static struct tracked_file *identify_file(struct trace *trace, const struct tracked_file *opened,
					  const struct ki_endpoint *endpoint)
{
	struct tracked_file *file = file_of_inode(trace, endpoint->dev, endpoint->inode);
	const char *path = opened && opened->by_path ? opened->pub.path : NULL;

	if (!file || !path)
		return file;
	if (file->opened_as && strcmp(basename(file->opened_as->pub.path), basename(path)) &&
	    inode_is_reused(trace, file))
		file = inode_create(trace, endpoint->dev, endpoint->inode);
	if (!file || file->opened_as)
		return file;
	file->opened_as = opened;
	if (*path == '/' || !file->pub.path || strcmp(basename(file->pub.path), basename(path)))
		file->pub.path = path;
	return file;
}

static const char *address_text(struct trace *trace, const struct ki_address *address)
{
	char text[KI_ADDRESS_TEXT_SIZE];

	ki_address_format(text, address);
	return pool_text(trace, text, strlen(text));
}

static const char *protocol_of(const struct ki_endpoint *endpoint)
{
	u16 family = endpoint->local.family ?: endpoint->remote.family;

	if (family == AF_UNIX)
		return "unix";
	if (family != AF_INET && family != AF_INET6)
		return "other";
	if (endpoint->socket_type == SOCK_STREAM)
		return "tcp";
	return endpoint->socket_type == SOCK_DGRAM ? "udp" : "ip";
}

static struct tracked_file *identify_socket(struct trace *trace, const struct tracked_task *task,
					    s32 fd, const struct ki_endpoint *endpoint)
{
	/* Without ports, only the descriptor tells one socket from another. */
	u64 scope = endpoint->local.port ? 0 : (u64)task->process->image << 32 | (u32)fd;
	u64 key = hash_mix(hash_mix(KEY_SOCKET, scope), endpoint->socket_type == SOCK_DGRAM);
	struct tracked_file *file;

	key = hash_bytes(key, &endpoint->local, sizeof(endpoint->local));
	key = hash_bytes(key, &endpoint->remote, sizeof(endpoint->remote));
	file = map_get_pointer(&trace->files, key);
	if (file)
		return file;
	file = file_create(trace, key, task->pub.pid, fd);
	if (file) {
		file->pub.local = address_text(trace, &endpoint->local);
		file->pub.remote = address_text(trace, &endpoint->remote);
		file->pub.protocol = protocol_of(endpoint);
	}
	return file;
}

static void set_descriptor(struct tracked_process *process, u32 fd, struct tracked_file *file)
{
	must(map_set_pointer(&process->descriptors, fd, file));
}

static inline struct tracked_file *file_of_descriptor(struct trace *trace,
						      struct tracked_process *process, u32 fd)
{
	struct tracked_file *file = map_get_pointer(&process->descriptors, fd);

	if (unlikely(!file)) {
		file = file_create(trace, 0, process->pid, fd);
		set_descriptor(process, fd, file);
	}
	return file;
}

static struct tracked_file *identify(struct trace *trace, const struct tracked_task *task, u32 fd,
				     const struct ki_endpoint *endpoint)
{
	struct tracked_file *file = map_get_pointer(&task->process->descriptors, fd);

	if (endpoint->kind == KI_ENDPOINT_NONE)
		return file_of_descriptor(trace, task->process, fd);
	file = endpoint->kind == KI_ENDPOINT_FILE ? identify_file(trace, file, endpoint) :
						    identify_socket(trace, task, fd, endpoint);
	set_descriptor(task->process, fd, file);
	return file;
}

static struct tracked_file *file_of_appendage(struct trace *trace, const struct tracked_task *task,
					      const struct ki_syscall_exit *record)
{
	size_t size = record->h.length - sizeof(*record);
	u32 fd = task->call.args[0];
	struct ki_endpoint endpoint;
	struct tracked_file *file;
	u64 signature;

	file = map_get_pointer(&task->process->descriptors, fd);
	signature = hash_bytes(0, record->appendage, size);
	if (file && file->signature == signature)
		return file;
	ki_exit_endpoint(record, &endpoint);
	file = identify(trace, task, fd, &endpoint);
	if (file)
		file->signature = signature;
	return file;
}

/* The file of a call on its first argument. An appendage is decoded only when it changes. */
static inline struct tracked_file *file_of_call(struct trace *trace,
						const struct tracked_task *task,
						const struct ki_syscall_exit *record)
{
	if (record->h.length == sizeof(*record))
		return file_of_descriptor(trace, task->process, task->call.args[0]);
	return file_of_appendage(trace, task, record);
}

static inline struct trace_tally *tally_of_file(struct trace *trace, struct tracked_task *task,
						const struct tracked_file *file)
{
	struct trace_tally **recent =
		&task->recent_files[task->call.args[0] % ARRAY_SIZE(task->recent_files)];

	if (unlikely(!*recent || (*recent)->of.key != (uintptr_t)file))
		*recent = tally_of(trace, task,
				   file && file->pub.protocol ? TALLY_SOCKET : TALLY_FILE, file);
	return *recent;
}

static inline u64 post_transfer(struct trace *trace, struct tracked_task *task,
				const struct tracked_file *file, bool writes, s64 ret)
{
	struct trace_tally *tally = tally_of_file(trace, task, file);

	tally_time(tally, trace->now - task->call.start);
	if (unlikely(ret < 0)) {
		tally->errors++;
		return 0;
	}
	count_transfer(&tally->io, writes, ret);
	return ret;
}

static void post_sync(struct trace_tally *tally, u64 ns)
{
	tally_time(tally, ns);
	tally->flushes++;
}

static u64 post_copy(struct trace *trace, struct tracked_task *task,
		     const struct ki_syscall_exit *record)
{
	struct ki_copy_arguments places = ki_copy_arguments(task->call.is32bit, task->call.nr);
	const struct tracked_file *first = file_of_call(trace, task, record), *second;
	struct ki_endpoint endpoint;

	ki_exit_second_endpoint(record, &endpoint);
	second = identify(trace, task, task->call.args[places.from ?: places.to], &endpoint);
	post_transfer(trace, task, places.from ? second : first, false, record->ret);
	return post_transfer(trace, task, places.from ? first : second, true, record->ret);
}

static s64 bytes_of_messages(const struct ki_syscall_exit *record)
{
	struct ki_endpoint endpoint;

	ki_exit_endpoint(record, &endpoint);
	return record->ret < 0 ? record->ret : (s64)endpoint.bytes;
}

void files_enter(struct trace *trace, struct tracked_task *task,
		 const struct ki_syscall_enter *record)
{
	const struct ki_iocb *iocbs;

	if (!task->process)
		return;
	if (call_role(task) == KI_ROLE_UNLINK) {
		note_unlink(trace, task, record);
		return;
	}
	for (size_t i = 0, count = ki_enter_iocbs(record, &iocbs); i < count; i++) {
		u16 op = iocbs[i].opcode;
		bool vectored = op == IOCB_CMD_PREADV || op == IOCB_CMD_PWRITEV;
		struct trace_tally *tally;

		if (!vectored && op != IOCB_CMD_PREAD && op != IOCB_CMD_PWRITE)
			continue;
		tally = tally_of_file(trace, task,
				      file_of_descriptor(trace, task->process, iocbs[i].fd));
		tally->count++;
		count_transfer(&tally->io, op == IOCB_CMD_PWRITE || op == IOCB_CMD_PWRITEV,
			       vectored ? 0 : iocbs[i].nbytes);
	}
}

/*
 * The request was in flight for as long as the task has now been in io_uring_enter or, if it is one
 * of io_uring's workers, since it was given the work.
 */
static u64 uring_wait_ns(const struct trace *trace, struct tracked_task *task)
{
	u64 since = max(task->call.start, task->uring_charged ?: task->pub.start);
	bool waited =
		call_role(task) == KI_ROLE_URING || g_str_has_prefix(task->pub.comm, "iou-wrk");

	task->uring_charged = trace->now;
	return waited ? trace->now - since : 0;
}

void files_take_io(struct trace *trace, struct tracked_task *task, const struct ki_file_io *record)
{
	struct trace_tally *tally =
		tally_of(trace, task, TALLY_FILE, file_of_inode(trace, record->dev, record->inode));
	u64 ns = record->h.type == KI_URING_IO ? uring_wait_ns(trace, task) : 0;

	if (!task->pub.followed)
		task_follow(trace, task);
	if (record->h.type == KI_MAPPED_IO)
		task->faulted_file = tally;
	if (record->op == KI_FILE_SYNC) {
		post_sync(tally, ns);
		return;
	}
	tally_time(tally, ns);
	if (record->result < 0)
		tally->errors++;
	else
		count_transfer(&tally->io, record->op == KI_FILE_WRITE, record->result);
}

const char *descriptor_path(const struct trace *trace, const struct tracked_task *task, u32 fd)
{
	/* A descriptor that a process did not open is inherited. */
	for (int generation = 0; task && task->process && generation < MAX_GENERATIONS;
	     generation++) {
		const struct trace_file *file = map_get_pointer(&task->process->descriptors, fd);
		const struct ki_open_file *open =
			ki_names_fd(trace->config.names, task->pub.pid, (s32)fd);

		if (file && file->path)
			return file->path;
		if (open)
			return open->name;
		task = task->pub.parent ? container_of(task->pub.parent, struct tracked_task, pub) :
					  NULL;
	}
	return NULL;
}

void descriptors_forget(struct tracked_process *process, u32 first, u32 last)
{
	struct map kept = { 0 };

	map_for_each(&process->descriptors, slot)
		if (slot->key < first || slot->key > last)
			must(map_set(&kept, slot->key, slot->value));
	map_free(&process->descriptors);
	process->descriptors = kept;
}

static void change_descriptors(struct trace *trace, struct tracked_task *task, enum ki_role role,
			       u32 ret)
{
	struct tracked_process *process = task->process;
	const u64 *args = task->call.args;

	if (role == KI_ROLE_OPEN)
		set_descriptor(process, ret, file_of_path(trace, task, task->entered));
	else if (role == KI_ROLE_NEW_DESCRIPTOR || role == KI_ROLE_SOCKET || role == KI_ROLE_ACCEPT)
		map_remove(&process->descriptors, ret);
	else if (role == KI_ROLE_CLOSE)
		map_remove(&process->descriptors, (u32)args[0]);
	else if (role == KI_ROLE_CLOSE_RANGE && !(args[2] & CLOSE_RANGE_CLOEXEC))
		descriptors_forget(process, args[0], args[1]);
	else if (role == KI_ROLE_DUP ||
		 (role == KI_ROLE_FCNTL &&
		  ((u32)args[1] == F_DUPFD || (u32)args[1] == F_DUPFD_CLOEXEC)))
		set_descriptor(process, ret, map_get_pointer(&process->descriptors, (u32)args[0]));
}

/* Returns the bytes that the call moved. */
u64 files_exit(struct trace *trace, struct tracked_task *task, const struct ki_syscall_exit *record)
{
	enum ki_role role = call_role(task);
	s64 ret = record->ret;

	if (ret == -EBADF)
		return 0;
	switch (role) {
	case KI_ROLE_RECEIVE_MANY:
	case KI_ROLE_SEND_MANY:
		ret = bytes_of_messages(record);
		/* fall through */
	case KI_ROLE_READ:
	case KI_ROLE_WRITE:
		return post_transfer(trace, task, file_of_call(trace, task, record),
				     role == KI_ROLE_WRITE || role == KI_ROLE_SEND_MANY, ret);
	case KI_ROLE_VMSPLICE:
		return post_transfer(trace, task, file_of_call(trace, task, record), true, ret);
	case KI_ROLE_COPY:
		return post_copy(trace, task, record);
	case KI_ROLE_SYNC:
		post_sync(tally_of_file(trace, task, file_of_call(trace, task, record)),
			  trace->now - task->call.start);
		return 0;
	default:
		if (ret >= 0)
			change_descriptors(trace, task, role, ret);
		return 0;
	}
}

/* The side file dates from after the trace, so it holds only for descriptors still open. */
void descriptors_name(struct trace *trace, const struct tracked_process *process)
{
	map_for_each(&process->descriptors, slot) {
		struct trace_file *file = slot->pointer;
		const struct ki_open_file *open;

		if (file->path || file->protocol)
			continue;
		open = ki_names_fd(trace->config.names, process->pid, slot->key);
		if (open)
			file->path = open->name;
	}
}
