//go:build !purego

#include "textflag.h"

// In each loop over vectors, AX is the next word and CX the number of words. Whole registers come first, up to
// word DX, and then the rest word by word. An instruction writes to its last operand.

// FILL sets each word of y, whose lower half is x, to a constant.
#define FILL(constant, x, y) \
	MOVQ         constant, R11; \
	VMOVQ        R11, x;        \
	VPBROADCASTQ x, y

// SUM adds up the four words of Y0 in BX.
#define SUM \
	VEXTRACTI128 $1, Y0, X1; \
	VPADDQ       X1, X0, X0; \
	VPSRLDQ      $8, X0, X1; \
	VPADDQ       X1, X0, X0; \
	VMOVQ        X0, BX

// For each value of four bits, how many are set.
DATA bitCounts<>+0(SB)/8, $0x0302020102010100
DATA bitCounts<>+8(SB)/8, $0x0403030203020201
GLOBL bitCounts<>(SB), RODATA|NOPTR, $16

// COUNT_BYTES sets each byte of y to the number of its bits, by looking up both halves in Y6. Y7 masks a half.
// See Muła, Kurz and Lemire, "Faster population counts using AVX2 instructions" (2018).
#define COUNT_BYTES(y, spare) \
	VPSRLQ  $4, y, spare;     \
	VPAND   Y7, y, y;         \
	VPAND   Y7, spare, spare; \
	VPSHUFB y, Y6, y;         \
	VPSHUFB spare, Y6, spare; \
	VPADDB  spare, y, y

// func countCommonBitsAVX2(a, b []uint64) int
TEXT ·countCommonBitsAVX2(SB), NOSPLIT, $0-56
	MOVQ           a_base+0(FP), SI
	MOVQ           a_len+8(FP), CX
	MOVQ           b_base+24(FP), DI
	MOVQ           b_len+32(FP), DX
	CMPQ           DX, CX
	CMOVQLT        DX, CX
	MOVQ           CX, DX
	ANDQ           $-8, DX
	XORQ           AX, AX
	VPXOR          Y0, Y0, Y0           // four sums
	VPXOR          Y5, Y5, Y5           // zero
	VBROADCASTI128 bitCounts<>(SB), Y6
	FILL($0x0f0f0f0f0f0f0f0f, X7, Y7)
	JMP            moreRegisters

registers:
	VMOVDQU (SI)(AX*8), Y1
	VMOVDQU 32(SI)(AX*8), Y2
	VPAND   (DI)(AX*8), Y1, Y1
	VPAND   32(DI)(AX*8), Y2, Y2
	COUNT_BYTES(Y1, Y3)
	COUNT_BYTES(Y2, Y4)
	VPADDB  Y2, Y1, Y1
	VPSADBW Y5, Y1, Y1 // adds up the bytes of each word
	VPADDQ  Y1, Y0, Y0
	ADDQ    $8, AX

moreRegisters:
	CMPQ AX, DX
	JLT  registers
	SUM
	JMP  moreWords

words:
	MOVQ    (SI)(AX*8), DX
	ANDQ    (DI)(AX*8), DX
	POPCNTQ DX, DX
	ADDQ    DX, BX
	INCQ    AX

moreWords:
	CMPQ AX, CX
	JLT  words
	MOVQ BX, ret+48(FP)
	VZEROUPPER
	RET

// func orWordsAVX2(dst, src []uint64)
TEXT ·orWordsAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	MOVQ CX, DX
	ANDQ $-4, DX
	XORQ AX, AX
	JMP  moreRegisters

registers:
	VMOVDQU (SI)(AX*8), Y0
	VPOR    (DI)(AX*8), Y0, Y0
	VMOVDQU Y0, (DI)(AX*8)
	ADDQ    $4, AX

moreRegisters:
	CMPQ AX, DX
	JLT  registers
	JMP  moreWords

words:
	MOVQ (SI)(AX*8), DX
	ORQ  DX, (DI)(AX*8)
	INCQ AX

