// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/cpu_account.h"

#include <signal.h>

#include "base/file.h"
#include "collect/procfs.h"

/* Readings of many tasks are spaced out, so that they take one part in this many of a CPU. */
#define READING_SHARE 500
#define MAX_PASSES 3
#define MAX_STAT_SIZE (1 << 20)

struct accounted_task {
	struct cpu_time time; /* with that of the children that it has waited for */
	u64 birth; /* in clock ticks; it tells a task from a later one with the same id */
	bool was_read;
	bool parent_is_accounted;
	bool is_zombie;
};

/* The numbers on a CPU's line of /proc/stat. */
enum cpu_column {
	CPU_USER,
	CPU_NICE,
	CPU_SYSTEM,
	CPU_STEAL = 7,
	CPU_COLUMNS
};

static u64 ticks_to_ns(u64 ticks)
{
	return ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

static u64 excess(u64 a, u64 b)
{
	return a - min(a, b);
}

static void add_time(struct cpu_time *sum, struct cpu_time time)
{
	sum->user_ns += time.user_ns;
	sum->system_ns += time.system_ns;
}

/* Sums the lines of the chosen CPUs, or of all if the list is empty. */
static void read_cpus(const id_list *cpus, u64 sums[CPU_COLUMNS])
{
	__auto_fclose FILE *file = fopen("/proc/stat", "re");
	char line[512];

	memset(sums, 0, CPU_COLUMNS * sizeof(*sums));
	while (file && fgets(line, sizeof(line), file) && !strncmp(line, "cpu", 3)) {
		char *at = line + 3;

		if (*at == ' ' ? cpus->count : !id_list_has(cpus, strtoul(at, &at, 10)))
			continue;
		for (int i = 0; i < CPU_COLUMNS; i++)
			sums[i] += ticks_to_ns(strtoull(at, &at, 10));
	}
}

static u64 steal_ns(void)
{
	u64 sums[CPU_COLUMNS];

	read_cpus(&(id_list){ 0 }, sums);
	return sums[CPU_STEAL];
}

/* Interrupts are left out, because samples give those of an idle CPU to the idle task. */
static struct cpu_time cpus_time(const id_list *cpus)
{
	u64 sums[CPU_COLUMNS];

	read_cpus(cpus, sums);
	return (struct cpu_time){ sums[CPU_USER] + sums[CPU_NICE], sums[CPU_SYSTEM] };
}

static u64 microseconds_of(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) * NS_PER_US : 0;
}

static struct cpu_time cgroup_time(int cgroup_fd)
{
	__auto_free char *text = NULL;
	struct err ignored;

	if (file_read(cgroup_fd, "cpu.stat", MAX_STAT_SIZE, &text, NULL, &ignored))
		return (struct cpu_time){ 0 };
	return (struct cpu_time){ microseconds_of(text, "\nuser_usec"),
				  microseconds_of(text, "\nsystem_usec") };
}

