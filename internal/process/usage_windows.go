package process

import "errors"

// Measure is not possible here: a job object leaves no record for another process to find.
func Measure(_, _ string) (Usage, error) { return Usage{}, errors.ErrUnsupported }

// Running reports false, for the same reason.
func Running(string) bool { return false }
