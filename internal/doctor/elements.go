package doctor

import (
	"context"

	"github.com/redislog/redislog/internal/schema"
)

// Only reading an element tells its length, so that is done a little at a time.
const (
	pageElements = 100
	batchBytes   = 500_000
	budgetBytes  = 100_000_000 // in all

	assumedElementBytes = 1000 // where MEMORY USAGE is refused
)

// readElements reads the first schema.MaxElements elements of each list and set.
func (e *exam) readElements(ctx context.Context) error {
	var queued, received int64
	for _, k := range e.rightlyTyped() {
		if k.elements == 0 {
			continue
		}
		each := int64(assumedElementBytes)
		if k.bytes > 0 {
			each = max(k.bytes/k.elements, 1)
		}
		want, page := min(k.elements, schema.MaxElements), min(max(batchBytes/each, 1), pageElements)
		k.unread = want < k.elements
		for start := int64(0); start < want; start += page {
			if each*want > maxKeyBytes || received > budgetBytes || k.longest > schema.MaxLineBytes {
				k.unread = true
				break
			}
			n := min(page, want-start)
			e.uses = append(e.uses, e.queuePage(ctx, k, start, start+n-1, &received))
			if queued += n * each; queued >= batchBytes {
				if err := e.send(ctx); err != nil {
					return err
				}
				queued = 0
			}
		}
	}
	return e.send(ctx)
}

// queuePage reads elements start to stop of k, and adds their length to received.
func (e *exam) queuePage(ctx context.Context, k *key, start, stop int64, received *int64) (use func()) {
	see := func(element string) {
		k.longest = max(k.longest, int64(len(element)))
		*received += int64(len(element))
	}
	if k.redisType == "list" {
		lines := e.pipe.LRange(ctx, k.name, start, stop)
		return func() {
			for _, line := range lines.Val() {
				see(line)
			}
		}
	}
	members := e.pipe.ZRangeWithScores(ctx, k.name, start, stop)
	return func() {
		for _, z := range members.Val() {
			see(z.Member.(string))
			k.total += z.Score
		}
	}
}