moreWords:
	CMPQ AX, CX
	JLT  words
	VZEROUPPER
	RET

// func andFourAVX2(dst, a, b, c, d []uint64) (nonzero int)
TEXT ·andFourAVX2(SB), NOSPLIT, $0-128
	MOVQ  dst_base+0(FP), DI
	MOVQ  dst_len+8(FP), CX
	MOVQ  a_base+24(FP), SI
	MOVQ  b_base+48(FP), R8
	MOVQ  c_base+72(FP), R9
	MOVQ  d_base+96(FP), R10
	MOVQ  CX, DX
	ANDQ  $-4, DX
	XORQ  AX, AX
	VPXOR Y0, Y0, Y0 // four sums, with -1 for each word that is zero
	VPXOR Y5, Y5, Y5 // zero
	JMP   moreRegisters

registers:
	VMOVDQU  (DI)(AX*8), Y1
	VPAND    (SI)(AX*8), Y1, Y1
	VPAND    (R8)(AX*8), Y1, Y1
	VPAND    (R9)(AX*8), Y1, Y1
	VPAND    (R10)(AX*8), Y1, Y1
	VMOVDQU  Y1, (DI)(AX*8)
	VPCMPEQQ Y5, Y1, Y1
	VPADDQ   Y1, Y0, Y0
	ADDQ     $4, AX

moreRegisters:
	CMPQ AX, DX
	JLT  registers
	SUM
	JMP  moreWords

words:
	MOVQ (DI)(AX*8), DX
	ANDQ (SI)(AX*8), DX
	ANDQ (R8)(AX*8), DX
	ANDQ (R9)(AX*8), DX
	ANDQ (R10)(AX*8), DX
	MOVQ DX, (DI)(AX*8)
	CMPQ DX, $1
	SBBQ $0, BX         // takes off one if DX is zero
	INCQ AX

moreWords:
	CMPQ AX, CX
	JLT  words
	ADDQ CX, BX
	MOVQ BX, nonzero+120(FP)
	VZEROUPPER
	RET

// ROW points R12 at word AX of row number BX in the list.
#define ROW \
	MOVLQSX (R9)(BX*4), R12; \
	IMULQ   R8, R12;         \
	ADDQ    AX, R12;         \
	LEAQ    (SI)(R12*8), R12

// COMBINE puts y and dst together, from so many bytes past word AX on. Y7 is all ones for a union, and else zero.
// Either way, a bit is set if it is in two of the three.
#define COMBINE(y, offset) \
	VPAND   Y7, y, Y4;               \
	VPOR    Y7, y, y;                \
	VPAND   offset(DI)(AX*8), y, y;  \
	VPOR    Y4, y, y;                \
	VMOVDQU y, offset(DI)(AX*8)

// func meetRowsAVX2(dst, matrix []uint64, stride int, rows []int32, add bool)
//
// It takes 16 words at a time through all rows or, if dst is shorter, 4 or 1. The last may overlap those before.
TEXT ·meetRowsAVX2(SB), NOSPLIT, $0-81
	MOVQ    dst_base+0(FP), DI
	MOVQ    dst_len+8(FP), CX
	MOVQ    matrix_base+24(FP), SI
	MOVQ    stride+48(FP), R8
	MOVQ    rows_base+56(FP), R9
	MOVQ    rows_len+64(FP), R10
	MOVBQZX add+80(FP), R13
	NEGQ    R13
	FILL(R13, X7, Y7)
	XORQ    AX, AX
	CMPQ    CX, $4
	JLT     moreWords
	CMPQ    CX, $16
	JLT     four

sixteen:
	LEAQ     -16(CX), DX
	CMPQ     AX, DX
	CMOVQGT  DX, AX
	VPCMPEQQ Y0, Y0, Y0
	VMOVDQU  Y0, Y1
	VMOVDQU  Y0, Y2
	VMOVDQU  Y0, Y3
	XORQ     BX, BX

