/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_TOP_SCREEN_H
#define OPKI_RENDER_TOP_SCREEN_H

/* likitop's terminal: shows the latest frame, and acts on keys. */
#include "render/top/frame.h"

struct top_screen;

int top_screen_open(struct top_screen **screen, enum top_order order, struct err *err);
/* Puts the terminal back as it was. */
void top_screen_close(struct top_screen *screen);

/* Takes over the frame. */
void top_screen_show(struct top_screen *screen, struct top_frame *frame);
/* Says at the foot of the screen that no more frames will come. */
void top_screen_end(struct top_screen *screen, const char *why);
/* Acts on whatever has been typed, without waiting. False if the user has quit. */
bool top_screen_take_keys(struct top_screen *screen);

#endif
