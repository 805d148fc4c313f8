package viewer

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// idleLife is how long anything is remembered after its last use.
const idleLife = 5 * time.Minute

// A memory keeps the values that were used last, and gives the application its
// memory back once they are not. It is safe for concurrent use.
type memory[K comparable, V any] struct {
	limit int

	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	value  *V
	used   time.Time
	expiry *time.Timer
}

// get returns the value of key. If there is none it keeps and returns that of
// otherwise, which may be nil.
func (m *memory[K, V]) get(key K, otherwise func() *V) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.entries[key]
	if e == nil {
		value := otherwise()
		if value == nil {
			return nil
		}
		m.makeRoom()
		e = &entry[V]{value: value, expiry: time.AfterFunc(idleLife, func() { m.forget(key) })}
		m.entries[key] = e
	}
	e.used = time.Now()
	e.expiry.Reset(idleLife)
	return e.value
}

func (m *memory[K, V]) makeRoom() {
	if m.entries == nil {
		m.entries = make(map[K]*entry[V])
	}
	if len(m.entries) == m.limit {
		idlest := slices.MinFunc(slices.Collect(maps.Keys(m.entries)), func(a, b K) int {
			return m.entries[a].used.Compare(m.entries[b].used)
		})
		m.entries[idlest].expiry.Stop()
		delete(m.entries, idlest)
	}
}

func (m *memory[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
}
