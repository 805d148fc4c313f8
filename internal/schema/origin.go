package schema

import "context"

// MaxOriginBytes is the limit of an origin, which says which replica logged a record.
const MaxOriginBytes = 64

type originKey struct{}

// WithOrigin returns a context whose records are counted under origin, not
// under their handler's. It is for a program that relays the lines of many hosts.
func WithOrigin(ctx context.Context, origin string) context.Context {
	return context.WithValue(ctx, originKey{}, Cut(origin, MaxOriginBytes))
}

// Origin returns what [WithOrigin] put in ctx, or "".
func Origin(ctx context.Context) string {
	origin, _ := ctx.Value(originKey{}).(string)
	return origin
}
