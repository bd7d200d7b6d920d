/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_EVENTS_XML_H
#define OPKI_EVENTS_XML_H

/* The XML under an event list. Messages start with FILE:LINE. */
#include <libxml/tree.h>

#include "base/err.h"

/*
 * Parses a file that may be hostile, and evens out how people save it: names of elements and
 * attributes come back in lower case, and values without stray spaces.
 */
int xml_read(const char *path, bool header_only, xmlDoc **doc, struct err *err);
/* Against events/list.xsd. */
int xml_validate(xmlDoc *doc, const char *path, struct err *err);

/* NULL if it is absent. It lasts as long as the document. */
const char *xml_attribute(const xmlNode *node, const char *name);

#endif
