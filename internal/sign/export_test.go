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
