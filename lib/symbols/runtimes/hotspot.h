/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OPKI_SYMBOLS_RUNTIMES_HOTSPOT_H
#define OPKI_SYMBOLS_RUNTIMES_HOTSPOT_H

/*
 * Private to the files of the HotSpot runtime, and their tests. The JVM describes its own layouts
 * in the tables called VMStructs, and all else is read from outside by those.
 */
#include "symbols/runtimes/remote.h"
#include "symbols/runtimes/runtime.h"

#define JVM_OLDEST 17
#define JVM_NEWEST 25
#define JVM_MAX_HEAPS 8
#define JVM_MAX_INLINED 64

/* ROW(name, whether every release has it, type, field). Without a field, it is the type's size. */
#define JVM_FIELDS(ROW)                                                                 \
	ROW(VERSION, true, "Abstract_VM_Version", "_vm_major_version")                  \
	ROW(CALL_STUB_RETURN, true, "StubRoutines", "_call_stub_return_address")        \
	ROW(HEAPS, true, "CodeCache", "_heaps")                                         \
	ROW(ARRAY_LENGTH, true, "GrowableArrayBase", "_len")                            \
	ROW(ARRAY_DATA, true, "GrowableArray<int>", "_data")                            \
	ROW(HEAP_MEMORY, true, "CodeHeap", "_memory")                                   \
	ROW(HEAP_MAP, true, "CodeHeap", "_segmap")                                      \
	ROW(HEAP_SHIFT, true, "CodeHeap", "_log2_segment_size")                         \
	ROW(SPACE_START, true, "VirtualSpace", "_low_boundary")                         \
	ROW(SPACE_END, true, "VirtualSpace", "_high_boundary")                          \
	ROW(BLOCK_SIZE, true, "HeapBlock", "")                                          \
	ROW(BLOCK_USED, true, "HeapBlock::Header", "_used")                             \
	ROW(BLOB_NAME, true, "CodeBlob", "_name")                                       \
	ROW(BLOB_SIZE, true, "CodeBlob", "_size")                                       \
	ROW(BLOB_FRAME_SIZE, true, "CodeBlob", "_frame_size")                           \
	ROW(BLOB_FRAME_COMPLETE, true, "CodeBlob", "_frame_complete_offset")            \
	ROW(BLOB_CODE, false, "CodeBlob", "_code_begin")                                \
	ROW(BLOB_CODE_OFFSET, false, "CodeBlob", "_code_offset")                        \
	ROW(BLOB_DATA_OFFSET, true, "CodeBlob", "_data_offset")                         \
	ROW(BLOB_MUTABLE_DATA, false, "CodeBlob", "_mutable_data")                      \
	ROW(BLOB_RELOCATION_SIZE, false, "CodeBlob", "_relocation_size")                \
	ROW(COMPILED_METHOD, true, "nmethod", "_method")                                \
	ROW(COMPILED_ID, true, "nmethod", "_compile_id")                                \
	ROW(COMPILED_ENTRY, false, "nmethod", "_verified_entry_point")                  \
	ROW(COMPILED_ENTRY_OFFSET, false, "nmethod", "_verified_entry_offset")          \
	ROW(COMPILED_ORIGINAL_PC, true, "nmethod", "_orig_pc_offset")                   \
	ROW(COMPILED_DEOPT, false, "nmethod", "_deopt_handler_begin")                   \
	ROW(COMPILED_DEOPT_OFFSET, false, "nmethod", "_deopt_handler_offset")           \
	ROW(COMPILED_HANDLE_DEOPT, false, "nmethod", "_deopt_mh_handler_begin")         \
	ROW(COMPILED_HANDLE_DEOPT_OFFSET, false, "nmethod", "_deopt_mh_handler_offset") \
	ROW(COMPILED_METADATA_OFFSET, false, "nmethod", "_metadata_offset")             \
	ROW(COMPILED_IMMUTABLE_DATA, false, "nmethod", "_immutable_data")               \
	ROW(COMPILED_PCS_OFFSET, true, "nmethod", "_scopes_pcs_offset")                 \
	ROW(COMPILED_DEPENDENCIES_OFFSET, false, "nmethod", "_dependencies_offset")     \
	ROW(COMPILED_SCOPES, false, "nmethod", "_scopes_data_begin")                    \
	ROW(COMPILED_SCOPES_OFFSET, false, "nmethod", "_scopes_data_offset")            \
	ROW(PC_SIZE, true, "PcDesc", "")                                                \
	ROW(PC_OFFSET, true, "PcDesc", "_pc_offset")                                    \
	ROW(PC_SCOPE, true, "PcDesc", "_scope_decode_offset")                           \
	ROW(METHOD_BODY, true, "Method", "_constMethod")                                \
	ROW(BODY_SIZE, true, "ConstMethod", "")                                         \
	ROW(BODY_POOL, true, "ConstMethod", "_constants")                               \
	ROW(BODY_FLAGS, true, "ConstMethod", "_flags")                                  \
	ROW(BODY_CODE_SIZE, true, "ConstMethod", "_code_size")                          \
	ROW(BODY_NAME, true, "ConstMethod", "_name_index")                              \
	ROW(POOL_SIZE, true, "ConstantPool", "")                                        \
	ROW(POOL_LENGTH, true, "ConstantPool", "_length")                               \
	ROW(POOL_CLASS, true, "ConstantPool", "_pool_holder")                           \
	ROW(POOL_FILE, true, "ConstantPool", "_source_file_name_index")                 \
	ROW(CLASS_NAME, true, "Klass", "_name")                                         \
	ROW(SYMBOL_LENGTH, true, "Symbol", "_length")                                   \
	ROW(SYMBOL_TEXT, true, "Symbol", "_body")

