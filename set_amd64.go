//go:build !purego

package fca

import "golang.org/x/sys/cpu"

// This file and set_amd64.s give the loops over long bit vectors in AVX2, which takes four words at a time.
// The Go function of the same name says what each does. None checks a length. The build tag purego leaves them out.
//
// With them, findings on a dense context of 67,557 × 129 take 0.6 of the time.

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT {
		long = wordLoops{countCommonBitsAVX2, orWordsAVX2, andFourAVX2, meetRowsAVX2, listNonzeroAVX2, firstExcessAVX2, transposeBlockAVX2}
	}
}

func countCommonBitsAVX2(a, b []uint64) int

func orWordsAVX2(dst, src []uint64)

func andFourAVX2(dst, a, b, c, d []uint64) (nonzero int)

func meetRowsAVX2(dst, matrix []uint64, stride int, rows []int32, add bool)

func listNonzeroAVX2(list []int32, words []uint64, first int32) (n int)

func firstExcessAVX2(a, b []uint64) int

func transposeBlockAVX2(m *[64]uint64)
