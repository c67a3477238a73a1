/* HotSpot, which says itself where most things are. */
#include "elf/runtimes/runtime.h"
#include "elf/runtimes/vm_structs.h"

/* 23 and 24 keep a method's data in ways of their own. */
#define IS_SUPPORTED(major) (((major) >= 11 && (major) <= 22) || (major) == 25)
#define LARGEST_FIELD 488 /* so that one read takes in a block's header and a method's */
#define ENTRY_ALIGNMENT 16
#define ENTRY_BYTES_UNSTATED 56 /* until 24 */

#define FIELD(name) offsetof(struct java_layout, name)

/* Those that only some versions have may be missing, and are then 0. */
static const struct {
    size_t field;
    const char *names;
    bool optional;
} fields[] = {
    {FIELD(array_data), "GrowableArray<int>::_data", false},
    {FIELD(heap_memory), "CodeHeap::_memory", false},
    {FIELD(heap_segments), "CodeHeap::_segmap", false},
    {FIELD(heap_shift), "CodeHeap::_log2_segment_size", false},
    {FIELD(space_low), "VirtualSpace::_low", false},
    {FIELD(space_high), "VirtualSpace::_high", false},
    {FIELD(block_bytes), "HeapBlock", false},
    {FIELD(block_used), "HeapBlock::Header::_used", false},
    {FIELD(blob_name), "CodeBlob::_name", false},
    {FIELD(blob_size), "CodeBlob::_size", false},
    {FIELD(blob_header_size), "CodeBlob::_header_size", false},
    {FIELD(blob_frame_complete), "CodeBlob::_frame_complete_offset", false},
    {FIELD(blob_frame_size), "CodeBlob::_frame_size", false},
    {FIELD(blob_code), "CodeBlob::_code_begin CodeBlob::_code_offset", false},
    {FIELD(blob_mutable), "CodeBlob::_mutable_data", true},
    {FIELD(nmethod_immutable), "nmethod::_immutable_data", true},
    {FIELD(nmethod_bytes), "nmethod", false},
    {FIELD(nmethod_method), "CompiledMethod::_method nmethod::_method", false},
    {FIELD(nmethod_id), "nmethod::_compile_id", false},
    {FIELD(nmethod_deoptimize),
     "CompiledMethod::_deopt_handler_begin nmethod::_deopt_handler_offset", false},
    {FIELD(nmethod_original_ip), "nmethod::_orig_pc_offset", false},
    {FIELD(nmethod_places), "nmethod::_scopes_pcs_offset", false},
    {FIELD(nmethod_places_end), "nmethod::_dependencies_offset nmethod::_scopes_data_offset",
     false},
    {FIELD(nmethod_scopes), "CompiledMethod::_scopes_data_begin nmethod::_scopes_data_offset",
     false},
    {FIELD(nmethod_metadata), "nmethod::_metadata_offset CodeBlob::_relocation_size", false},
    {FIELD(method_constant), "Method::_constMethod", false},
    {FIELD(constant_pool), "ConstMethod::_constants", false},
    {FIELD(constant_name), "ConstMethod::_name_index", false},
    {FIELD(pool_bytes), "ConstantPool", false},
    {FIELD(pool_class), "ConstantPool::_pool_holder", false},
    {FIELD(pool_source), "ConstantPool::_source_file_name_index", true},
    {FIELD(class_source), "InstanceKlass::_source_file_name_index", true},
    {FIELD(class_name), "Klass::_name", false},
    {FIELD(symbol_length), "Symbol::_length", false},
    {FIELD(symbol_text), "Symbol::_body", false},
};

