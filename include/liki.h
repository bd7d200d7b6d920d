/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIKI_H
#define LIKI_H

/*
 * libliki: starts a kernel trace, filters it, and reads it as LiKI version 9 chunks. The names and
 * layouts are those of LinuxKI's interface. libliki(3) is the manual.
 */
#include <sys/socket.h>
#include <sys/types.h>
#include <time.h>

#ifndef __LP64__
#error "LiKI's structures are defined for 64-bit programs only"
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif

#define TRACE_VERSION 9
#define DEFAULT_DATAFILE_NAME "ki.bin"
#define CHUNK_SIZE 262144
#define MAXCPUS 2048
#define MAX_STACK_DEPTH 127
#define MAX_VLDATA_LEN 1024
#define MAX_FNAME_LEN 256
#define TASK_COMM_LEN 16
#define IRQ_NAME_LEN 16
#define N_SYSCALL_ARGS 6

/* Markers among the addresses of a stack. */
#define STACK_CONTEXT_KERNEL (-128UL)
#define STACK_CONTEXT_USER (-512UL)
#define END_STACK (-1UL)

/* Record types */
#define TT_UNUSED 0
#define TT_SCHED_SWITCH 1
#define TT_SCHED_WAKEUP 2
#define TT_BLOCK_RQ_INSERT 3
#define TT_BLOCK_RQ_ISSUE 4
#define TT_BLOCK_RQ_COMPLETE 5
#define TT_BLOCK_RQ_ABORT 6
#define TT_BLOCK_RQ_REQUEUE 7
#define TT_HARDCLOCK 8
#define TT_SYSCALL_ENTER 9
#define TT_SYSCALL_EXIT 10
#define TT_POWER_START 11
#define TT_POWER_END 12
#define TT_POWER_FREQ 13
#define TT_SCHED_MIGRATE_TASK 14
#define TT_IRQ_HANDLER_ENTRY 15
#define TT_IRQ_HANDLER_EXIT 16
#define TT_SOFTIRQ_ENTRY 17
#define TT_SOFTIRQ_EXIT 18
#define TT_SOFTIRQ_RAISE 19
#define TT_SCSI_DISPATCH_CMD_START 20
#define TT_SCSI_DISPATCH_CMD_DONE 21
#define TT_LISTEN_OVERFLOW 22
#define TT_STARTUP 23
#define TT_CALL_FUNCTION_ENTRY 24
#define TT_CALL_FUNCTION_EXIT 25
#define TT_FILEMAP_FAULT 26
#define TT_WORKQUEUE_ENQUEUE 27
#define TT_WORKQUEUE_EXECUTE 28
#define TT_TASKLET_ENQUEUE 29
#define TT_CACHE_INSERT 30
#define TT_CACHE_EVICT 31
#define TT_MM_PAGE_ALLOC 32
#define TT_MM_PAGE_FREE 33
#define TT_CALL_FUNCTION_SINGLE_ENTRY 34
#define TT_CALL_FUNCTION_SINGLE_EXIT 35
#define TT_NUM_USER_PROBES 36
#define TT_WALLTIME TT_STARTUP
/* A bare header that only shows a gap in cpu_seqno, where no record follows the lost ones. */
#define TT_GAP_END 64

/* Trace masks */
#define TT_BIT(type) (1ULL << (type))
#define TRACE_ENABLED_IN(type, mask) ((mask)&TT_BIT(type))
#define TT_BITMASK_NO_TRACES 0ULL
/* Alone, it traces nothing but keeps readers waiting. TT_BITMASK_NO_TRACES ends their data. */
#define TT_BITMASK_READS_BLOCK (1ULL << 63)
#define TT_BITMASK_DEFAULT_TRACES                                                                 \
	(TT_BIT(TT_SCHED_SWITCH) | TT_BIT(TT_SCHED_WAKEUP) | TT_BIT(TT_BLOCK_RQ_INSERT) |         \
	 TT_BIT(TT_BLOCK_RQ_ISSUE) | TT_BIT(TT_BLOCK_RQ_COMPLETE) | TT_BIT(TT_BLOCK_RQ_REQUEUE) | \
	 TT_BIT(TT_HARDCLOCK) | TT_BIT(TT_SYSCALL_ENTER) | TT_BIT(TT_SYSCALL_EXIT) |              \
	 TT_BIT(TT_POWER_FREQ) | TT_BIT(TT_IRQ_HANDLER_ENTRY) | TT_BIT(TT_IRQ_HANDLER_EXIT) |     \
	 TT_BIT(TT_SOFTIRQ_ENTRY) | TT_BIT(TT_SOFTIRQ_EXIT) | TT_BIT(TT_CALL_FUNCTION_ENTRY) |    \
	 TT_BIT(TT_CALL_FUNCTION_EXIT) | TT_BIT(TT_CALL_FUNCTION_SINGLE_ENTRY) |                  \
	 TT_BIT(TT_CALL_FUNCTION_SINGLE_EXIT))
