// Answers guesses of the number in the input, in either protocol. An input of 0 makes it crash.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments) {
    int icpc = arguments[3][strlen(arguments[3]) - 1] == '/', secret, guess;
    if (fscanf(fopen(arguments[1], "r"), "%d", &secret) != 1 || secret == 0) abort();
    for (int tries = 1; tries <= 7 && scanf("%d", &guess) == 1 && guess > 0; tries++) {
        puts(guess == secret ? "correct" : guess < secret ? "higher" : "lower");
        fflush(stdout);
        if (guess != secret) continue;
        if (!icpc) fprintf(fopen(arguments[2], "w"), "%d\n", tries);
        return icpc ? 42 : 0;
    }
    fputs("wrong answer the number was not found\n", stderr);
    return icpc ? 43 : 1;
}