sixteenRows:
	ROW
	VPAND (R12), Y0, Y0
	VPAND 32(R12), Y1, Y1
	VPAND 64(R12), Y2, Y2
	VPAND 96(R12), Y3, Y3
	INCQ  BX
	CMPQ  BX, R10
	JGE   sixteenDone
	TESTQ $7, BX
	JNE   sixteenRows

	// After every eight rows, look whether a bit is left.
	VPOR   Y0, Y1, Y4
	VPOR   Y2, Y3, Y5
	VPOR   Y4, Y5, Y4
	VPTEST Y4, Y4
	JNE    sixteenRows

sixteenDone:
	COMBINE(Y0, 0)
	COMBINE(Y1, 32)
	COMBINE(Y2, 64)
	COMBINE(Y3, 96)
	ADDQ $16, AX
	CMPQ AX, CX
	JLT  sixteen
	JMP  done

four:
	LEAQ     -4(CX), DX
	CMPQ     AX, DX
	CMOVQGT  DX, AX
	VPCMPEQQ Y0, Y0, Y0
	XORQ     BX, BX

fourRows:
	ROW
	VPAND (R12), Y0, Y0
	INCQ  BX
	CMPQ  BX, R10
	JLT   fourRows
	COMBINE(Y0, 0)
	ADDQ  $4, AX
	CMPQ  AX, CX
	JLT   four
	JMP   done

words:
	MOVQ $-1, DX
	XORQ BX, BX

wordRows:
	ROW
	ANDQ (R12), DX
	INCQ BX
	CMPQ BX, R10
	JLT  wordRows
	MOVQ DX, BX
	ANDQ R13, BX
	ORQ  R13, DX
	ANDQ (DI)(AX*8), DX
	ORQ  BX, DX
	MOVQ DX, (DI)(AX*8)
	INCQ AX

moreWords:
	CMPQ AX, CX
	JLT  words

done:
	VZEROUPPER
	RET

// For each value of four bits, the places of those that are clear, a byte each.
DATA clearPlaces<>+0(SB)/8, $0x0003020103020100
DATA clearPlaces<>+8(SB)/8, $0x0000030200030200
DATA clearPlaces<>+16(SB)/8, $0x0000030100030100
DATA clearPlaces<>+24(SB)/8, $0x0000000300000300
DATA clearPlaces<>+32(SB)/8, $0x0000020100020100
DATA clearPlaces<>+40(SB)/8, $0x0000000200000200
DATA clearPlaces<>+48(SB)/8, $0x0000000100000100
DATA clearPlaces<>+56(SB)/8, $0x0000000000000000
GLOBL clearPlaces<>(SB), RODATA|NOPTR, $64

// func listNonzeroAVX2(list []int32, words []uint64, first int32) (n int)
TEXT ·listNonzeroAVX2(SB), NOSPLIT, $0-64
	MOVQ         list_base+0(FP), DI
	MOVQ         words_base+24(FP), SI
	MOVQ         words_len+32(FP), CX
	MOVL         first+48(FP), R8
	MOVQ         CX, DX
	ANDQ         $-4, DX
	XORQ         AX, AX
	XORQ         BX, BX                // n
	LEAQ         clearPlaces<>(SB), R9
	VPXOR        Y5, Y5, Y5            // zero
	VMOVD        R8, X0
	VPBROADCASTD X0, X0                // the place of word AX, four times
	FILL($0x0000000400000004, X6, Y6)
	JMP          moreRegisters

registers:
	VPCMPEQQ  (SI)(AX*8), Y5, Y1
	VMOVMSKPD Y1, R10            // a bit for each word that is zero
	VPMOVZXBD (R9)(R10*4), X1
	VPADDD    X0, X1, X1
	VMOVDQU   X1, (DI)(BX*4)
	XORL      $15, R10
	POPCNTL   R10, R10
	ADDQ      R10, BX
	VPADDD    X6, X0, X0
	ADDQ      $4, AX

moreRegisters:
	CMPQ AX, DX
	JLT  registers
	JMP  moreWords

