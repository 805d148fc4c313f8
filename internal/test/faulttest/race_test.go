//go:build race

package faulttest

// The race detector makes a log call many times slower.
func init() { floodRecords /= 50 }
