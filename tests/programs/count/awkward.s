# Functions that leave a patch little or no room. main calls each ten times, and returns 0 if they
# still work.
        .intel_syntax noprefix
        .macro function name
        .type \name, @function
\name:  .cfi_startproc
        .endm
        .macro end name
        .cfi_endproc
        .size \name, . - \name
        .endm

        .text
        .globl main
function one_byte
        ret
end one_byte

function three_bytes
        xor eax, eax
        ret
end three_bytes

function loops_at_once
        dec edi
        jnz loops_at_once
        mov eax, edi
        ret
end loops_at_once

function entered_midway
        push rbx
1:      pop rbx
        dec edi
        push rbx
        jnz 1b
        pop rbx
        xor eax, eax
        ret
end entered_midway

function calls_at_once
        push rax
        .cfi_adjust_cfa_offset 8
        call three_bytes
        pop rcx
        .cfi_adjust_cfa_offset -8
        ret
end calls_at_once

function reads_nearby
        cmp dword ptr [rip + answer], 42
        setne al
        movzx eax, al
        ret
end reads_nearby

function branches_away
        test edi, edi
        jnz three_bytes
        mov eax, 1
        ret
end branches_away

function main
        push rbx
        .cfi_adjust_cfa_offset 8
        mov ebx, 10
2:      call one_byte
        .irp callee, three_bytes, loops_at_once, entered_midway, calls_at_once, reads_nearby, branches_away
        mov edi, 5
        call \callee
        test eax, eax
        jnz 3f
        .endr
        dec ebx
        jnz 2b
3:      pop rbx
        .cfi_adjust_cfa_offset -8
        ret
end main

        .data
answer: .long 42
        .section .note.GNU-stack, "", @progbits
