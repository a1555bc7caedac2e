/* System calls made by hand, so that each one's number is known and its registers can be checked.
 */
#pragma once

#include <stdint.h>
#include <sys/syscall.h>

/* Returns the result or -errno, and keeps the time that it took in the trial. */
#define CALL(name, ...) CALL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define CALL_PADDED(number, a, b, c, d, e, f, ...)                                                 \
    call(number, (long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})

long call(long number, const long arguments[6]);

#ifdef __i386__
#define OFFSET(offset) offset, 0
#else
#define OFFSET(offset) offset
#endif

/* i386 has a second number for each call whose time or offset grew to 64 bits. */
#if defined __i386__ && _TIME_BITS == 64
#undef SYS_clock_nanosleep
#undef SYS_futex
#undef SYS_io_getevents
#undef SYS_io_pgetevents
#undef SYS_mq_timedreceive
#undef SYS_mq_timedsend
#undef SYS_nanosleep
#undef SYS_ppoll
#undef SYS_pselect6
#undef SYS_recvmmsg
#undef SYS_rt_sigtimedwait
#undef SYS_select
#undef SYS_sendfile
#define SYS_clock_nanosleep __NR_clock_nanosleep_time64
#define SYS_futex __NR_futex_time64
#define SYS_io_pgetevents __NR_io_pgetevents_time64
#define SYS_mq_timedreceive __NR_mq_timedreceive_time64
#define SYS_mq_timedsend __NR_mq_timedsend_time64
#define SYS_ppoll __NR_ppoll_time64
#define SYS_pselect6 __NR_pselect6_time64
#define SYS_recvmmsg __NR_recvmmsg_time64
#define SYS_rt_sigtimedwait __NR_rt_sigtimedwait_time64
#define SYS_semtimedop __NR_semtimedop_time64
#define SYS_sendfile __NR_sendfile64
#elif defined __i386__
#undef SYS_select
#define SYS_select __NR__newselect
#define SYS_semtimedop (-1) /* only through ipc(2) */
#endif