/* Each by its names in the tables, or else by its symbol. */
static const char *const variables[JAVA_VARIABLES] = {
    [JAVA_HEAPS] = "CodeCache::_heaps",
    [JAVA_LOW_BOUND] = "CodeCache::_low_bound",
    [JAVA_HIGH_BOUND] = "CodeCache::_high_bound",
    [JAVA_CALL_STUB] = "StubRoutines::_call_stub_return_address",
    [JAVA_INTERPRETER] = "AbstractInterpreter::_code",
    [JAVA_TAIL] = "_ZN28jdk_internal_vm_Continuation12_tail_offsetE",
    [JAVA_CHUNK_PARENT] = "_ZN26jdk_internal_vm_StackChunk14_parent_offsetE",
    [JAVA_CHUNK_SP] = "_ZN26jdk_internal_vm_StackChunk10_sp_offsetE",
    [JAVA_CHUNK_BOTTOM] = "_ZN26jdk_internal_vm_StackChunk14_bottom_offsetE",
    [JAVA_CHUNK_STACK] = "_ZN23InstanceStackChunkKlass16_offset_of_stackE",
    [JAVA_OOPS_ARE_NARROW] = "UseCompressedOops",
    [JAVA_OOP_BASE] = "CompressedOops::_base CompressedOops::_narrow_oop._base",
    [JAVA_OOP_SHIFT] = "CompressedOops::_shift CompressedOops::_narrow_oop._shift",
    [JAVA_ENTRY_RETURN] = "_ZN17ContinuationEntry10_return_pcE",
};

/* The loops of the collector's threads, and what the VM's thread runs for it. */
static const char *const collectors[] = {
    "_ZN10GangWorker4loopEv",   "_ZN10GangWorker3runEv",     "_ZN18AbstractGangWorker3runEv",
    "_ZN12WorkerThread3runEv",  "_ZN12GCTaskThread3runEv",   "_ZN18ConcurrentGCThread3runEv",
    "_ZN*VM_G1*4doitEv",        "_ZN*VM_*Collect*4doitEv",   "_ZN*VM_ParallelGC*4doitEv",
    "_ZN*VM_?Operation4doitEv", "_ZN*VM_Shenandoah*4doitEv", "_ZN*VM_CMS_*4doitEv",
    "_ZN*VM_CGC_*4doitEv"};

static bool fields_fill(struct java_layout *layout, const struct vm_structs *structs)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const int64_t found = vm_structs_find(structs, fields[i].names);
        const uint16_t value = MAX(found, 0);

        if (found > LARGEST_FIELD || (found < 0 && !fields[i].optional))
            return false;
        memcpy((char *)layout + fields[i].field, &value, sizeof(value));
    }
    return layout->nmethod_id != 0; /* as it is if nothing was seen to fill the offsets in */
}

static bool variables_fill(struct runtime *runtime, const struct vm_structs *structs,
                           const struct code *code)
{
    for (int i = 0; i < JAVA_VARIABLES; i++) {
        const int64_t found = vm_structs_find(structs, variables[i]);
        const uint64_t address =
            found > 0 ? (uint64_t)found : code_symbol(code, variables[i]).st_value;

        if (!address) {
            runtime->java.variables[JAVA_TAIL] = 0;
            return i >= JAVA_TAIL;
        }
        runtime->java.variables[i] = (int32_t)(address - runtime->globals);
    }
    return true;
}

void java_read(const struct code *code, uint64_t function, struct runtime *runtime)
{
    g_auto(vm_structs_t) structs = {0};

    (void)function;
    vm_structs_read(&structs, code);
    struct cursor major =
        code_data(code, vm_structs_find(&structs, "Abstract_VM_Version::_vm_major_version"));
    const int64_t entry = vm_structs_find(&structs, "ContinuationEntry");

    /* Before 9 it has one heap for code, and a version of its own. */
    runtime->major =
        vm_structs_find(&structs, "CodeCache::_heap") >= 0 ? 8 : cursor_unsigned(&major, 1);
    runtime->on_stack = true;
    runtime->globals = code_symbol(code, "gHotSpotVMStructs").st_value;
    runtime->supported = IS_SUPPORTED(runtime->major) && fields_fill(&runtime->java, &structs) &&
                         variables_fill(runtime, &structs, code);
    if (runtime->major >= 19)
        runtime->java.entry_bytes =
            (MAX(entry, ENTRY_BYTES_UNSTATED) + ENTRY_ALIGNMENT - 1) & -ENTRY_ALIGNMENT;
    for (size_t i = 0; i < G_N_ELEMENTS(collectors); i++)
        code_mark_named(code, collectors[i], ROLE_COLLECTOR);
    code_mark_named(code, "_ZN13CompileBroker20compiler_thread_loopEv", ROLE_COMPILER);
}
