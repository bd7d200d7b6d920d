// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording/manifest.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct manifest manifest;
	struct err err;

	if (!manifest_parse(&manifest, (const char *)data, size, "input", &err))
		manifest_free(&manifest);
	return 0;
}
