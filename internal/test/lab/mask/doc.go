// Package mask measures masking and folding on real logs.
package mask
