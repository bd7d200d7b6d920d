/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_BPF_KERNEL_H
#define OPKI_BPF_KERNEL_H

/*
 * The parts of the kernel's structures that the fillers read, in place of a vmlinux.h. libbpf finds
 * each field's real offset when it loads the programs. The unit tests build their kernel from
 * these.
 */
#include <opki/types.h>

#define IS_ENABLED(option) 1
#define MAX_ERRNO 4095
#define TS_COMPAT 0x2

#ifdef __bpf__
#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define SOCK_STREAM 1
#define SOCK_PACKET 10
#define MSG_PEEK 2
#define S_IFMT 0170000
#define S_IFSOCK 0140000
#define S_IFREG 0100000
#define S_IFBLK 0060000
#define S_IFIFO 0010000
#endif

/* These two never change. */
struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	unsigned long orig_ax, ip, cs, flags, sp, ss;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

#ifdef __bpf__
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
#endif

struct page {
	unsigned long flags;
};

struct pid_namespace {
	struct ns_common {
		unsigned int inum;
	} ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[4];
};

struct kernfs_node {
	u64 id;
};

struct cgroup {
	struct cgroup_subsys_state {
		struct cgroup_subsys_state *parent;
	} self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct mm_struct {
	unsigned long total_vm;
	struct percpu_counter {
		s64 count;
	} rss_stat[4];
};

/* Before Linux 6.2. */
struct mm_struct___atomic {
	struct mm_rss_stat {
		s64 count[4];
	} rss_stat;
};

struct cfs_rq {
	struct rq *rq;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct task_struct {
	struct thread_info {
		u32 status;
		u32 cpu;
	} thread_info;
	unsigned int __state;
	int prio;
	unsigned int policy;
	struct sched_entity {
		struct cfs_rq *cfs_rq;
	} se;
	struct mm_struct *mm;
	int pid;
	int tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	char comm[16];
	struct files_struct *files;
	struct css_set *cgroups;
	int softirq_disable_cnt;
};

/* Before Linux 5.16. */
struct task_struct___own_cpu {
	unsigned int cpu;
};

struct super_block {
	u32 s_dev;
};

struct inode {
	u16 i_mode;
	struct super_block *i_sb;
	unsigned long i_ino;
	u32 i_rdev;
	u32 i_generation;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr {
		u32 len;
		const char *name;
	} d_name;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount {
		struct dentry *mnt_root;
	} mnt;
};

struct file {
	struct path {
		struct vfsmount *mnt;
		struct dentry *dentry;
	} f_path;
	struct inode *f_inode;
	void *private_data;
};

struct address_space {
	struct inode *host;
};

struct folio {
	struct address_space *mapping;
	unsigned long index;
};

/* Before Linux 5.16. */
struct page___cached {
	struct address_space *mapping;
	unsigned long index;
};

struct sock {
	struct sock_common {
		u32 skc_daddr;
		u32 skc_rcv_saddr;
		u16 skc_dport;
		u16 skc_num;
		u16 skc_family;
		struct {
			u8 bytes[16];
		} skc_v6_daddr, skc_v6_rcv_saddr;
		unsigned long skc_flags;
	} __sk_common;
	u32 sk_ack_backlog;
	u32 sk_max_ack_backlog;
	u16 sk_type;
	u16 sk_protocol;
	struct sk_buff_head {
		u32 qlen;
	} sk_receive_queue, sk_write_queue;
	struct socket *sk_socket;
};

struct tcp_sock {
	struct sock sk;
	u32 copied_seq;
	u32 snd_una;
	u32 snd_sml;
	u32 snd_nxt;
	u32 write_seq;
	u32 mss_cache;
	u8 nonagle : 4;
};

struct sk_buff {
	struct sock *sk;
};

struct socket {
	int state;
	short type;
	unsigned long flags;
	struct file *file;
	struct sock *sk;
};

struct unix_address {
	struct refcount_struct {
		struct {
			int counter;
		} refs;
	} refcnt;
	int len;
	struct {
		u8 bytes[110];
	} name[1];
};

struct unix_sock {
	struct sock sk;
	struct unix_address *addr;
	struct sock *peer;
};

struct gendisk {
	int major;
	int first_minor;
};

struct request_queue {
	struct gendisk *disk;
};

struct request {
	struct request_queue *q;
	u32 cmd_flags;
	unsigned int __data_len;
	u64 __sector;
	struct bio *bio;
	u64 start_time_ns;
	u64 io_start_time_ns;
};

/* Before Linux 5.15. */
struct request___own_disk {
	struct gendisk *rq_disk;
};

struct Scsi_Host {
	unsigned int host_no;
};

struct scsi_device {
	struct Scsi_Host *host;
	unsigned int id, channel;
	u64 lun;
};

struct scsi_cmnd {
	struct scsi_device *device;
	u8 prot_op;
	u16 cmd_len;
	u8 cmnd[32];
	struct scsi_data_buffer {
		struct sg_table {
			unsigned int nents;
		} table;
	} sdb, *prot_sdb;
	int result;
};

/* Before Linux 5.18. */
struct scsi_cmnd___pointer {
	u8 *cmnd;
};

struct irqaction {
	const char *name;
};

struct work_struct {
	void *func;
};

struct tasklet_struct {
	void *func;
	unsigned long data;
};

#ifdef __bpf__
#pragma clang attribute pop
#endif

#endif
