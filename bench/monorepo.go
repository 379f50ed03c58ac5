package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// The size of the monorepo.
const (
	configurations = 200
	serversInEach  = 10
)

// checkMonorepo times in turn check --recursive, and one check for each configuration, one after another.
func checkMonorepo(ctx context.Context, s *stage) error {
	var applies, checks calls
	for i := range configurations {
		dir := fmt.Sprintf("services/s%03d", i)
		// No two files are the same.
		hcl := strings.ReplaceAll(s.config(workload{servers: serversInEach})["project/mcpform.hcl"], `"srv"`, fmt.Sprintf(`"srv%d"`, i))
		if err := s.box.write("project/"+dir+"/mcpform.hcl", []byte(hcl)); err != nil {
			return err
		}
		applies, checks = append(applies, call("apply -y -C "+dir)...), append(checks, call("check -C "+dir)...)
	}
	// A check that looked at nothing would be fast too, so it has to notice the one that is not applied.
	recursive := call("check --recursive")
	if _, err := s.box.run(ctx, s.path, applies[:configurations-1], 0); err != nil {
		return err
	}
	if _, err := s.box.run(ctx, s.path, recursive, 2); err != nil || !strings.Contains(s.box.output(), fmt.Sprintf("1 of %d", configurations)) {
		return errors.Join(errors.New("a configuration that is not applied was not noticed"), err)
	}
	s.round = func() error {
		together, err := s.box.run(ctx, s.path, recursive, 0)
		if err != nil {
			return err
		}
		apart, err := s.box.run(ctx, s.path, checks, 0)
		s.times, s.instead = append(s.times, together.Elapsed), append(s.instead, apart.Elapsed)
		return err
	}
	_, err := s.box.run(ctx, s.path, applies[configurations-1:], 0)
	return err
}

// takesAtMost limits mcpform's time to a share of that of another way to do the same with it.
type takesAtMost struct {
	share float64
	of    string
}

func (t takesAtMost) goal() string { return fmt.Sprintf("≤ %g× the time of %s", t.share, t.of) }

func (t takesAtMost) judge(own result, _ string, _ results) string {
	r := ratio(own, result{median: own.instead})
	return verdict(r <= t.share, fmt.Sprintf("%.3f× %s", r, formatTime(own.instead)))
}
