package schema

import (
	"encoding/binary"
	"math"
)

// A Ledger records how much an overflowed common set may have missed, so that
// a new frequent message can displace an old rare one without any score
// overstating its count.
//
// It is stored as little-endian integers: the hour and the floor in 64 bits
// each, then for each message the low 32 bits of its ID and Missed in 32 bits.
type Ledger struct {
	Hour   Hour
	Floor  uint64            // the most that a message not in Missed can have been missed
	Missed map[uint32]uint64 // the same, for each message that survived the last pruning
}

// LedgerHeaderBytes is how much of a stored ledger gives its Hour and Floor.
const LedgerHeaderBytes = 16

// ParseLedger decodes a stored ledger, or its header alone. The Hour of a
// missing or malformed one is NoHour.
func ParseLedger(stored string) Ledger {
	b := []byte(stored)
	if len(b) < LedgerHeaderBytes || len(b)%8 != 0 {
		return Ledger{Hour: NoHour}
	}
	le := binary.LittleEndian
	l := Ledger{Hour(le.Uint64(b)), le.Uint64(b[8:]), make(map[uint32]uint64, len(b)/8)}
	for b = b[LedgerHeaderBytes:]; len(b) > 0; b = b[8:] {
		l.Missed[le.Uint32(b)] = uint64(le.Uint32(b[4:]))
	}
	return l
}

// Encode returns l as it is stored.
func (l Ledger) Encode() []byte {
	le := binary.LittleEndian
	b := make([]byte, 0, LedgerHeaderBytes+8*len(l.Missed))
	b = le.AppendUint64(le.AppendUint64(b, uint64(l.Hour)), l.Floor)
	for id, missed := range l.Missed {
		b = le.AppendUint32(le.AppendUint32(b, id), uint32(min(missed, math.MaxUint32)))
	}
	return b
}
