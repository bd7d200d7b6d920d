// SPDX-License-Identifier: GPL-2.0-or-later
#include "events/xml.h"

#include <ctype.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>

#include "base/decode.h"
#include "events/list.h"

/* libxml2 compares each attribute of an element with every other. */
#define MAX_ATTRIBUTES 256

static const char schema_text[] = {
#include "events/list.xsd.h"
};

struct reading {
	const char *path;
	struct err *err;
	int status;
	bool header_only;
	unsigned int depth;
	size_t elements;
	xmlDoc *header; /* the document so far, once only its header is wanted */
};

static void refuse(struct reading *reading, int line, const char *why, const char *remedy)
{
	if (!reading->status)
		reading->status = fail(reading->err, -EINVAL, "%s:%d: %.*s; %s", reading->path,
				       max(line, 1), (int)strcspn(why, "\n"), why, remedy);
}

static void stop_parser(xmlParserCtxt *parser, const char *why, const char *remedy)
{
	refuse(parser->_private, xmlSAX2GetLineNumber(parser), why, remedy);
	xmlStopParser(parser);
}

/* libxml2 2.12 made the second argument of these const, so they are cast where they are set. */
static void on_syntax_error(void *context, const xmlError *error)
{
	/* Blank lines and comments may come before the declaration. */
	if (error->level >= XML_ERR_ERROR && error->code != XML_ERR_RESERVED_XML_NAME)
		stop_parser(context, error->message ?: "bad XML", "fix the XML");
}

static void on_schema_error(void *context, const xmlError *error)
{
	refuse(context, error->node ? xmlGetLineNo(error->node) : error->line,
	       error->message ?: "not valid", "see opevents(1) for the format");
}

/* Without a document type there can be no entity, external or not. */
static void on_doctype(void *context, const xmlChar *name, const xmlChar *id, const xmlChar *url)
{
	stop_parser(context, "an event list may not have a DOCTYPE or entities", "remove them");
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
		     int nr_namespaces, const xmlChar **namespaces, int nr_attributes,
		     int nr_defaulted, const xmlChar **attributes)
{
	struct reading *reading = ((xmlParserCtxt *)context)->_private;

	if (++reading->depth > LIST_MAX_DEPTH)
		stop_parser(context, "elements are nested too deeply", "is it an event list?");
	else if (++reading->elements > 2 * LIST_MAX_ENTRIES)
		stop_parser(context, "there are too many elements", "split the list");
	else
		xmlSAX2StartElementNs(context, name, prefix, uri, nr_namespaces, namespaces,
				      nr_attributes, nr_defaulted, attributes);
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
	xmlParserCtxt *parser = context;
	struct reading *reading = parser->_private;

	xmlSAX2EndElementNs(context, name, prefix, uri);
	if (--reading->depth != 1 || !reading->header_only)
		return;
	/* From version 2.15, libxml2 frees the document of a parser that was stopped. */
	reading->header = take_ptr(parser->myDoc);
	xmlStopParser(parser);
}

/* Each attribute has = and two quotes. */
static int check_tags(struct reading *reading, const char *text, size_t size)
{
	unsigned int line = 1, equals = 0, quotes = 0;

	for (size_t i = 0; i < size && !reading->status; i++) {
		line += text[i] == '\n';
		equals += text[i] == '=';
		quotes += text[i] == '"' || text[i] == '\'';
		if (text[i] == '<')
			equals = quotes = 0;
		else if (equals > MAX_ATTRIBUTES && quotes > 2 * MAX_ATTRIBUTES)
			refuse(reading, line, "an element has too many attributes", "remove some");
	}
	return reading->status;
}

static void lower_name(xmlNode *node)
{
	char name[64];
	bool changed = false;

	snprintf(name, sizeof(name), "%s", node->name);
	for (char *c = name; *c; c++) {
		changed |= !!isupper((u8)*c);
		*c = tolower((u8)*c);
	}
	if (changed)
		xmlNodeSetName(node, BAD_CAST name);
}

