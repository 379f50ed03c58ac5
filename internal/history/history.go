// Package history keeps the console's jobs and test calls in SQLite. Several consoles may use it at once.
package history

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // The driver.

	"github.com/mcpform/mcpform/engine/diag"
)

// ErrNotFound says that this configuration has no such job.
var ErrNotFound = errors.New("there is no such job")

// migrations lead from each format version, which is the file's user_version, to the next. Only append.
var migrations = [...]string{`
	CREATE TABLE jobs (
		seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, configuration TEXT NOT NULL, owner TEXT NOT NULL,
		ended INTEGER NOT NULL DEFAULT 0, cancel INTEGER NOT NULL DEFAULT 0, size INTEGER NOT NULL DEFAULT 0,
		job TEXT NOT NULL, result TEXT
	);
	CREATE INDEX jobs_open ON jobs (owner) WHERE ended = 0;
	CREATE TABLE tests (
		seq INTEGER PRIMARY KEY AUTOINCREMENT, configuration TEXT NOT NULL, server TEXT NOT NULL, size INTEGER NOT NULL, test TEXT NOT NULL
	);
	CREATE INDEX tests_server ON tests (configuration, server);
`}

// Store is the history of one configuration.
type Store struct {
	db                 *sql.DB
	dir, configuration string
	// owner names this process in the jobs that it runs. It holds a lock of that name for as long as it lives.
	owner string
	alive *flock.Flock
}

// Open opens the history in mcpform's state folder, for the configuration in a folder.
func Open(state, configuration string) (*Store, error) {
	s := &Store{dir: filepath.Join(state, "console"), configuration: configuration, owner: rand.Text()}
	path := filepath.Join(s.dir, "history.db")
	err := s.open(path)
	if err == nil {
		return s, nil
	}
	s.Close()
	if _, advised := errors.AsType[diag.List](err); advised {
		return nil, err
	}
	return nil, diag.New(fmt.Sprintf("cannot open the console's history in %s: %v", path, err),
		"If the file is damaged, remove it. It holds only past jobs and test calls.")
}

func (s *Store) open(path string) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	// A home folder can be a repository.
	if err := os.WriteFile(filepath.Join(s.dir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return err
	}
	// SQLite does not wait its turn to change the journal's mode.
	opening := flock.New(filepath.Join(s.dir, "opening"))
	if err := opening.Lock(); err != nil {
		return err
	}
	defer func() { _ = opening.Close() }()
	// SQLite gives its other files the mode of this one.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close()
	}
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_txlock=immediate" +
		"&_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)&_pragma=journal_size_limit(4194304)"}
	var err error
	if s.db, err = sql.Open("sqlite", source.String()); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(1)
	if err := s.migrate(path); err != nil {
		return err
	}
	left, _ := filepath.Glob(s.lockOf("*"))
	for _, lock := range left {
		s.lives(strings.TrimSuffix(filepath.Base(lock), ".alive"))
	}
	s.alive = flock.New(s.lockOf(s.owner))
	return s.alive.Lock()
}

func (s *Store) migrate(path string) error {
	var version int
	if err := s.db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(migrations) {
		return diag.New(fmt.Sprintf("%s was written by a newer mcpform (format version %d)", path, version),
			"Upgrade mcpform. Or remove the file, which holds only past jobs and test calls.")
	}
	for ; version < len(migrations); version++ {
		if _, err := s.db.Exec(fmt.Sprintf("BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT", migrations[version], version+1)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) lockOf(owner string) string { return filepath.Join(s.dir, owner+".alive") }

// lives reports whether a console still runs, and clears up after one that does not.
func (s *Store) lives(owner string) bool {
	lock := flock.New(s.lockOf(owner))
	if free, err := lock.TryRLock(); err != nil || !free {
		return true
	}
	_ = lock.Close()
	_ = os.Remove(lock.Path())
	return false
}

// InUse reports whether a console has the history in a state folder open.
func InUse(state string) bool {
	s := &Store{dir: filepath.Join(state, "console")}
	entries, _ := os.ReadDir(s.dir) // No console has run.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		owner, ok := strings.CutSuffix(entry.Name(), ".alive")
		return ok && s.lives(owner)
	})
}

// Close lets go of the history. A job that has not ended counts as cut off from then on.
func (s *Store) Close() {
	if s.db != nil {
		_ = s.db.Close()
	}
	if s.alive != nil {
		_ = s.alive.Close()
		_ = os.Remove(s.alive.Path())
	}
}

// The bounds of each table, over all configurations. The oldest rows go first.
const (
	maxRows  = 2000
	maxBytes = 64 << 20
	// maxValue bounds one result, input or output.
	maxValue = 16 << 20
)

// prune keeps a table within its bounds, by removing rows that meet a condition.
// A running sum is slow, so it is taken only of a table with too many bytes.
func (s *Store) prune(table, condition string) error {
	_, err := s.db.Exec(`DELETE FROM `+table+` WHERE `+condition+` AND seq <= iif((SELECT sum(size) FROM `+table+`) <= ?2,
		(SELECT seq FROM `+table+` ORDER BY seq DESC LIMIT 1 OFFSET ?1),
		(SELECT max(seq) FROM (SELECT seq, count(*) OVER newer AS n, sum(size) OVER newer AS bytes FROM `+table+` WINDOW newer AS (ORDER BY seq DESC))
		WHERE n > ?1 OR bytes > ?2))`, maxRows, maxBytes)
	return err
}

// all runs a query, and reads each row.
func all[T any](s *Store, read func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	items := []T{}
	for rows.Next() {
		var item T
		if err := read(rows, &item); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}
