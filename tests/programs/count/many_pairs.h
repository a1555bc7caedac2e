/* many_pairs() calls leaf() once from each of PAIRS places. */
#pragma once

#include "workloads/truth.h"

#define PAIRS 1000
#define TEXT_OF(value) #value
#define TEXT(value) TEXT_OF(value)

REAL void leaf(void)
{
    __asm__ volatile("nopl 1(%rax, %rax)");
}

void many_pairs(void);
__asm__(".pushsection .text\n"
        ".type many_pairs, @function\n"
        "many_pairs: .cfi_startproc\n"
        "nopl 1(%rax, %rax)\n"
        ".rept " TEXT(PAIRS) "\n call leaf\n .endr\n"
                             "ret\n"
                             ".cfi_endproc\n"
                             ".size many_pairs, . - many_pairs\n"
                             ".popsection");
