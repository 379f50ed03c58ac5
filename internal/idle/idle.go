// Package idle keeps a process that mostly waits small.
package idle

import "time"

// startTime is how long a process takes to have run most of the code that it needs only once.
const startTime = time.Second

// TrimSoon calls Trim once the process has got under way.
func TrimSoon() { time.AfterFunc(startTime, Trim) }
