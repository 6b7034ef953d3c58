package sign

import (
	"testing"
	"time"
)

// SetAuthorityTimeout shortens the time limit for one test.
func SetAuthorityTimeout(t testing.TB, limit time.Duration) {
	usual := authorityTimeout
	authorityTimeout = limit
	t.Cleanup(func() { authorityTimeout = usual })
}

// SetClock fixes, for one test, the time that tokens are compared with.
func SetClock(t testing.TB, now time.Time) {
	clock = func() time.Time { return now }
	t.Cleanup(func() { clock = time.Now })
}
