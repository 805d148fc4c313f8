package viewer

import (
	"slices"
	"sync"
	"time"
)

// idleLife is how long anything is remembered after its last use.
const idleLife = 5 * time.Minute

// A memory keeps up to limit values, those that were used last, and frees each one
// after idleLife without use. It is safe for concurrent use.
type memory[K comparable, V any] struct {
	limit int

	mu      sync.Mutex
	entries []entry[K, V] // the idlest first
}

type entry[K comparable, V any] struct {
	key    K
	value  *V
	expiry *time.Timer
}

// get returns the value of key, or nil.
func (m *memory[K, V]) get(key K) *V { return m.getOr(key, nil) }

// getOr returns the value of key. If there is none it keeps and returns value, which may be nil.
func (m *memory[K, V]) getOr(key K, value *V) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.remove(key)
	switch {
	case e.value != nil:
		e.expiry.Reset(idleLife)
	case value == nil:
		return nil
	default:
		e = entry[K, V]{key, value, time.AfterFunc(idleLife, func() {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.remove(key)
		})}
	}
	if len(m.entries) == m.limit {
		m.remove(m.entries[0].key)
	}
	m.entries = append(m.entries, e)
	return e.value
}

// remove stops and returns the entry of key, which has no value if there is none.
func (m *memory[K, V]) remove(key K) entry[K, V] {
	for i, e := range m.entries {
		if e.key == key {
			e.expiry.Stop()
			m.entries = slices.Delete(m.entries, i, i+1)
			return e
		}
	}
	return entry[K, V]{}
}
