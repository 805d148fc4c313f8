// Package metrics reads what viewer.Metrics serves with Prometheus's own parser.
package metrics
