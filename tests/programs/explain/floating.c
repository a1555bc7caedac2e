/* Runs each form of the floating-point instructions that compilers seldom choose, on changing
 * numbers, for checking the emulator. With an argument it needs AVX2 and FMA. */
#include <stdint.h>

static union {
    float floats[8];
    double doubles[4];
    int32_t integers[8];
} inputs[3] __attribute__((aligned(32)));

#define RUN(code)                                                                                  \
    __asm__ volatile(code : : "r"(inputs) : "rax", "xmm0", "xmm1", "xmm2", "xmm3", "cc", "memory")
/* Each loads two sources from the input at that offset. */
#define SSE(at, code) RUN("movups " #at "(%0), %%xmm1; movups " #at "+16(%0), %%xmm2\n" code)
#define AVX(at, code)                                                                              \
    RUN("vmovups " #at "(%0), %%ymm1; vpermq $0x39, %%ymm1, %%ymm2; vmovaps %%ymm2, "              \
        "%%ymm3\n" code)
#define TWINS(at, name, immediate)                                                                 \
    SSE(at, name " " immediate "%%xmm2, %%xmm1");                                                  \
    SSE(at, name " " immediate #at "+16(%0), %%xmm1")
#define WIDE(at, name) AVX(at, name " %%ymm2, %%ymm1, %%ymm3")
#define BOTH(run, name, ...)                                                                       \
    run(0, name "ps", ##__VA_ARGS__);                                                              \
    run(32, name "pd", ##__VA_ARGS__)

static void run_sse(void)
{
    BOTH(TWINS, "hadd", "");
    BOTH(TWINS, "hsub", "");
    BOTH(TWINS, "addsub", "");
    BOTH(TWINS, "round", "$8,");
    BOTH(TWINS, "round", "$9,");
    RUN("movups (%0), %%xmm0");
    BOTH(TWINS, "blendv", "%%xmm0,");
    TWINS(64, "pblendvb", "%%xmm0,");
    TWINS(0, "roundss", "$10,");
    TWINS(32, "roundsd", "$11,");
    TWINS(0, "insertps", "$0x94,");
    TWINS(0, "cvtps2pd", "");
    TWINS(0, "cvtps2dq", "");
    TWINS(0, "cvttps2dq", "");
    TWINS(32, "cvtpd2ps", "");
    TWINS(32, "cvtpd2dq", "");
    TWINS(32, "cvttpd2dq", "");
    TWINS(64, "cvtdq2ps", "");
    TWINS(64, "cvtdq2pd", "");
    TWINS(64, "packssdw", "");
    TWINS(64, "packusdw", "");
    TWINS(64, "packsswb", "");
    TWINS(64, "packuswb", "");
    SSE(0, "cvtss2si %%xmm1, %%eax; extractps $2, %%xmm1, %%eax");
    SSE(32, "cvtsd2si %%xmm1, %%rax");
}

static void run_avx(void)
{
    BOTH(WIDE, "vhadd");
    BOTH(WIDE, "vaddsub");
    BOTH(WIDE, "vfmaddsub132");
    BOTH(WIDE, "vfmsubadd231");
    BOTH(WIDE, "vpermil");
    WIDE(64, "vpackusdw");
    AVX(0, "vpermilps $0x1e, %%ymm1, %%ymm3; vblendvps %%ymm3, %%ymm2, %%ymm1, %%ymm3");
    AVX(32, "vpermilpd $6, %%ymm1, %%ymm3; vblendvpd %%ymm3, %%ymm2, %%ymm1, %%ymm3");
    AVX(0, "vtestps %%ymm1, %%ymm2; vroundps $10, %%ymm1, %%ymm3; vcvtps2pd %%xmm1, %%ymm3");
    AVX(32, "vtestpd %%xmm1, %%xmm2; vcvtpd2ps %%ymm1, %%xmm3; vcvttpd2dq %%ymm1, %%xmm3");
    AVX(64, "vcvtdq2pd %%xmm1, %%ymm3; vcvtdq2ps %%ymm1, %%ymm3; vzeroupper");
}

int main(int argc, char **argv)
{
    (void)argv;
    for (uint64_t state = 1;;) {
        for (int i = 0; i < 8; i++) {
            state = state * 6364136223846793005 + 1442695040888963407;
            int32_t number = (int32_t)(state >> 32) >> (state >> 20 & 31);
            inputs[0].floats[i] = (float)number / 4;
            inputs[1].doubles[i / 2] = number / 6.0;
            inputs[2].integers[i] = number;
        }
        run_sse();
        if (argc > 1)
            run_avx();
    }
}