#define JVM_FIELD_NAME(name, ...) name,
enum jvm_field {
	JVM_FIELDS(JVM_FIELD_NAME) JVM_FIELD_COUNT
};

/* What libjvm.so exports, each with "gHotSpotVM" before it. */
enum jvm_export {
	STRUCTS,
	STRUCT_STRIDE,
	STRUCT_TYPE,
	STRUCT_FIELD,
	STRUCT_OFFSET,
	STRUCT_ADDRESS,
	TYPES,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_SIZE,
	JVM_EXPORT_COUNT
};

struct code_heap {
	u64 start, end;
	u64 map; /* a byte for each segment, which says how far to step back towards its blob */
	u8 shift;
};

struct jvm {
	struct runtime_host *host;
	struct remote memory;
	u64 exports[JVM_EXPORT_COUNT]; /* their addresses */
	u64 fields[JVM_FIELD_COUNT]; /* an offset, a size, or the address of a static field */
	u64 present; /* a bit for each of those */
	u32 version;
	struct code_heap heaps[JVM_MAX_HEAPS];
	u32 heap_count; /* 0 until all of this has been read */
	struct map *memos; /* of words, shared by all processes */
};

/* hotspot_tables.c */

/* Finds jvm->exports in the mapped file. False if it is no JVM. */
bool jvm_find_exports(struct jvm *jvm, const struct binary *code, const struct rec_mmap *mapping);
/* Reads the rest. False if the JVM has yet to start, has ended, or is of another release. */
bool jvm_read_tables(struct jvm *jvm);

static inline bool jvm_has(const struct jvm *jvm, enum jvm_field field)
{
	return jvm->present >> field & 1;
}

static inline u64 jvm_number(struct jvm *jvm, u64 object, enum jvm_field field, size_t size)
{
	return remote_number(&jvm->memory, object + jvm->fields[field], size);
}

static inline u64 jvm_pointer(struct jvm *jvm, u64 object, enum jvm_field field)
{
	return jvm_number(jvm, object, field, sizeof(u64));
}

static inline s32 jvm_int(struct jvm *jvm, u64 object, enum jvm_field field)
{
	return jvm_number(jvm, object, field, sizeof(s32));
}

/* From JDK 23, many of a blob's pointers are offsets from the blob. */
static inline u64 jvm_place(struct jvm *jvm, u64 blob, enum jvm_field pointer,
			    enum jvm_field offset)
{
	return jvm_has(jvm, pointer) ? jvm_pointer(jvm, blob, pointer) :
				       blob + jvm_int(jvm, blob, offset);
}

/* hotspot_methods.c */

/* The index of a pointer in a method's bytecode, or -1. */
s32 jvm_bytecode_index(struct jvm *jvm, u64 method, u64 pointer);
/* The word for a Method at an index of its bytecode, which may be -1; or 0 if it is no method. */
u64 jvm_name_method(struct jvm *jvm, u64 method, s32 index);
/* Fills in the words of the methods at an address of an nmethod, innermost first. May give none. */
u32 jvm_name_compiled(struct jvm *jvm, u64 blob, u64 pc, bool is_return,
		      u64 words[JVM_MAX_INLINED]);

/* hotspot_frames.c */

enum runtime_step jvm_step(struct jvm *jvm, struct user_stack *stack, struct machine *machine,
			   bool is_return);

#endif