/* The costly listen overflow must be named. */
#define TT_BITMASK_ALL_TRACES ((TT_BIT(TT_NUM_USER_PROBES) - 2) & ~TT_BIT(TT_LISTEN_OVERFLOW))

/* Bits of startup_t's enabled_features */
#define TASK_FILTERING 0x1UL
#define TASKGROUP_FILTERING 0x2UL
#define DEVICE_FILTERING 0x4UL
#define CPU_FILTERING 0x8UL
#define FAMILY_FILTERING 0x10UL
#define SYSCALL32_FILTERING 0x20UL
#define SYSCALL64_FILTERING 0x40UL
#define MSR_FEATURE 0x80UL

/* With MSR_FEATURE, these counters follow the stack of a switch record. */
#define NUM_MSR_STATS 7
#define MSRSZ (sizeof(unsigned long) * NUM_MSR_STATS)

/* hardclock_t's preempt_count is USER_MODE, or else holds these. */
#define USER_MODE (-1)
#define PREEMPT_VAL(count) ((count)&0xff)
#define SOFTIRQ_VAL(count) ((count) >> 8 & 0xff)
#define HARDIRQ_VAL(count) ((count) >> 16 & 0xf)
#define NMI_BIT(count) (((count)&0xf00000) != 0)

/* The header of a chunk. Its records follow, and none runs past page_length. */
typedef struct info_trace {
	unsigned long hrtime;
	unsigned int page_length; /* bytes of records */
	unsigned int version;
	unsigned long sync_time; /* if not 0, the chunk is partial and complete up to this time */
} info_t;

/*
 * Every record starts with these. hrtime is CLOCK_MONOTONIC, id the type, pid the thread and tgid
 * the process (both -1 in an interrupt). A lost record uses up its cpu_seqno.
 */
#define COMMON_FIELDS            \
	unsigned long hrtime;    \
	unsigned int id;         \
	unsigned int reclen;     \
	int pid;                 \
	int cpu;                 \
	unsigned long cpu_seqno; \
	int tgid;                \
	int spare

typedef struct common_fields {
	COMMON_FIELDS;
} common_t;

typedef struct walltime_trace {
	COMMON_FIELDS;
	struct timespec walltime;
} walltime_t;

/* Written when tracing begins, on one CPU. Other CPUs' records may be older. */
typedef struct startup_trace {
	COMMON_FIELDS;
	struct timespec walltime;
	unsigned long tracemask;
	unsigned long enabled_features;
} startup_t;

typedef struct sched_switch_trace {
	COMMON_FIELDS;
	unsigned long syscallno;
	char prev_comm[TASK_COMM_LEN];
	long prev_state;
	unsigned long irq_time;
	unsigned long softirq_time;
	int prev_prio;
	pid_t next_pid;
	pid_t next_tgid;
	unsigned int next_policy;
	int next_prio;
	unsigned long total_vm;
	unsigned long total_rss;
	unsigned long stealtime;
	unsigned long stack_depth;
	unsigned long ips[];
} sched_switch_t;

typedef struct sched_wakeup_trace {
	COMMON_FIELDS;
	pid_t target_pid;
	int target_pri;
	int target_cpu;
	int success;
} sched_wakeup_t;

typedef struct sched_migrate_task_trace {
	COMMON_FIELDS;
	pid_t target_pid;
	int target_pri;
	int orig_cpu;
	int dest_cpu;
	unsigned long stack_depth;
	unsigned long ips[];
} sched_migrate_task_t;

/* Everywhere, dev is the kernel's own 32 bits: major << 20 | minor. */
typedef struct block_rq_insert_trace {
	COMMON_FIELDS;
	unsigned int dev;
	unsigned long sector;
	unsigned long cmd_flags;
	unsigned int nr_sectors;
	unsigned int bytes;
	unsigned int cmd_type;
	int async_in_flight;
	int sync_in_flight;
} block_rq_insert_t;

typedef struct block_rq_issue_trace {
	COMMON_FIELDS;
	unsigned int dev;
	unsigned long sector;
	unsigned long cmd_flags;
	unsigned long start_time_ns;
	unsigned int nr_sectors;
	unsigned int bytes;
	unsigned int cmd_type;
	int async_in_flight;
	int sync_in_flight;
} block_rq_issue_t;

