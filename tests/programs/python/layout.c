/* Compares dwell's layout of one version of CPython with the headers that this is compiled against.
 * Prints each difference, and then how many numbers it has compared. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "collect/python/walk/layout.c"
#include "collect/python/walk/objects.h"

static int compared;

static void same(const char *name, size_t ours, size_t theirs)
{
    compared++;
    if (ours != theirs)
        printf("%s is %zu, but the headers say %zu\n", name, ours, theirs);
}

#define SAME(ours, theirs) same(#ours, ours, theirs)
#define AT(ours, type, member) SAME(ours, offsetof(type, member))
#define PUBLISHED(field, member)                                                                   \
    SAME(layout->published.field, offsetof(_Py_DebugOffsets, member) / sizeof(uint64_t))

static void check_state(const struct python_layout *layout)
{
#if PY_MINOR_VERSION >= 13
    PUBLISHED(finalizing, runtime_state.finalizing);
    PUBLISHED(first_interpreter, runtime_state.interpreters_head);
    PUBLISHED(next_interpreter, interpreter_state.next);
    PUBLISHED(first_thread, interpreter_state.threads_head);
    PUBLISHED(gc, interpreter_state.gc);
    PUBLISHED(gil, interpreter_state.ceval_gil);
    PUBLISHED(collecting, gc.collecting);
    SAME(true, sizeof(_Py_DebugOffsets) <= PYTHON_PUBLISHED_WORDS * sizeof(uint64_t));
#else
    AT(layout->state.finalizing, _PyRuntimeState, _finalizing);
    AT(layout->state.first_interpreter, _PyRuntimeState, interpreters.head);
    AT(layout->state.next_interpreter, PyInterpreterState, next);
    AT(layout->state.gc, PyInterpreterState, gc);
    AT(layout->state.collecting, struct _gc_runtime_state, collecting);
#if PY_MINOR_VERSION == 10
    AT(layout->state.first_thread, PyInterpreterState, tstate_head);
#else
    AT(layout->state.first_thread, PyInterpreterState, threads.head);
#endif
#if PY_MINOR_VERSION == 12
    AT(layout->state.gil, PyInterpreterState, ceval.gil);
#else
    AT(layout->state.gil, _PyRuntimeState, ceval.gil);
#endif
#endif
    AT(GIL_HOLDER, struct _gil_runtime_state, last_holder);
    AT(GIL_LOCKED, struct _gil_runtime_state, locked);
    AT(GIL_CONDITION, struct _gil_runtime_state, cond);
    SAME(GIL_END, sizeof(struct _gil_runtime_state));
}

static void check_thread(const struct python_layout *layout)
{
    AT(layout->thread.next, PyThreadState, next);
    AT(layout->thread.interpreter, PyThreadState, interp);
#if PY_MINOR_VERSION == 10
    AT(layout->thread.frame, PyThreadState, frame);
    AT(layout->thread.cframe, PyThreadState, cframe);
    AT(layout->thread.root_cframe, PyThreadState, root_cframe);
    AT(layout->cframe.previous, CFrame, previous);
#else
    AT(layout->thread.native_id, PyThreadState, native_thread_id);
    AT(layout->thread.chunk, PyThreadState, datastack_chunk);
    AT(layout->thread.chunk_top, PyThreadState, datastack_top);
    AT(layout->thread.chunk_end, PyThreadState, datastack_limit);
    AT(CHUNK_DATA, _PyStackChunk, data);
#if PY_MINOR_VERSION >= 13
    AT(layout->thread.frame, PyThreadState, current_frame);
#else
    AT(layout->thread.cframe, PyThreadState, cframe);
    AT(layout->cframe.previous, _PyCFrame, previous);
    AT(layout->cframe.frame, _PyCFrame, current_frame);
#endif
#endif
}

static void check_frame(const struct python_layout *layout)
{
#if PY_MINOR_VERSION == 10
    AT(layout->frame.previous, PyFrameObject, f_back);
    AT(layout->frame.code, PyFrameObject, f_code);
    AT(layout->frame.instruction, PyFrameObject, f_lasti);
    AT(layout->frame.stack_depth, PyFrameObject, f_stackdepth);
    AT(layout->frame.generator, PyFrameObject, f_gen);
#else
    AT(layout->frame.previous, _PyInterpreterFrame, previous);
    AT(layout->frame.owner, _PyInterpreterFrame, owner);
    AT(layout->frame.locals, _PyInterpreterFrame, localsplus);
    SAME(OWNED_BY_THREAD, FRAME_OWNED_BY_THREAD);
    SAME(OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR);
#if PY_MINOR_VERSION >= 13
    AT(layout->frame.code, _PyInterpreterFrame, f_executable);
    AT(layout->frame.instruction, _PyInterpreterFrame, instr_ptr);
#else
    AT(layout->frame.code, _PyInterpreterFrame, f_code);
    AT(layout->frame.instruction, _PyInterpreterFrame, prev_instr);
#endif
#if PY_MINOR_VERSION == 11
    AT(layout->frame.is_entry, _PyInterpreterFrame, is_entry);
#endif
#endif
}

static void check_objects(const struct python_layout *layout)
{
    AT(layout->code.file, PyCodeObject, co_filename);
    AT(layout->code.first_line, PyCodeObject, co_firstlineno);
    AT(layout->code.lines, PyCodeObject, co_linetable);
#if PY_MINOR_VERSION == 10
    AT(layout->code.name, PyCodeObject, co_name);
#else
    AT(layout->code.name, PyCodeObject, co_qualname);
    AT(layout->code.first_traceable, PyCodeObject, _co_firsttraceable);
    AT(layout->code.locals, PyCodeObject, co_nlocalsplus);
    AT(layout->code.stack_size, PyCodeObject, co_stacksize);
    AT(layout->code.instructions, PyCodeObject, co_code_adaptive);
#endif
    SAME(true, layout->code.instructions <= sizeof(struct python_fields));
    AT(OBJECT_SIZE, PyVarObject, ob_size);
    AT(BYTES_DATA, PyBytesObject, ob_sval);
    AT(OBJECT_SIZE, PyASCIIObject, length);
    AT(STRING_STATE, PyASCIIObject, state);
    SAME(layout->string.ascii_data, sizeof(PyASCIIObject));
    SAME(layout->string.compact_data, sizeof(PyCompactUnicodeObject));

    PyASCIIObject string = {.state = {.kind = 7, .compact = 1}};
    SAME(STRING_KIND | STRING_IS_COMPACT, *(uint8_t *)&string.state);
    string = (PyASCIIObject){.state = {.ascii = 1}};
    SAME(STRING_IS_ASCII, *(uint8_t *)&string.state);
}

int main(void)
{
    const struct python_layout *layout = &layouts[PY_MINOR_VERSION - PYTHON_OLDEST];
    SAME(layout->minor, PY_MINOR_VERSION);
    check_state(layout);
    check_thread(layout);
    check_frame(layout);
    check_objects(layout);
    printf("%d compared\n", compared);
    return 0;
}
