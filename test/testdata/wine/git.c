// git.exe for Wine: it runs the git of Linux, in the same folder and with paths on drive Z made Unix paths.
// Wine's pipes do not reach a Unix program, so the output goes through files.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

int _dowildcard = 0;

// The paths that a new clone or worktree stores get their drive back, as Git for Windows would write them.
static char script[] =
	"exec </dev/null >\"$1\" 2>\"$2\"; set -e; cd \"$3\"; export GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=\"$4\"; shift 4; git \"$@\"\n"
	"[ \"$1\" != clone ] || { for last; do :; done; sed -i 's|url = /|url = Z:/|' \"$last/.git/config\"; }\n"
	"[ \"$1 $2\" != 'worktree add' ] || sed -i -E 's|^(gitdir: )?/|\\1Z:/|' $(cat .git/worktrees/*/gitdir) .git/worktrees/*/gitdir";

static char *unix_path(const char *text) {
	char *copy = strdup(text ? text : "");
	if (strnicmp(copy, "Z:", 2) != 0) return copy;
	for (char *c = copy; *c; c++)
		if (*c == '\\') *c = '/';
	return copy + 2;
}

static void pass_on(const char *path, FILE *to) {
	FILE *from = fopen(path, "rb");
	_setmode(_fileno(to), _O_BINARY);
	for (int c; (c = getc(from)) != EOF;) putc(c, to);
	fclose(from);
	remove(path);
}

int main(int argc, char **argv) {
	char dir[MAX_PATH], temp[MAX_PATH], out[MAX_PATH], err[MAX_PATH];
	GetCurrentDirectoryA(MAX_PATH, dir);
	GetTempPathA(MAX_PATH, temp);
	GetTempFileNameA(temp, "out", 0, out);
	GetTempFileNameA(temp, "err", 0, err);
	char *args[256] = {"/bin/sh", "-c", script, "sh", unix_path(out), unix_path(err), unix_path(dir), unix_path(getenv("GIT_CONFIG_GLOBAL"))};
	for (int i = 1; i < argc && i < 200; i++) args[7 + i] = unix_path(argv[i]);
	LONG(WINAPI * spawn)(char **, int) = (void *)GetProcAddress(GetModuleHandleA("ntdll.dll"), "__wine_unix_spawnvp");
	int code = spawn(args, TRUE);
	pass_on(out, stdout);
	pass_on(err, stderr);
	return code;
}
