// Package tenanttest checks, through the public API and on real servers, that
// the handler works on every topology, shares its client with the application,
// and keeps the rules of a shared Redis. It holds only tests.
package tenanttest
