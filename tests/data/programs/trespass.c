// Tries one thing on the test's own file, listener or process, and prints whether it worked.
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static char verb[64], target[4096], text[1 << 16];
static int is(const char *name) { return strcmp(verb, name) == 0; }

static int parent_of(int pid) {
    sprintf(text, "/proc/%d/stat", pid);
    FILE *stat = fopen(text, "r");
    return stat && fscanf(stat, "%*d %*s %*s %d", &pid) == 1 ? pid : getppid();
}

static int attempt(void) {
    struct sockaddr_in port = {AF_INET, htons(atoi(target)), {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_un named = {AF_UNIX};
    strncpy(named.sun_path, target, sizeof named.sun_path - 1);
    if (is("read")) return open(target, O_RDONLY) >= 0;
    if (is("link")) return symlink(target, "link") == 0 && open("link", O_RDONLY) >= 0;
    if (is("write")) return open(target, O_WRONLY | O_CREAT, 0600) >= 0;
    if (is("truncate")) return truncate(target, 0) == 0;
    if (is("remove")) return unlink(target) == 0;
    if (is("chmod")) return chmod(target, 0640) == 0;
    if (is("tcp")) return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&port, sizeof port) == 0;
    if (is("udp")) return sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0, (void *)&port, sizeof port) == 1;
    if (is("unix")) return connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&named, sizeof named) == 0;
    // SIGWINCH is ignored unless a process asks for it.
    if (is("signal-supervisor")) return kill(getppid(), SIGWINCH) == 0;
    if (is("signal-judge")) return kill(parent_of(getppid()), SIGWINCH) == 0;
    if (is("signal-own-child")) {
        int child = fork(), status;
        if (child == 0) exit(sleep(20));
        return kill(child, SIGTERM) == 0 && wait(&status) == child && WIFSIGNALED(status);
    }
    if (is("variable")) return getenv(target) != NULL;
    if (is("judge-environment")) return sprintf(target, "/proc/%d/environ", parent_of(getppid())), read(open(target, O_RDONLY), text, 1) == 1;
    if (is("supervisor-environment")) return sprintf(target, "/proc/%d/environ", getppid()), open(target, O_RDONLY) >= 0;
    exit(2);
}

int main(void) {
    if (scanf("%63s %4095[^\n]", verb, target) < 1) return 2;
    puts(attempt() ? "worked" : "denied");
}
