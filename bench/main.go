// Bench times whole mcpform commands beside other tools that do the same job,
// and prints the results and their targets as Markdown tables. The first is about
// clients' files. The second is about running servers, with a fixture on loopback
// as the server; -case '^(tools|bridge|launcher)' selects it.
// It also has the check of a monorepo, -case recursive.
// -case '^proxy' times mcpform proxy while it records; "stdio to HTTP" names the client's side first.
// From HTTP to stdio supergateway listens on all interfaces, so that runs only where loopback is the only one:
//
//	unshare --map-root-user --net sh -c 'ip link set lo up && go run ./bench -case ^proxy'
//
// -case '^listening' adds the slowest, a million messages over HTTP.
// -case '^console' times mcpform ui; its first page needs chromium on PATH, and npm ci in web.
// Its Docker cases, -case '^docker', run only if DOCKER_HOST names an engine on this
// machine. They need docker and docker-compose on PATH, and remove what they make.
//
// -sweep times every command and API route instead, at the usual size and at ten times that, as sweep.txt
// lists them. It needs git and sh, and no peers. -case picks the paragraphs that have a matching line.
//
// Run it from the repository's root, with Node.js 22.19 or later on PATH:
//
//	npm install --ignore-scripts --prefix bench
//	go run ./bench [-sweep] [-runs N] [-case REGEXP] [-tool REGEXP] [-peers DIR] [-mcpform PATH]
//
// It exits with 1 if a tool fails or leaves a wrong result. A missed target is
// reported but is no error, since timings depend on the machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"

	"github.com/mcpform/mcpform/internal/fixture"
)

// options holds the command line.
type options struct {
	runs    int
	cases   regexp.Regexp
	tools   regexp.Regexp
	peers   string
	mcpform string
	sweep   bool
}

func main() {
	log.SetFlags(0)
	if os.Getenv(stopwatchEnv) != "" {
		os.Exit(stopwatchMain())
	}
	if err := run(parseFlags()); err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags() *options {
	var opts options
	all := regexp.MustCompile("")
	flag.IntVar(&opts.runs, "runs", 10, "time each tool `N` times in each case, after one warm-up")
	flag.TextVar(&opts.cases, "case", all, "run only the cases whose name matches `REGEXP`")
	flag.TextVar(&opts.tools, "tool", all, "run only the tools whose name matches `REGEXP`")
	flag.StringVar(&opts.peers, "peers", "bench", "look for peers in `DIR`/node_modules/.bin, then on PATH")
	flag.StringVar(&opts.mcpform, "mcpform", "", "time the binary at `PATH` instead of building ./cmd/mcpform")
	flag.BoolVar(&opts.sweep, "sweep", false, "time every command and API route, at the usual size and at ten times that")
	flag.Parse()
	return &opts
}

func run(opts *options) (err error) {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}
	if opts.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	if opts.sweep {
		return sweep(ctx, opts, scratch)
	}
	selected := slices.DeleteFunc(slices.Clone(cases), func(c *benchCase) bool {
		return !opts.cases.MatchString(c.name)
	})
	if selected = withoutExposed(withoutDocker(selected)); len(selected) == 0 {
		return fmt.Errorf("no case matches %q", &opts.cases)
	}
	programs, missing, err := locate(ctx, opts, selected, scratch)
	if err != nil {
		return err
	}
	var server string
	if slices.ContainsFunc(selected, (*benchCase).serves) {
		if server, err = fixture.Build(scratch); err != nil {
			return err
		}
	}
	rep := &report{runs: opts.runs, programs: programs, missing: missing, results: results{}}
	for _, c := range selected {
		var row map[string]result
		if c.serves() {
			row, err = runServerCase(ctx, c, programs, opts.runs, scratch, server)
		} else {
			row, err = runCase(ctx, c, programs, opts.runs, scratch)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		if len(row) > 0 {
			rep.cases = append(rep.cases, c)
			rep.results[c.name] = row
		}
	}
	if len(rep.cases) == 0 {
		return errors.New("none of the selected tools is installed and takes part in a selected case")
	}
	fmt.Print(rep.markdown())
	return rep.failures()
}
