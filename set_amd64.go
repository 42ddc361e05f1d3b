//go:build !purego

package fca

import "golang.org/x/sys/cpu"

// This file and set_amd64.s give the loops over long bit vectors in AVX2, which takes four words at a time.
// The Go function of the same name says what each does. None checks a length. The build tag purego leaves them out.
//
// With the Go loop in place of one of these, a call takes so many times as long on an AMD EPYC:
//
//	countCommonBits  1.5  Findings on a dense 67,557 × 129
//	orWords          1.1  AOCPoset on a dense 3,400 × 4,449
//	meetRows         1.4  AOCPoset on a sparse 32,711 × 285
//	listNonzero      1.2  AOCPoset on a sparse 200,000 × 100
//	transposeBlock   1.2  AOCPoset on an ordinal scale of 5,000 levels
//	andFour          1.5  Extent of 40 attributes on a dense 100,000 × 100

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT {
		long = wordLoops{countCommonBitsAVX2, orWordsAVX2, andFourAVX2, meetRowsAVX2, listNonzeroAVX2, transposeBlockAVX2}
	}
}

func countCommonBitsAVX2(a, b []uint64) int

func orWordsAVX2(dst, src []uint64)

func andFourAVX2(dst, a, b, c, d []uint64) (nonzero int)

func meetRowsAVX2(dst, matrix []uint64, stride int, rows []int32, add bool)

func listNonzeroAVX2(list []int32, words []uint64, first int32) (n int)

func transposeBlockAVX2(m *[64]uint64)
