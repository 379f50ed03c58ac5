//go:build !linux

package test

import "testing"

// restsSmall checks nothing here: the figures come from Linux's /proc.
func restsSmall(*testing.T, string, *peer) {}