typedef struct block_rq_complete_trace {
	COMMON_FIELDS;
	unsigned int dev;
	unsigned long sector;
	unsigned long cmd_flags;
	unsigned long start_time_ns;
	unsigned long io_start_time_ns;
	unsigned int nr_sectors;
	unsigned int bytes;
	unsigned int cmd_type;
	int async_in_flight;
	int sync_in_flight;
} block_rq_complete_t;

typedef struct block_rq_requeue_trace {
	COMMON_FIELDS;
	unsigned int dev;
	unsigned long sector;
	unsigned long cmd_flags;
	unsigned long start_time_ns;
	unsigned long io_start_time_ns;
	unsigned int nr_sectors;
	unsigned int errors;
	unsigned int cmd_type;
	int async_in_flight;
	int sync_in_flight;
} block_rq_requeue_t;

typedef block_rq_requeue_t block_rq_abort_t;

typedef struct hardclock_trace {
	COMMON_FIELDS;
	int preempt_count;
	int filler;
	unsigned long stack_depth;
	unsigned long ips[];
} hardclock_t;

/* A path, a poll set or a list of iocbsum_t may follow, up to reclen. */
typedef struct syscall_enter_trace {
	COMMON_FIELDS;
	int syscallno;
	int is32bit;
	long args[N_SYSCALL_ARGS];
} syscall_enter_t;

/* Socket addresses, a fileaddr_t, a poll set or AIO events may follow, up to reclen. */
typedef struct syscall_exit_trace {
	COMMON_FIELDS;
	int syscallno;
	int is32bit;
	long ret;
} syscall_exit_t;

struct iocb;

typedef struct iocbsum {
	struct iocb *iocbp;
	unsigned short aio_lio_opcode;
	short aio_reqprio;
	unsigned int aio_fildes;
	long aio_offset;
	unsigned long aio_nbytes;
} iocbsum_t;

#define AF_REGFILE 65535

typedef struct {
	sa_family_t ss_family; /* AF_REGFILE */
	unsigned long i_ino;
	unsigned int dev;
} fileaddr_t;

typedef struct power_start_trace {
	COMMON_FIELDS;
	unsigned long type;
	unsigned long state;
} power_start_t;

typedef struct power_end_trace {
	COMMON_FIELDS;
} power_end_t;

typedef struct power_freq_trace {
	COMMON_FIELDS;
	unsigned long type;
	unsigned long freq;
	unsigned long tgt_cpu;
} power_freq_t;

typedef struct irq_handler_entry_trace {
	COMMON_FIELDS;
	int irq;
	char name[IRQ_NAME_LEN];
} irq_handler_entry_t;

typedef struct irq_handler_exit_trace {
	COMMON_FIELDS;
	int irq;
	int ret;
} irq_handler_exit_t;

/* These two are also the layouts of the call-function records. */
typedef struct softirq_entry_trace {
	COMMON_FIELDS;
	int vec;
} softirq_entry_t;

typedef struct softirq_exit_trace {
	COMMON_FIELDS;
	int vec;
} softirq_exit_t;

typedef struct softirq_raise_trace {
	COMMON_FIELDS;
	int vec;
	char name[IRQ_NAME_LEN];
} softirq_raise_t;

typedef struct scsi_dispatch_cmd_start_trace {
	COMMON_FIELDS;
	unsigned int host_no;
	unsigned int channel;
	unsigned int cmd_id;
	unsigned int lun;
	unsigned int opcode;
	unsigned int cmd_len;
	unsigned int data_sglen;
	unsigned int prot_sglen;
	unsigned char prot_op;
	unsigned char cmnd[];
} scsi_dispatch_cmd_start_t;

typedef struct scsi_dispatch_cmd_done_trace {
	COMMON_FIELDS;
	unsigned int host_no;
	unsigned int channel;
	unsigned int cmd_id;
	unsigned int lun;
	int result;
	unsigned int opcode;
	unsigned int cmd_len;
	unsigned int data_sglen;
	unsigned int prot_sglen;
	unsigned char prot_op;
	unsigned char cmnd[];
} scsi_dispatch_cmd_done_t;

typedef struct listen_overflow_trace {
	COMMON_FIELDS;
	unsigned long sock_flags;
} listen_overflow_t;

typedef struct filemap_fault_trace {
	COMMON_FIELDS;
	unsigned long vm_mm;
	unsigned long virtual_address;
} filemap_fault_t;

typedef struct workqueue_enqueue_trace {
	COMMON_FIELDS;
	void *funcp;
	int tgt_cpu;
} workqueue_enqueue_t;

typedef struct workqueue_execute_trace {
	COMMON_FIELDS;
	void *funcp;
} workqueue_execute_t;

