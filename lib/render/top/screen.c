// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/top/screen.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <wchar.h>

#define KEY_ESCAPE 27
#define ESCAPE_DELAY_MS 50
#define TASK_KEYS "q quit  Enter details  b/d/s/i sort  c CPUs  D disks  p pause"
#define LIST_KEYS "q quit  Esc back  Up/Down scroll  p pause"

enum view {
	VIEW_TASKS,
	VIEW_DETAILS,
	VIEW_CPUS,
	VIEW_DISKS
};

struct top_screen {
	SCREEN *terminal;
	struct top_frame *frame;
	enum top_order order;
	enum view view;
	s32 chosen_tid; /* 0 until the user moves: the first row, whichever task that is */
	int cursor;
	int scroll;
	bool paused;
	const char *ended;
	int row; /* the next to draw */
};

int top_screen_open(struct top_screen **screen, enum top_order order, struct err *err)
{
	setlocale(LC_CTYPE, "");

	SCREEN *terminal = newterm(NULL, stdout, stdin);

	if (!terminal)
		return fail(err, -ENOTTY,
			    "the terminal type '%s' is not known; set TERM, or use --batch",
			    getenv("TERM") ?: "");
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	mvaddstr(0, 0, "likitop: waiting for the first interval");
	refresh();
	*screen = g_new0(struct top_screen, 1);
	(*screen)->terminal = terminal;
	(*screen)->order = order;
	return 0;
}

void top_screen_close(struct top_screen *screen)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen->terminal);
	top_frame_free(screen->frame);
	g_free(screen);
}

/* Cuts the text at the screen's edge, by columns rather than bytes. */
static void draw_text(int row, attr_t style, const char *text)
{
	bool utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	int column = 0;

	move(row, 0);
	attrset(style);
	for (const char *next; *text; text = next) {
		int width = utf8 ? wcwidth(g_utf8_get_char(text)) : *text & 0x80 ? -1 : 1;

		next = g_utf8_next_char(text);
		column += abs(width);
		if (column > COLS)
			break;
		addnstr(width < 0 ? "?" : text, width < 0 ? 1 : next - text);
	}
	for (; column < COLS; column++)
		addch(' ');
	attrset(A_NORMAL);
}

/* Above the line of keys. */
static int rows_left(const struct top_screen *screen)
{
	return max(LINES - 1 - screen->row, 0);
}

static void draw_row(struct top_screen *screen, attr_t style, const char *text)
{
	if (rows_left(screen))
		draw_text(screen->row++, style, text);
}

static void draw_lines(struct top_screen *screen, const GPtrArray *lines, int first, int count)
{
	static const attr_t styles[] = {
		[TOP_HEADING] = A_BOLD | A_UNDERLINE, [TOP_ALERT] = A_BOLD
	};

	for (int i = first; i < (int)lines->len && i < first + count; i++) {
		const struct top_line *line = lines->pdata[i];

		draw_row(screen, styles[line->style], line->text);
	}
}

/* Its first line stays while the rest scroll. */
static void draw_list(struct top_screen *screen, const GPtrArray *lines)
{
	screen->scroll = max(min(screen->scroll, (int)lines->len - rows_left(screen)), 0);
	draw_lines(screen, lines, 0, 1);
	draw_lines(screen, lines, 1 + screen->scroll, LINES);
}

static const struct top_task *task_at(const struct top_screen *screen, int index)
{
	return screen->frame->tasks->pdata[index];
}

/* The cursor follows its task as the order changes. NULL if it has gone. */
static const struct top_task *find_chosen(struct top_screen *screen)
{
	for (int i = 0; i < (int)screen->frame->tasks->len; i++) {
		if (task_at(screen, i)->tid == screen->chosen_tid) {
			screen->cursor = i;
			return task_at(screen, i);
		}
	}
	return NULL;
}

static void draw_tasks(struct top_screen *screen)
{
	const struct top_frame *frame = screen->frame;
	int count = frame->tasks->len, pane = 1 + max(LINES / 8, 1);

	draw_lines(screen, frame->cpus, 0, pane);
	if (frame->disks->len > 1)
		draw_lines(screen, frame->disks, 0, pane);
	draw_row(screen, A_BOLD | A_UNDERLINE, frame->task_heading->text);
	find_chosen(screen);
	screen->cursor = max(min(screen->cursor, count - 1), 0);
	screen->scroll =
		min(max(screen->scroll, screen->cursor + 1 - rows_left(screen)), screen->cursor);
	for (int i = screen->scroll; i < count && rows_left(screen); i++)
		draw_row(screen, i == screen->cursor ? A_REVERSE : A_NORMAL,
			 task_at(screen, i)->line->text);
}