/* The stat file counts in clock ticks, and this is exact. Returns 0 if the task has gone. */
static u64 run_time(u32 id, bool is_thread)
{
	struct timespec time;
	clockid_t clock;
	char line[128];

	if (is_thread)
		return file_read_line(proc_path(id, "schedstat").text, line, sizeof(line)) ?
			       0 :
			       strtoull(line, NULL, 10);
	if (clock_getcpuclockid(id, &clock) || clock_gettime(clock, &time))
		return 0;
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

/* Returns false, and keeps the latest reading, if the task has gone. */
static bool read_task(const struct cpu_account *account, struct accounted_task *task, u32 id,
		      bool is_thread)
{
	struct proc_stat stat;

	if (!proc_read_stat(id, is_thread, &stat) ||
	    (task->was_read && task->birth != stat.fields[STAT_START_TIME]))
		return false;
	task->time.system_ns = ticks_to_ns(stat.fields[STAT_SYSTEM]);
	task->time.user_ns = max(excess(run_time(id, is_thread), task->time.system_ns),
				 ticks_to_ns(stat.fields[STAT_USER]));
	if (!is_thread) {
		task->time.user_ns += ticks_to_ns(stat.fields[STAT_CHILDREN_USER]);
		task->time.system_ns += ticks_to_ns(stat.fields[STAT_CHILDREN_SYSTEM]);
		task->parent_is_accounted = map_get(&account->processes, stat.fields[STAT_PARENT]);
	}
	task->birth = stat.fields[STAT_START_TIME];
	task->is_zombie = stat.state == 'Z';
	task->was_read = true;
	return true;
}

/* Without memory the task is left out, which errs low. */
static void add_task(struct map *tasks, u32 id)
{
	struct accounted_task *task = map_get(tasks, id) ? NULL : calloc(1, sizeof(*task));

	if (task && map_set_pointer(tasks, id, task))
		free(task);
}

/* A process's time passes to the parent that waits for it. */
static void remove_task(struct cpu_account *account, struct map *tasks, u32 id)
{
	struct accounted_task *task = map_get_pointer(tasks, id);

	if (!task->parent_is_accounted)
		add_time(&account->ended, task->time);
	map_remove(tasks, id);
	free(task);
}

/* Removes the tasks that have gone, reads the rest if asked to, and returns how many went. */
static size_t sweep(struct cpu_account *account, struct map *tasks, bool read)
{
	__auto_ids id_list gone = { 0 };

	map_for_each(tasks, slot) {
		bool exists = read ? read_task(account, slot->pointer, slot->key,
					       tasks == &account->threads) :
				     !kill(slot->key, 0) || errno != ESRCH;

		if (!exists && !array_append(&gone, slot->key))
			break;
	}
	for (size_t i = 0; i < gone.count; i++)
		remove_task(account, tasks, gone.items[i]);
	return gone.count;
}

static void add_tasks_time(struct cpu_time *sum, const struct map *tasks)
{
	map_for_each(tasks, slot)
		add_time(sum, ((const struct accounted_task *)slot->pointer)->time);
}

static struct cpu_time tasks_time(struct cpu_account *account)
{
	struct cpu_time sum;

	/* A child that is waited for during a pass may or may not be in its parent's reading. */
	for (int pass = 0; pass < MAX_PASSES; pass++) {
		size_t gone = sweep(account, &account->processes, true);

		if (!(gone + sweep(account, &account->processes, false)))
			break;
	}
	sweep(account, &account->threads, true);
	sum = account->ended;
	add_tasks_time(&sum, &account->processes);
	add_tasks_time(&sum, &account->threads);
	return sum;
}

static struct cpu_time read_time(struct cpu_account *account)
{
	switch (account->kind) {
	case ACCOUNT_TASKS:
		return tasks_time(account);
	case ACCOUNT_CGROUP:
		return cgroup_time(account->setup->cgroup_fd);
	case ACCOUNT_CPUS:
		return cpus_time(&account->setup->config->filter.cpus);
	default:
		return (struct cpu_time){ 0 };
	}
}

/* Time can drop out of the kernel's accounts with a task or a CPU, but was spent all the same. */
static void update(struct cpu_account *account)
{
	struct cpu_time now = read_time(account);
	struct cpu_time spent = { excess(now.user_ns, account->first.user_ns),
				  excess(now.system_ns, account->first.system_ns) };

	if (cpu_time_total(spent) > cpu_time_total(account->spent))
		account->spent = spent;
}

static enum account_kind choose_kind(const struct collect_config *config)
{
	const struct collect_filter *filter = &config->filter;

	if (config->no_samples || config->address_end || !proc_is_ours())
		return ACCOUNT_NONE;
	if (filter_has_tasks(filter))
		return filter->cgroup || filter->cpus.count ? ACCOUNT_NONE : ACCOUNT_TASKS;
	if (filter->cgroup)
		return filter->cpus.count ? ACCOUNT_NONE : ACCOUNT_CGROUP;
	/* The samples of tasks outside our namespace cannot be told from the idle task's. */
	return proc_inner_namespace(&(struct stat){ 0 }) ? ACCOUNT_NONE : ACCOUNT_CPUS;
}

static void add_descendants(struct cpu_account *account)
{
	__auto_ids id_list family = { 0 };

	proc_family(&account->setup->config->filter.pids, &family);
	for (size_t i = 0; i < family.count; i++)
		add_task(&account->processes, family.items[i]);
}

static void add_chosen_tasks(struct cpu_account *account)
{
	const struct collect_filter *filter = &account->setup->config->filter;

	if (filter->on_exec)
		add_task(&account->processes, filter->pids.items[0]);
	else
		add_descendants(account);
	for (size_t i = 0; i < filter->tids.count; i++)
		if (!map_get(&account->processes, proc_process_of(filter->tids.items[i])))
			add_task(&account->threads, filter->tids.items[i]);
}

void cpu_account_start(struct cpu_account *account, const struct source_setup *setup)
{
	account->kind = choose_kind(setup->config);
	account->setup = setup;
	if (account->kind == ACCOUNT_TASKS) {
		add_chosen_tasks(account);
		account->first_steal_ns = steal_ns();
	}
	account->first = read_time(account);
}

static void free_tasks(struct map *tasks)
{
	map_for_each(tasks, slot)
		free(slot->pointer);
	map_free(tasks);
}

void cpu_account_free(struct cpu_account *account)
{
	free_tasks(&account->processes);
	free_tasks(&account->threads);
}

void cpu_account_see(struct cpu_account *account, const struct rec_header *record)
{
	const struct accounted_task *task;

	if (account->kind != ACCOUNT_TASKS || record->pid != record->tid)
		return;
	if (record->type == REC_FORK &&
	    map_get(&account->processes, ((const struct rec_fork *)record)->parent_pid))
		add_task(&account->processes, record->pid);
	task = record->type == REC_EXIT ? map_get_pointer(&account->processes, record->pid) : NULL;
	/* The id of a brief process may be another's by the next reading. */
	if (task && !task->was_read)
		remove_task(account, &account->processes, record->pid);
}

void cpu_account_poll(struct cpu_account *account)
{
	u64 start = now_ns(), cost = thread_cpu_ns();

	if (start < account->next_reading)
		return;
	update(account);
	account->next_reading = start + (thread_cpu_ns() - cost) * READING_SHARE;
}

static bool has_live_process(const struct cpu_account *account)
{
	map_for_each(&account->processes, slot)
		if (!((const struct accounted_task *)slot->pointer)->is_zombie)
			return true;
	return false;
}

/* perf does not tell user from system, so its time is split like the rest. */
static void raise_to(struct cpu_time *spent, u64 total)
{
	u64 known = cpu_time_total(*spent);

	if (total <= known)
		return;
	spent->system_ns = known ? (double)spent->system_ns / known * total : 0;
	spent->user_ns = total - spent->system_ns;
}

void cpu_account_read(struct cpu_account *account, u64 watched_ns)
{
	update(account);
	if (account->kind != ACCOUNT_TASKS)
		return;
	/* No task event tells of the children of a program that this user may not watch. */
	if (has_live_process(account)) {
		add_descendants(account);
		update(account);
	}
	/* perf's clock runs on while a hypervisor has taken the CPU away. */
	raise_to(&account->spent, excess(watched_ns, excess(steal_ns(), account->first_steal_ns)));
}