typedef struct tasklet_enqueue_trace {
	COMMON_FIELDS;
	unsigned long hi;
	void *funcp;
	unsigned long arg;
} tasklet_enqueue_t;

typedef struct cache_insert_trace {
	COMMON_FIELDS;
	unsigned long page;
	unsigned int dev;
	unsigned long i_ino;
	unsigned long index;
} cache_insert_t;

typedef struct cache_evict_trace {
	COMMON_FIELDS;
	unsigned long page;
	unsigned int dev;
	unsigned long i_ino;
	unsigned long index;
	unsigned long stack_depth;
	unsigned long ips[];
} cache_evict_t;

typedef struct mm_page_alloc_trace {
	COMMON_FIELDS;
	unsigned long page;
	unsigned int order;
	unsigned int flags;
	unsigned int migratetype;
	int filler;
	unsigned long stack_depth;
	unsigned long ips[];
} mm_page_alloc_t;

typedef struct mm_page_free_trace {
	COMMON_FIELDS;
	unsigned long page;
	unsigned int order;
	int filler;
	unsigned long stack_depth;
	unsigned long ips[];
} mm_page_free_t;

#define ALIGN_SIZE 8ULL
#define ALIGN_MASK (ALIGN_SIZE - 1)
#define TRACE_ROUNDUP(size) (((size) + ALIGN_MASK) & ~ALIGN_MASK)
#define TRACE_SIZE(type) TRACE_ROUNDUP(sizeof(type))
#define TIMESTAMP(record) (((common_t *)(record))->hrtime)
#define IS_SYNC_CHUNK(chunk) (((const info_t *)(chunk))->sync_time)
#define BYTES_IN_CHUNK(chunk) (((const info_t *)(chunk))->page_length + TRACE_SIZE(info_t))
#define END_OF_DATA(chunk) ((char *)(chunk) + BYTES_IN_CHUNK(chunk))

/* For liki_sync() */
#define ALL_CPUS (-1)
#define OTHER_CPUS (-2)

/* The filter functions return the size of a resource_op_t. Its operations are numbers, not bits. */
#define ADD_RESOURCE 1
#define REMOVE_RESOURCE 2
#define REENABLE_GLOBAL 3
#define RESET_RESOURCES 4

enum resource_type {
	TASKID,
	TASKGID,
	CPUID,
	DEVICEID,
	TASKFAMILY,
	MSR_DATA
};

typedef struct {
	unsigned long id;
	enum resource_type type;
	int op;
} resource_op_t;

typedef struct {
	/* Puts a source's next chunk in CHUNK_SIZE bytes. Returns its size; 0 or less ends it. */
	ssize_t (*read_func)(int source, void *chunk);
	int num_sources;
	int *src_data; /* what read_func is given for each source */
} merge_params_t;

/* The longest, in nanoseconds, that the live stream holds a record outside a sample. */
#define LIKI_SYNC_INTERVAL 200000000UL

/* Every function that returns an int fails with a negative one. */
int liki_init(char *unused);
int liki_set_tracemask(unsigned long mask);
unsigned long liki_get_tracemask(void);
int liki_set_backtrace_throttling(unsigned long interval_ns);
int liki_ignore_syscall32(long number);
int liki_ignore_syscall64(long number);

int liki_enable_tracing_for_task(pid_t tid);
int liki_disable_tracing_for_task(pid_t tid);
int liki_enable_tracing_for_task_group(pid_t pid);
int liki_disable_tracing_for_task_group(pid_t pid);
int liki_enable_tracing_for_task_family(pid_t pid);
int liki_enable_tracing_for_device(dev_t dev);
int liki_disable_tracing_for_device(dev_t dev);
int liki_enable_tracing_for_cpu(int cpu);
int liki_disable_tracing_for_cpu(int cpu);
int liki_reset_traced_resources(void);
int liki_reenable_global_tracing(void);

int liki_open_ringbuf(int *cpu);
int liki_close_ringbuf(int fd);
int liki_sync(int cpu);

int liki_open_live_stream(void);
void liki_close_live_stream(void);
void liki_set_end_of_sample(unsigned long interval_ns);
int liki_next_live_chunk(char *buffer);

int liki_begin_merge(merge_params_t *params);
int liki_next_merged_chunk(char *buffer);
void liki_end_merge(void);

int liki_validate_chunk(char *unused, char *buffer, unsigned long *last_time,
			unsigned long *last_seqno, unsigned long *records, unsigned long *lost);
int liki_trace_count(int fd, unsigned long *chunks, unsigned long *records, unsigned long *lost);

#ifdef __cplusplus
}
#endif

#endif
