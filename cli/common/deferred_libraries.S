// Stubs for the functions of the libraries that are loaded at their first use: see cmake/deferred_libraries.cmake.

.macro deferred library, name, version
.ifndef \name
  .bss
  .balign 8
.Laddress_\name:
  .zero 8

  .section .rodata
.Lnames_\name:
  .asciz "\library", "\name", "\version"

  .text
  .weak \name
  .hidden \name
  .type \name, @function
\name:
  endbr64
  mov .Laddress_\name(%rip), %r11
  test %r11, %r11
  jz 1f
  jmp *%r11
1:
  lea .Laddress_\name(%rip), %r11
  lea .Lnames_\name(%rip), %r10
  jmp first_call
  .size \name, . - \name
.endif
.endm

// Finds the function that %r10 names, keeps its address where %r11 points, and jumps to it with the caller's
// arguments. An exception may pass through.
  .text
  .type first_call, @function
first_call:
  .cfi_startproc
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r11  // %rax counts a variadic call's reals
    push %\register
    .cfi_adjust_cfa_offset 8
  .endr
  sub $136, %rsp  // eight vector registers, and the stack's alignment
  .cfi_adjust_cfa_offset 136
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movups %xmm\number, 16 * \number(%rsp)
  .endr

  mov %r10, %rdi
  call perfvault_find_deferred
  mov %rax, %r10

  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movups 16 * \number(%rsp), %xmm\number
  .endr
  add $136, %rsp
  .cfi_adjust_cfa_offset -136
  .irp register, r11, rax, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
  .endr
  mov %r10, (%r11)
  jmp *%r10
  .cfi_endproc
  .size first_call, . - first_call

#include "functions.inc"

  .section .note.GNU-stack, "", @progbits