/* The parser has turned every kind of white space in a value into a blank. */
static void trim_value(xmlAttr *attribute)
{
	const char *value = attribute->children ? (char *)attribute->children->content : NULL;
	size_t length = value ? strlen(value) : 0;
	__auto_free char *trimmed = NULL;

	if (!length || (value[0] != ' ' && value[length - 1] != ' '))
		return;
	while (length && value[length - 1] == ' ')
		length--;
	trimmed = strndup(value, length);
	if (trimmed)
		xmlNodeSetContent(attribute->children, BAD_CAST(trimmed + strspn(trimmed, " ")));
}

static void even_out(xmlNode *element)
{
	lower_name(element);
	for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next) {
		if (!attribute->ns)
			lower_name((xmlNode *)attribute);
		trim_value(attribute);
	}
	for (xmlNode *child = xmlFirstElementChild(element); child;
	     child = xmlNextElementSibling(child))
		even_out(child);
}

int xml_read(const char *path, bool header_only, xmlDoc **doc, struct err *err)
{
	struct reading reading = { .path = path, .err = err, .header_only = header_only };
	__auto_free char *text = NULL;
	xmlParserCtxt *parser;
	size_t size;
	int ret = file_read_text(path, LIST_MAX_SIZE, &text, &size, err) ?:
			  check_tags(&reading, text, size);

	if (ret)
		return ret;
	parser = xmlNewParserCtxt();
	if (!parser)
		return fail_memory(err);
	parser->_private = &reading;
	parser->sax->serror = (xmlStructuredErrorFunc)on_syntax_error;
	parser->sax->internalSubset = on_doctype;
	parser->sax->startElementNs = on_start;
	parser->sax->endElementNs = on_end;
	parser->sax->comment = NULL;
	parser->sax->processingInstruction = NULL;
	/* Editors change the encoding and leave the declaration alone, so that is ignored. */
	*doc = xmlCtxtReadMemory(parser, text, size, NULL,
				 xmlCheckUTF8(BAD_CAST text) ? "UTF-8" : "ISO-8859-1",
				 XML_PARSE_IGNORE_ENC | XML_PARSE_RECOVER | XML_PARSE_NONET |
					 XML_PARSE_NOBLANKS | XML_PARSE_BIG_LINES);
	xmlFreeParserCtxt(parser);
	*doc = *doc ?: reading.header;
	if (!*doc || !xmlDocGetRootElement(*doc))
		refuse(&reading, 1, "the file is empty", "give an XML event list");
	if (reading.status) {
		xmlFreeDoc(take_ptr(*doc));
		return reading.status;
	}
	even_out(xmlDocGetRootElement(*doc));
	return 0;
}

int xml_validate(xmlDoc *doc, const char *path, struct err *err)
{
	xmlSchemaParserCtxt *parser = xmlSchemaNewMemParserCtxt(schema_text, sizeof(schema_text));
	xmlSchema *schema = parser ? xmlSchemaParse(parser) : NULL;
	xmlSchemaValidCtxt *validator = schema ? xmlSchemaNewValidCtxt(schema) : NULL;
	struct reading reading = { .path = path, .err = err };

	if (validator)
		xmlSchemaSetValidStructuredErrors(
			validator, (xmlStructuredErrorFunc)on_schema_error, &reading);
	if ((!validator || xmlSchemaValidateDoc(validator, doc)) && !reading.status)
		reading.status = fail_memory(err);
	xmlSchemaFreeValidCtxt(validator);
	xmlSchemaFree(schema);
	xmlSchemaFreeParserCtxt(parser);
	return reading.status;
}

const char *xml_attribute(const xmlNode *node, const char *name)
{
	for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
		if (!strcmp((const char *)attribute->name, name))
			return (attribute->children ? (char *)attribute->children->content : NULL) ?:
				       "";
	return NULL;
}
