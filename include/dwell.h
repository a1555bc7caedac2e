/* Tells dwell what a program is doing: when to record, and where its frames and tasks are.
 *
 * There is no library to link. Under `dwell record` this header loads dwell's agent as the program
 * starts; otherwise each call is one test of a pointer. With DWELL_DISABLE defined it is nothing.
 *
 * Every call is thread-safe, may be made from a signal handler, and leaves errno alone. Names are
 * copied, up to 255 bytes. This file may be copied into any project (MIT licence). */
#ifndef DWELL_H
#define DWELL_H

#if !defined(DWELL_DISABLE) && !(defined(__linux__) && defined(__GNUC__))
#define DWELL_DISABLE
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Later releases only add to the end of this table. dwell.f90 holds it too. */
struct dwell_calls {
    void (*start)(void);
    void (*stop)(void);
    void (*frame_begin)(const char *name);
    void (*frame_end)(const char *name);
    void (*task_begin)(const char *name);
    void (*task_end)(void);
    void (*counter)(const char *name, double value);
};

#ifdef DWELL_DISABLE

#define DWELL_INLINE static inline
#define DWELL_CALL(call)                                                                           \
    if (0)                                                                                         \
    ((const struct dwell_calls *)0)->call

#else

#define DWELL_INLINE static __inline__ __attribute__((always_inline, unused))
#define DWELL_CALL(call)                                                                           \
    if (__builtin_expect(dwell_agent_ != 0, 0))                                                    \
    dwell_agent_->call

/* One for each executable or shared library, however many of its files include this header. */
extern const struct dwell_calls *dwell_agent_;
__attribute__((weak, visibility("hidden"))) const struct dwell_calls *dwell_agent_;

/* Declared under names of their own, so that no header or -ldl is needed. secure_getenv() keeps a
 * setuid program from loading what its caller names. */
char *dwell_getenv_(const char *name) __asm__("secure_getenv");
void *dwell_dlopen_(const char *path, int flags) __asm__("dlopen") __attribute__((weak));
void *dwell_dlsym_(void *library, const char *name) __asm__("dlsym") __attribute__((weak));
char *dwell_dlerror_(void) __asm__("dlerror") __attribute__((weak));

__attribute__((constructor(101))) static void dwell_load_(void)
{
    const int bind_now = 2;
    const char *path = dwell_agent_ ? 0 : dwell_getenv_("DWELL_AGENT");
    void *library = path && dwell_dlopen_ && dwell_dlsym_ ? dwell_dlopen_(path, bind_now) : 0;
    if (library)
        dwell_agent_ = (const struct dwell_calls *)dwell_dlsym_(library, "dwell_agent_calls");
    else if (path && dwell_dlerror_)
        dwell_dlerror_(); /* or the program would take this failure for its own */
}

#endif

/* Resumes recording, in all processes. Use `dwell record --paused` to record nothing before it. */
DWELL_INLINE void dwell_start(void)
{
    DWELL_CALL(start)();
}

DWELL_INLINE void dwell_stop(void)
{
    DWELL_CALL(stop)();
}

/* A frame is one round of something that repeats, and covers every thread of the process. It may
 * end on another thread. A second begin of one name ends the frame before it. */
DWELL_INLINE void dwell_frame_begin(const char *name)
{
    DWELL_CALL(frame_begin)(name);
}

DWELL_INLINE void dwell_frame_end(const char *name)
{
    DWELL_CALL(frame_end)(name);
}

/* A task is a stretch of the calling thread's work. Tasks nest. */
DWELL_INLINE void dwell_task_begin(const char *name)
{
    DWELL_CALL(task_begin)(name);
}

DWELL_INLINE void dwell_task_end(void)
{
    DWELL_CALL(task_end)();
}

/* Reports a value, such as a queue's length. */
DWELL_INLINE void dwell_counter(const char *name, double value)
{
    DWELL_CALL(counter)(name, value);
}

#ifdef __cplusplus
}

namespace dwell
{

/* A task that lasts until the end of its scope. */
class task
{
  public:
    explicit task(const char *name)
    {
        dwell_task_begin(name);
    }
    ~task()
    {
        dwell_task_end();
    }

  private:
    task(const task &);
    task &operator=(const task &);
};

/* The same for a frame. The name must last as long. */
class frame
{
  public:
    explicit frame(const char *name) : name_(name)
    {
        dwell_frame_begin(name);
    }
    ~frame()
    {
        dwell_frame_end(name_);
    }

  private:
    frame(const frame &);
    frame &operator=(const frame &);
    const char *name_;
};

} /* namespace dwell */
#endif

#endif
