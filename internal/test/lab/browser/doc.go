// Package browser tests the viewer in Chromium. It is in a module of its own so
// that users of the library do not depend on a browser driver.
package browser
