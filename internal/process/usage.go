package process

import "time"

// Usage is what the running servers of one label take, together.
type Usage struct {
	// Running counts the servers, and Processes all that they consist of.
	Running, Processes int
	// CPUPercent is 100 for one core.
	CPUPercent  float64
	MemoryBytes uint64
}

// sampleTime is how long CPU use is watched for. Systems count it in hundredths of a second.
const sampleTime = 500 * time.Millisecond
