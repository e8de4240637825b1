// Does what works in a terminal, as its input names, and prints "ok" if that worked here.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static char word[64];
static int is(const char *name) { return strcmp(word, name) == 0; }
static void *idle(void *nothing) { return nothing; }

static int keeps_text(int file) {
    char back[3] = "";
    return write(file, "hi", 2) == 2 && pread(file, back, 2, 0) == 2 && strcmp(back, "hi") == 0;
}

static int works(void) {
    struct stat facts;
    if (is("tmpfile")) {
        FILE *file = tmpfile();
        return file && keeps_text(fileno(file));
    }
    if (is("mkstemp")) {
        char name[] = "/tmp/casejudge-test-XXXXXX";
        return keeps_text(mkstemp(name)) && unlink(name) == 0;
    }
    if (is("memfd")) return keeps_text(memfd_create("own", 0));
    // These two are left behind on purpose. With O_EXCL they fail if an earlier run's is still there.
    if (is("shm"))
        return keeps_text(shm_open("/casejudge-test", O_RDWR | O_CREAT | O_EXCL, 0600)) && shm_open("/casejudge-test", O_RDONLY, 0) >= 0;
    if (is("semaphore"))
        return sem_open("/casejudge-test", O_CREAT | O_EXCL, 0600, 1) != SEM_FAILED && sem_wait(sem_open("/casejudge-test", 0)) == 0;
    if (is("chmod"))
        return creat("own", 0600) >= 0 && chmod("own", 0741) == 0 && stat("own", &facts) == 0 && (facts.st_mode & 0777) == 0741;
    if (is("times")) {
        struct timespec times[2] = {{5, 0}, {7, 0}};
        return futimens(creat("own", 0600), times) == 0 && stat("own", &facts) == 0 && facts.st_mtime == 7;
    }
    if (is("helper"))
        return system("echo 'int main(void) { return 7; }' > helper.c && cc -o helper helper.c && cp -p helper copy && ./copy") == 7 << 8;
    if (is("stack")) {
        struct rlimit stack;
        getrlimit(RLIMIT_STACK, &stack);
        stack.rlim_cur = stack.rlim_max < 1L << 32 ? stack.rlim_max : 1L << 32;
        return stack.rlim_max > 1L << 30 && setrlimit(RLIMIT_STACK, &stack) == 0;
    }
    if (is("thread")) {
        pthread_t thread;
        return pthread_create(&thread, NULL, idle, NULL) == 0 &&
               pthread_setschedparam(pthread_self(), SCHED_OTHER, &(struct sched_param){0}) == 0;
    }
    if (is("socket")) {
        struct sockaddr_un address = {AF_UNIX, "own.socket"};
        int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
        return bind(server, (void *)&address, sizeof address) == 0 && listen(server, 1) == 0 &&
               connect(client, (void *)&address, sizeof address) == 0 && write(client, "x", 1) == 1 &&
               read(accept(server, NULL, NULL), word, 1) == 1;
    }
    if (is("vfork")) {
        // The child shows all of the parent's memory for as long as it waits.
        volatile char *memory = malloc(160 << 20);
        for (long at = 0; at < 160 << 20; at += 4096) memory[at] = 1;
        if (vfork() == 0) usleep(200000), _exit(0);
        return wait(NULL) > 0;
    }
    if (is("fixed-name")) return fopen("/var/tmp/casejudge-test-refused", "w") != NULL;
    return 0;
}

int main(void) {
    if (scanf("%63s", word) != 1 || !works()) return 1;
    puts("ok");
}
