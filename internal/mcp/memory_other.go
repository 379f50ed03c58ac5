//go:build !linux

package mcp

func unmapCode() {}
