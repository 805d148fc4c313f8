// Package faulttest holds only tests. Through the public API and on real
// servers, they show what the handler does when Redis is down, slow, refusing
// writes or losing replies.
package faulttest