words:
	LEAL (R8)(AX*1), DX
	MOVL DX, (DI)(BX*4)
	CMPQ (SI)(AX*8), $1
	SBBQ $-1, BX        // adds one unless the word is zero
	INCQ AX

moreWords:
	CMPQ AX, CX
	JLT  words
	MOVQ BX, n+56(FP)
	VZEROUPPER
	RET

// SWAP swaps the high half of each field of a with the low half of that of b. The mask selects the low halves.
#define SWAP(a, b, half, mask) \
	VPSRLQ half, a, Y4;  \
	VPXOR  b, Y4, Y4;    \
	VPAND  mask, Y4, Y4; \
	VPXOR  Y4, b, b;     \
	VPSLLQ half, Y4, Y4; \
	VPXOR  Y4, a, a

// SWAP_TWICE swaps squares of two sizes among the rows in Y0 to Y3.
#define SWAP_TWICE(large, largeMask, small, smallMask) \
	SWAP(Y0, Y2, large, largeMask); \
	SWAP(Y1, Y3, large, largeMask); \
	SWAP(Y0, Y1, small, smallMask); \
	SWAP(Y2, Y3, small, smallMask)

// MIRROR_WORDS transposes the 4 × 4 words in Y0 to Y3.
#define MIRROR_WORDS \
	VPUNPCKLQDQ Y1, Y0, Y4;        \
	VPUNPCKHQDQ Y1, Y0, Y5;        \
	VPUNPCKLQDQ Y3, Y2, Y6;        \
	VPUNPCKHQDQ Y3, Y2, Y7;        \
	VPERM2I128  $0x20, Y6, Y4, Y0; \
	VPERM2I128  $0x20, Y7, Y5, Y1; \
	VPERM2I128  $0x31, Y6, Y4, Y2; \
	VPERM2I128  $0x31, Y7, Y5, Y3

// LOAD and STORE move Y0 to Y3 from and to places that are so many bytes apart, from byte AX of the matrix on.
#define LOAD(apart) \
	VMOVDQU (0*apart)(DI)(AX*1), Y0; \
	VMOVDQU (1*apart)(DI)(AX*1), Y1; \
	VMOVDQU (2*apart)(DI)(AX*1), Y2; \
	VMOVDQU (3*apart)(DI)(AX*1), Y3

#define STORE(apart) \
	VMOVDQU Y0, (0*apart)(DI)(AX*1); \
	VMOVDQU Y1, (1*apart)(DI)(AX*1); \
	VMOVDQU Y2, (2*apart)(DI)(AX*1); \
	VMOVDQU Y3, (3*apart)(DI)(AX*1)

// func transposeBlockAVX2(m *[64]uint64)
TEXT ·transposeBlockAVX2(SB), NOSPLIT, $0-8
	MOVQ m+0(FP), DI
	FILL($0x00000000ffffffff, X8, Y8)
	FILL($0x0000ffff0000ffff, X9, Y9)
	FILL($0x00ff00ff00ff00ff, X10, Y10)
	FILL($0x0f0f0f0f0f0f0f0f, X11, Y11)
	FILL($0x3333333333333333, X12, Y12)
	FILL($0x5555555555555555, X13, Y13)
	XORQ AX, AX

	// A register holds four rows. First come the squares of 32 and 16, among registers that are 16 rows apart.
farRows:
	LOAD(128)
	SWAP_TWICE($32, Y8, $16, Y9)
	STORE(128)
	ADDQ $32, AX
	CMPQ AX, $128
	JLT  farRows
	XORQ AX, AX

	// The other squares lie within 16 rows. For those of 2 and 1, rows that share a register are first moved apart.
nearRows:
	LOAD(32)
	SWAP_TWICE($8, Y10, $4, Y11)
	MIRROR_WORDS
	SWAP_TWICE($2, Y12, $1, Y13)
	MIRROR_WORDS
	STORE(32)
	ADDQ $128, AX
	CMPQ AX, $512
	JLT  nearRows
	VZEROUPPER
	RET