static void draw_details(struct top_screen *screen)
{
	const struct top_task *task = find_chosen(screen);

	if (task)
		draw_list(screen, task->details);
	else
		draw_row(screen, A_BOLD, "This task has exited.");
}

static void draw(struct top_screen *screen)
{
	static const char *const orders[] = { "busiest", "most delayed", "most calls", "most I/O" };
	const char *state = screen->ended ?: (screen->paused ? "paused" : NULL);
	char foot[256];

	if (!screen->frame)
		return;
	erase();
	screen->row = 0;
	draw_lines(screen, screen->frame->summary, 0, max(LINES / 5, 1));
	if (screen->view == VIEW_TASKS)
		draw_tasks(screen);
	else if (screen->view == VIEW_DETAILS)
		draw_details(screen);
	else
		draw_list(screen,
			  screen->view == VIEW_CPUS ? screen->frame->cpus : screen->frame->disks);
	snprintf(foot, sizeof(foot), "[%s%s%s] %s", state ?: "", state ? ", " : "",
		 orders[screen->order], screen->view == VIEW_TASKS ? TASK_KEYS : LIST_KEYS);
	draw_text(LINES - 1, A_REVERSE, foot);
	refresh();
}

void top_screen_show(struct top_screen *screen, struct top_frame *frame)
{
	if (screen->paused && screen->frame) {
		top_frame_free(frame);
		return;
	}
	top_frame_free(screen->frame);
	screen->frame = frame;
	top_frame_sort(frame, screen->order);
	draw(screen);
}

void top_screen_end(struct top_screen *screen, const char *why)
{
	screen->ended = why;
	draw(screen);
}

static void move_by(struct top_screen *screen, int rows)
{
	int count = screen->frame->tasks->len;

	if (screen->view != VIEW_TASKS) {
		screen->scroll = max(screen->scroll + rows, 0);
	} else if (count) {
		screen->cursor = max(min(screen->cursor + rows, count - 1), 0);
		screen->chosen_tid = task_at(screen, screen->cursor)->tid;
	}
}

static void change_view(struct top_screen *screen, enum view view)
{
	screen->view = view;
	screen->scroll = 0;
}

static void change_order(struct top_screen *screen, enum top_order order)
{
	screen->order = order;
	screen->chosen_tid = screen->cursor = 0;
	top_frame_sort(screen->frame, order);
	change_view(screen, VIEW_TASKS);
}

static void take_key(struct top_screen *screen, int key)
{
	static const char order_keys[TOP_ORDERS] = { 'b', 'd', 's', 'i' };
	static const struct {
		int key, letter, rows, pages;
	} moves[] = {
		{ KEY_UP, 'k', -1 },
		{ KEY_DOWN, 'j', 1 },
		{ KEY_PPAGE, 'K', 0, -1 },
		{ KEY_NPAGE, 'J', 0, 1 },
		{ KEY_HOME, 'g', -G_MAXINT / 2 },
		{ KEY_END, 'G', G_MAXINT / 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(moves); i++)
		if (key == moves[i].key || key == moves[i].letter)
			move_by(screen, moves[i].rows + moves[i].pages * LINES / 2);
	for (int order = 0; order < TOP_ORDERS; order++)
		if (key == order_keys[order])
			change_order(screen, order);
	switch (key) {
	case '\n':
	case KEY_ENTER:
	case KEY_RIGHT:
		if (screen->view == VIEW_TASKS && screen->frame->tasks->len) {
			move_by(screen, 0);
			change_view(screen, VIEW_DETAILS);
		}
		break;
	case KEY_ESCAPE:
	case KEY_LEFT:
	case KEY_BACKSPACE:
	case 't':
		change_view(screen, VIEW_TASKS);
		break;
	case 'c':
	case 'D':
		change_view(screen, key == 'c' ? VIEW_CPUS : VIEW_DISKS);
		break;
	case 'p':
	case ' ':
		screen->paused = !screen->paused;
		break;
	}
}

bool top_screen_take_keys(struct top_screen *screen)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };

	if (poll(&input, 1, 0) > 0 && input.revents & (POLLHUP | POLLERR))
		return false;
	for (int key; (key = getch()) != ERR;) {
		if (key == 'q' || key == 'Q')
			return false;
		if (screen->frame)
			take_key(screen, key);
		draw(screen);
	}
	return true;
}
