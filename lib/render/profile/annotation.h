/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_RENDER_PROFILE_ANNOTATION_H
#define OPKI_RENDER_PROFILE_ANNOTATION_H

/* What opannotate prints. The report gives the trust and the command line. */
#include "analysis/profile/annotate.h"
#include "render/profile/report.h"

/* The functions if there are any, or else the files. */
void annotation_print_text(FILE *out, const struct annotation *annotation,
			   const struct report *report);
int annotation_print_json(FILE *out, const struct annotation *annotation,
			  const struct report *report, struct err *err);
/* Each source file at its own path below a folder. */
int annotation_write_files(const char *folder, const struct annotation *annotation,
			   const struct report *report, struct err *err);

#endif
